#include "launcher/network/proxy/request.h"

#include "common/channel.h"
#include "common/clock.h"
#include "launcher/network/proxy/sockets.h"

#include <sodium.h>
#include <string.h>

#define UPSTREAM_TIME (60 * SECOND)

/* `needed` is the target itself, or an address that it has. */
static void refuse(struct connection *connection, const struct host *needed)
{
    const struct host *target = &connection->request.target;
    const struct proxy_report report = {.kind = REPORT_REFUSAL, .host = *needed, .wanted = *target};
    /* Report before answering, so that no refusal that the run saw is missing from the log. */
    if (!channel_send(connection->proxy->supervisor, &report, sizeof report, -1)) {
        connection_end(connection, true);
        return;
    }
    AUTO_FREE char *wanted = host_format(target);
    AUTO_FREE char *host = host_format(needed);
    const char *quote = host_is_ipv6(needed) ? "'" : "";
    const char *why = needed == target ? "is not allowed in this sandbox"
                                       : "leads to a local or private address, which this sandbox "
                                         "does not allow";
    connection_send_error(connection, "403 Forbidden",
                          "%s %s. To have it from the next start, run: "
                          "wicket request --host %s%s%s --reason 'why you need it'",
                          wanted, why, quote, host, quote);
}

static void await_response(struct connection *connection)
{
    flow_pass(&connection->link.up, connection->request.body);
    connection->link.down.mode = FLOW_COLLECTING;
    connection->phase = READING_RESPONSE;
}

void request_reach_target(struct connection *connection)
{
    if (connection->request.tunnel) {
        buffer_add_text(&connection->link.down.queued,
                        "HTTP/1.1 200 Connection established\r\n\r\n");
        connection_tunnel(connection);
    } else {
        http_write_request(&connection->request, NULL, &connection->link.up.queued);
        await_response(connection);
    }
}

/* An upgrade is tunnelled, or a server's 101 could leave the run talking to the upstream proxy. */
static void reach_upstream(struct connection *connection)
{
    const struct http_request *request = &connection->request;
    const char *authorization = connection->upstream.authorization;
    struct link *link = &connection->link;
    if (request->tunnel || request->upgrade) {
        http_write_connect(&request->target, authorization, &link->up.queued);
        link->down.mode = FLOW_COLLECTING;
        link_set_deadline(link, UPSTREAM_TIME);
        connection->phase = ASKING_UPSTREAM;
    } else {
        http_write_request(request, authorization, &link->up.queued);
        await_response(connection);
    }
}

static void dial_upstream(struct connection *connection)
{
    connection_dial(connection, (struct dial_options){.host = connection->upstream.host,
                                                      .source = OWN_NETWORK});
}

void request_dialed(struct connection *connection, const struct dial_result *result)
{
    AUTO_FREE char *target = host_format(&connection->request.target);
    if (result->outcome == DIAL_REFUSED)
        refuse(connection, &result->refused);
    else if (result->outcome == DIAL_FAILED)
        connection_send_error(connection, BAD_GATEWAY, "cannot reach %s: %s",
                              connection_has_upstream(connection) ? "the upstream proxy" : target,
                              result->problem);
    else if (connection->options.check_only)
        dial_upstream(connection);
    else if (!link_attach(&connection->link, &connection->link.server, result->fd))
        connection_end(connection, true);
    else if (connection_has_upstream(connection))
        reach_upstream(connection);
    else
        request_reach_target(connection);
}

static bool is_authorized(const struct connection *connection)
{
    const char *wanted = connection->proxy->settings.authorization;
    const char *given = head_value(&connection->request.head, "Proxy-Authorization");
    size_t length = strlen(wanted);
    return length == 0 ||
           (given && strlen(given) == length && sodium_memcmp(given, wanted, length) == 0);
}

static void check_request(struct connection *connection)
{
    const struct policy *policy = &connection->proxy->policy;
    const struct host *target = &connection->request.target;
    struct dial_options options = {.host = *target, .policy = policy, .source = OWN_NETWORK};
    struct error err = {0};
    if (!is_authorized(connection)) {
        connection_send_error(connection, "407 Proxy Authentication Required",
                              "this proxy serves one run, which has its credential in HTTP_PROXY");
    } else if (!policy_admits(policy, target)) {
        refuse(connection, target);
    } else if (!upstream_find(target, connection->request.tunnel, &connection->upstream, &err)) {
        report_problem(connection->proxy, REPORT_WARNING, err.cause);
        connection_send_error(connection, BAD_GATEWAY, "%s", err.cause);
    } else if (!connection_has_upstream(connection)) {
        connection_dial(connection, options);
    } else if (policy_names(policy, target)) {
        dial_upstream(connection);
    } else {
        /* Under a wildcard the run chose the name, and may have chosen its address too. */
        options.check_only = true;
        connection_dial(connection, options);
    }
}

void request_read(struct connection *connection)
{
    struct flow *up = &connection->link.up;
    const char *bytes = buffer_text(&up->held);
    size_t length = head_length(bytes, up->held.length);
    struct error err = {0};
    if (up->held.length > 0 && token_length(bytes) == 0) {
        connection_send_error(connection, "400 Bad Request",
                              "this proxy speaks plain HTTP, not TLS or SOCKS");
    } else if (length == 0 && up->held.length >= HEAD_SIZE_LIMIT) {
        connection_send_error(connection, "431 Request Header Fields Too Large",
                              "a request's head may have at most %d bytes", HEAD_SIZE_LIMIT);
    } else if (length == 0) {
        if (up->ended)
            connection_end(connection, false);
    } else if (!http_request_parse(bytes, length, &connection->request, &err)) {
        connection_send_error(connection, "400 Bad Request", "%s", err.cause);
    } else {
        flow_consume(up, length);
        check_request(connection);
    }
}
