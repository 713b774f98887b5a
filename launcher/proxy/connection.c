/*
 * A connection carries one tunnel or one plain request, and is then closed. So every request is
 * judged, and none can follow another to a server that was chosen for the first.
 */
#include "launcher/proxy/connection.h"

#include "common/channel.h"
#include "common/clock.h"
#include "launcher/proxy/dial.h"
#include "launcher/proxy/http.h"
#include "launcher/proxy/link.h"
#include "launcher/proxy/sockets.h"
#include "launcher/proxy/upstream.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define HEAD_TIME (10 * SECOND)
#define UPSTREAM_TIME (60 * SECOND)
#define PARTING_TIME (5 * SECOND)
#define BAD_GATEWAY "502 Bad Gateway"

enum phase {
    READING_REQUEST,
    DIALING,         /* nothing is watched, so nothing can end it before the dial calls back */
    ASKING_UPSTREAM, /* for a tunnel */
    READING_RESPONSE,
    PASSING_RESPONSE,
    TUNNELLING,
    PARTING, /* closing on unread input would reset, and the client could lose the answer */
    ENDED,
};

struct connection {
    struct proxy *proxy;
    struct link link;
    enum phase phase;
    struct http_request request;
    struct upstream upstream;
};

static void advance(void *owner);

static void end(struct connection *connection, bool reset)
{
    connection->phase = ENDED;
    link_close(&connection->link, reset);
}

/* The client still gets what is queued for it, and nothing else moves. */
static void start_parting(struct connection *connection)
{
    struct link *link = &connection->link;
    link->down.mode = FLOW_PAUSED;
    link->up.mode = FLOW_DISCARDING;
    flow_close(&link->up);
    link_set_deadline(link, PARTING_TIME);
    connection->phase = PARTING;
}

/* wicket's own last word. */
PRINTF_LIKE(3, 4)
static void answer(struct connection *connection, const char *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    http_write_error(status, text, &connection->link.down.queued);
    start_parting(connection);
}

/* `needed` is the target itself, or an address that it has. */
static void refuse(struct connection *connection, const struct host *needed)
{
    const struct host *target = &connection->request.target;
    const struct proxy_report report = {.kind = REPORT_REFUSAL, .host = *needed, .wanted = *target};
    /* First, so that a refusal which the run has seen is never missing from the record. */
    if (!channel_send(connection->proxy->supervisor, &report, sizeof report, -1)) {
        end(connection, true);
        return;
    }
    AUTO_FREE char *wanted = host_format(target);
    AUTO_FREE char *host = host_format(needed);
    const char *quote = host[0] == '[' ? "'" : "";
    const char *why = needed == target ? "is not allowed in this sandbox"
                                       : "leads to a local or private address, which this sandbox "
                                         "does not allow";
    answer(connection, "403 Forbidden",
           "%s %s. To have it from the next start, run: "
           "wicket request --host %s%s%s --reason 'why you need it'",
           wanted, why, quote, host, quote);
}

static void start_tunnel(struct connection *connection)
{
    const struct body endless = {.state = BODY_ENDLESS};
    flow_pass(&connection->link.up, endless);
    flow_pass(&connection->link.down, endless);
    connection->phase = TUNNELLING;
}

static void await_response(struct connection *connection)
{
    flow_pass(&connection->link.up, connection->request.body);
    connection->link.down.mode = FLOW_COLLECTING;
    connection->phase = READING_RESPONSE;
}

/* The server's socket now leads to the target itself. */
static void reach_target(struct connection *connection)
{
    if (connection->request.tunnel) {
        buffer_add_text(&connection->link.down.queued,
                        "HTTP/1.1 200 Connection established\r\n\r\n");
        start_tunnel(connection);
    } else {
        http_write_request(&connection->request, &connection->link.up.queued);
        await_response(connection);
    }
}

static bool has_upstream(const struct connection *connection)
{
    return connection->upstream.host.port != 0;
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
        http_write_request_for_proxy(request, authorization, &link->up.queued);
        await_response(connection);
    }
}

static void on_dialed(void *context, const struct dial_result *result)
{
    struct connection *connection = context;
    AUTO_FREE char *target = host_format(&connection->request.target);
    if (result->outcome == DIAL_REFUSED)
        refuse(connection, &result->refused);
    else if (result->outcome == DIAL_FAILED)
        answer(connection, BAD_GATEWAY, "cannot reach %s: %s",
               has_upstream(connection) ? "the upstream proxy" : target, result->problem);
    else if (!link_attach_server(&connection->link, result->fd))
        end(connection, true);
    else if (has_upstream(connection))
        reach_upstream(connection);
    else
        reach_target(connection);
    advance(connection);
}

static void dial(struct connection *connection, const struct dial_order *order, dial_callback *done)
{
    connection->phase = DIALING;
    connection->link.up.mode = FLOW_PAUSED;
    link_set_deadline(&connection->link, 0);
    dial_start(connection->proxy->loop, order, done, connection);
}

static void dial_upstream(struct connection *connection)
{
    const struct dial_order order = {.host = connection->upstream.host, .source = OWN_NETWORK};
    dial(connection, &order, on_dialed);
}

/* A failed lookup is no refusal here: behind a proxy, public names often do not resolve. */
static void on_judged(void *context, const struct dial_result *result)
{
    if (result->outcome == DIAL_REFUSED)
        on_dialed(context, result);
    else
        dial_upstream(context);
}

static bool is_authorized(const struct connection *connection)
{
    const char *wanted = connection->proxy->settings.authorization;
    const char *given = head_value(&connection->request.head, "Proxy-Authorization");
    size_t length = strlen(wanted);
    return length == 0 ||
           (given && strlen(given) == length && sodium_memcmp(given, wanted, length) == 0);
}

static void judge_request(struct connection *connection)
{
    const struct policy *policy = &connection->proxy->policy;
    const struct host *target = &connection->request.target;
    struct dial_order order = {.host = *target, .policy = policy, .source = OWN_NETWORK};
    struct error err = {0};
    if (!is_authorized(connection)) {
        answer(connection, "407 Proxy Authentication Required",
               "this proxy serves one run, which has its credential in HTTP_PROXY");
    } else if (!policy_admits(policy, target)) {
        refuse(connection, target);
    } else if (!upstream_find(target, connection->request.tunnel, &connection->upstream, &err)) {
        report_problem(connection->proxy->supervisor, REPORT_TROUBLE, err.cause);
        answer(connection, BAD_GATEWAY, "%s", err.cause);
    } else if (!has_upstream(connection)) {
        dial(connection, &order, on_dialed);
    } else if (policy_names(policy, target)) {
        dial_upstream(connection);
    } else {
        /* Under a wildcard the run chose the name, and may have chosen its address too. */
        order.judge_only = true;
        dial(connection, &order, on_judged);
    }
}

static void read_request(struct connection *connection)
{
    struct flow *up = &connection->link.up;
    const char *bytes = buffer_text(&up->held);
    size_t length = head_length(bytes, up->held.length);
    struct error err = {0};
    if (up->held.length > 0 && token_length(bytes) == 0) {
        answer(connection, "400 Bad Request", "this proxy speaks plain HTTP, not TLS or SOCKS");
    } else if (length == 0 && up->held.length >= HEAD_SIZE_LIMIT) {
        answer(connection, "431 Request Header Fields Too Large",
               "a request's head may have at most %d bytes", HEAD_SIZE_LIMIT);
    } else if (length == 0) {
        if (up->ended)
            end(connection, false);
    } else if (!http_request_parse(bytes, length, &connection->request, &err)) {
        answer(connection, "400 Bad Request", "%s", err.cause);
    } else {
        flow_consume(up, length);
        judge_request(connection);
    }
}

/* Returns whether there was a whole head. If there never can be one, the client is told. */
static bool take_response(struct connection *connection, const char *method,
                          struct http_response *response)
{
    struct flow *down = &connection->link.down;
    size_t length = head_length(buffer_text(&down->held), down->held.length);
    struct error err = {0};
    if (length > 0 && http_response_parse(down->held.data, length, method, response, &err)) {
        flow_consume(down, length);
        return true;
    }
    if (length > 0)
        answer(connection, BAD_GATEWAY, "the server's answer is malformed: %s", err.cause);
    else if (down->held.length >= HEAD_SIZE_LIMIT)
        answer(connection, BAD_GATEWAY, "the server's head is over %d bytes", HEAD_SIZE_LIMIT);
    else if (down->ended)
        answer(connection, BAD_GATEWAY, "the server closed the connection without an answer");
    return false;
}

/* Only the status goes on: a proxy's error page may quote the request, credentials and all. */
static void answer_for_upstream(struct connection *connection, int status)
{
    answer(connection, BAD_GATEWAY, "the upstream proxy answered with status %d", status);
}

static void read_upstream_answer(struct connection *connection)
{
    AUTO(http_response_free) struct http_response response = {0};
    if (!take_response(connection, "CONNECT", &response))
        return;
    link_set_deadline(&connection->link, 0);
    if (response.status / 100 == 2)
        reach_target(connection);
    else
        answer_for_upstream(connection, response.status);
}

/* Returns whether another head follows, as after 100 Continue. */
static bool read_one_response(struct connection *connection)
{
    AUTO(http_response_free) struct http_response response = {0};
    struct flow *down = &connection->link.down;
    if (!take_response(connection, connection->request.method, &response))
        return false;
    if (has_upstream(connection) &&
        (response.status == 407 || head_value(&response.head, "X-Squid-Error"))) {
        answer_for_upstream(connection, response.status);
    } else if (response.status == 101 && !connection->request.upgrade) {
        answer(connection, BAD_GATEWAY, "the server switched protocols unasked");
    } else {
        http_write_response(&response, &down->queued);
        if (response.status == 101) {
            start_tunnel(connection);
        } else if (response.status >= 200) {
            flow_pass(down, response.body);
            connection->phase = PASSING_RESPONSE;
        }
    }
    return connection->phase == READING_RESPONSE;
}

/* What follows the request is dropped, but still read, to notice that the client has left. */
static void drop_surplus(struct connection *connection)
{
    if (connection->link.up.mode == FLOW_PAUSED)
        connection->link.up.mode = FLOW_DISCARDING;
}

static void read_response(struct connection *connection)
{
    const struct flow *up = &connection->link.up;
    if (up->body.state == BODY_MALFORMED) {
        answer(connection, "400 Bad Request", "the chunked body is malformed");
        return;
    }
    if (!connection->request.upgrade)
        drop_surplus(connection);
    while (read_one_response(connection))
        continue;
}

static void pass_response(struct connection *connection)
{
    struct flow *down = &connection->link.down;
    drop_surplus(connection);
    if (!flow_has_output(down) && (down->mode != FLOW_PASSING || down->closed))
        start_parting(connection);
}

static void part(struct connection *connection)
{
    struct link *link = &connection->link;
    if (flow_has_output(&link->down))
        return;
    flow_close(&link->down);
    if (link->up.ended)
        end(connection, false);
}

static void act_on_phase(struct connection *connection)
{
    const struct link *link = &connection->link;
    switch (connection->phase) {
    case READING_REQUEST:
        read_request(connection);
        break;
    case ASKING_UPSTREAM:
        read_upstream_answer(connection);
        break;
    case READING_RESPONSE:
        read_response(connection);
        break;
    case PASSING_RESPONSE:
        pass_response(connection);
        break;
    case TUNNELLING:
        if (link->up.closed && link->down.closed)
            start_parting(connection);
        break;
    case PARTING:
        part(connection);
        break;
    case DIALING:
    case ENDED:
        break;
    }
}

/* Moves bytes and acts on them, for as long as that leads to a new phase. */
static void advance(void *owner)
{
    struct connection *connection = owner;
    struct link *link = &connection->link;
    while (connection->phase != ENDED) {
        enum phase before = connection->phase;
        flow_pump(&link->up, &connection->proxy->bulk);
        flow_pump(&link->down, &connection->proxy->bulk);
        if (link->up.failed || (link->down.failed && link->down.mode == FLOW_PASSING)) {
            end(connection, true);
            return;
        }
        act_on_phase(connection);
        if (connection->phase == before) {
            link_watch(link);
            return;
        }
    }
}

static void on_expired(void *owner)
{
    struct connection *connection = owner;
    if (connection->phase == READING_REQUEST)
        answer(connection, "408 Request Timeout", "a request's head must arrive within %d seconds",
               (int)(HEAD_TIME / SECOND));
    else if (connection->phase == ASKING_UPSTREAM)
        answer(connection, "504 Gateway Timeout", "the upstream proxy did not answer");
    else
        end(connection, false);
    advance(connection);
}

static void on_closed(void *owner)
{
    struct connection *connection = owner;
    connection->proxy->connection_count--;
    http_request_free(&connection->request);
    free(connection);
}

static void on_forwarded(void *context, const struct dial_result *result)
{
    struct connection *connection = context;
    if (result->outcome == DIAL_SUCCEEDED && link_attach_server(&connection->link, result->fd))
        start_tunnel(connection);
    else
        end(connection, true);
    advance(connection);
}

void connection_start(struct proxy *proxy, const struct listener_settings *listener, int fd)
{
    static const struct link_callbacks callbacks = {advance, on_expired, on_closed};
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->proxy = proxy;
    link_init(&connection->link, proxy->loop, &callbacks, connection);

    bool speaks_http = listener->role == LISTEN_PROXY;
    size_t count = ++proxy->connection_count;
    size_t most = proxy->connection_limit + (speaks_http ? CONNECTION_SURPLUS : 0);
    if (!link_attach_client(&connection->link, fd) || !socket_prepare(fd) || count > most) {
        end(connection, true);
    } else if (count > proxy->connection_limit) {
        answer(connection, "503 Service Unavailable", "a run may have %zu connections at a time",
               proxy->connection_limit);
    } else if (speaks_http) {
        connection->link.up.mode = FLOW_COLLECTING;
        link_set_deadline(&connection->link, HEAD_TIME);
    } else {
        int source = listener->role == LISTEN_PUBLISH ? proxy->socket_source : OWN_NETWORK;
        const struct dial_order order = {.host = listener->target, .source = source};
        dial(connection, &order, on_forwarded);
    }
    advance(connection);
}
