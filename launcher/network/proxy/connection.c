#include "launcher/network/proxy/phases.h"

#include "common/clock.h"
#include "launcher/network/proxy/sockets.h"

#include <stdlib.h>

#define HEAD_TIME (10 * SECOND)
#define PARTING_TIME (5 * SECOND)

void connection_end(struct connection *connection, bool reset)
{
    connection->phase = ENDED;
    link_close(&connection->link, reset);
}

void connection_part(struct connection *connection)
{
    struct link *link = &connection->link;
    link->down.mode = FLOW_PAUSED;
    link->up.mode = FLOW_DISCARDING;
    flow_close(&link->up);
    link_set_deadline(link, PARTING_TIME);
    connection->phase = PARTING;
}

void connection_answer(struct connection *connection, const char *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    http_write_error(status, text, &connection->link.down.queued);
    connection_part(connection);
}

void connection_tunnel(struct connection *connection)
{
    const struct body endless = {.state = BODY_ENDLESS};
    flow_pass(&connection->link.up, endless);
    flow_pass(&connection->link.down, endless);
    connection->phase = TUNNELLING;
}

bool connection_has_upstream(const struct connection *connection)
{
    return connection->upstream.host.port != 0;
}

void connection_dial(struct connection *connection, const struct dial_order *order,
                     dial_callback *done)
{
    connection->phase = DIALING;
    connection->link.up.mode = FLOW_PAUSED;
    link_set_deadline(&connection->link, 0);
    dial_start(connection->proxy->loop, order, done, connection);
}

static void finish_parting(struct connection *connection)
{
    struct link *link = &connection->link;
    if (flow_has_output(&link->down))
        return;
    flow_close(&link->down);
    if (link->up.ended)
        connection_end(connection, false);
}

static void act_on_phase(struct connection *connection)
{
    const struct link *link = &connection->link;
    switch (connection->phase) {
    case READING_REQUEST:
        phase_read_request(connection);
        break;
    case ASKING_UPSTREAM:
        phase_read_upstream_answer(connection);
        break;
    case READING_RESPONSE:
        phase_read_response(connection);
        break;
    case PASSING_RESPONSE:
        phase_pass_response(connection);
        break;
    case TUNNELLING:
        if (link->up.closed && link->down.closed)
            connection_part(connection);
        break;
    case PARTING:
        finish_parting(connection);
        break;
    case DIALING:
    case ENDED:
        break;
    }
}

void connection_advance(void *owner)
{
    struct connection *connection = owner;
    struct link *link = &connection->link;
    while (connection->phase != ENDED) {
        enum phase before = connection->phase;
        flow_pump(&link->up, &connection->proxy->bulk);
        flow_pump(&link->down, &connection->proxy->bulk);
        if (link->up.failed || (link->down.failed && link->down.mode == FLOW_PASSING)) {
            connection_end(connection, true);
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
        connection_answer(connection, "408 Request Timeout",
                          "a request's head must arrive within %d seconds",
                          (int)(HEAD_TIME / SECOND));
    else if (connection->phase == ASKING_UPSTREAM)
        connection_answer(connection, "504 Gateway Timeout", "the upstream proxy did not answer");
    else
        connection_end(connection, false);
    connection_advance(connection);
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
        connection_tunnel(connection);
    else
        connection_end(connection, true);
    connection_advance(connection);
}

void connection_start(struct proxy *proxy, const struct listener_settings *listener, int fd)
{
    static const struct link_callbacks callbacks = {connection_advance, on_expired, on_closed};
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->proxy = proxy;
    link_init(&connection->link, proxy->loop, &callbacks, connection);

    bool speaks_http = listener->role == LISTEN_PROXY;
    size_t count = ++proxy->connection_count;
    size_t most = proxy->connection_limit + (speaks_http ? CONNECTION_SURPLUS : 0);
    if (!link_attach_client(&connection->link, fd) || !socket_prepare(fd) || count > most) {
        connection_end(connection, true);
    } else if (count > proxy->connection_limit) {
        connection_answer(connection, "503 Service Unavailable",
                          "a run may have %zu connections at a time", proxy->connection_limit);
    } else if (speaks_http) {
        connection->link.up.mode = FLOW_COLLECTING;
        link_set_deadline(&connection->link, HEAD_TIME);
    } else {
        int source = listener->role == LISTEN_PUBLISH ? proxy->socket_source : OWN_NETWORK;
        const struct dial_order order = {.host = listener->target, .source = source};
        connection_dial(connection, &order, on_forwarded);
    }
    connection_advance(connection);
}
