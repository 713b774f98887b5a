#include "launcher/network/proxy/dispatch.h"

#include "common/clock.h"
#include "launcher/network/proxy/request.h"
#include "launcher/network/proxy/response.h"
#include "launcher/network/proxy/sockets.h"

#include <errno.h>
#include <stdlib.h>

#define HEAD_TIME (10 * SECOND)
#define PEER_CHECK_SECONDS 5

static void advance(void *owner);

static void finish_lingering(struct connection *connection)
{
    struct link *link = &connection->link;
    if (flow_has_output(&link->down))
        return;
    flow_close(&link->down);
    if (link->up.ended)
        connection_end(connection, false);
}

static void on_dialed(void *context, const struct dial_result *result)
{
    struct connection *connection = context;
    const bool has_request = connection->request.method != NULL;
    if (has_request)
        request_dialed(connection, result);
    else if (result->outcome == DIAL_SUCCEEDED &&
             link_attach(&connection->link, &connection->link.server, result->fd))
        connection_tunnel(connection);
    else
        connection_end(connection, true);
    advance(connection);
}

static void run_phase(struct connection *connection)
{
    const struct link *link = &connection->link;
    switch (connection->phase) {
    case READING_REQUEST:
        request_read(connection);
        break;
    case READY_TO_DIAL:
        connection->phase = DIALING;
        dial_start(connection->proxy->loop, &connection->options, on_dialed, connection);
        break;
    case ASKING_UPSTREAM:
        response_read_upstream(connection);
        break;
    case READING_RESPONSE:
        response_read(connection);
        break;
    case PASSING_RESPONSE:
        response_pass(connection);
        break;
    case TUNNELLING:
        if (link->up.closed && link->down.closed)
            connection_linger(connection);
        break;
    case LINGERING:
        finish_lingering(connection);
        break;
    case DIALING:
    case ENDED:
        break;
    }
}

static bool is_relaying(const struct connection *connection)
{
    const enum phase phase = connection->phase;
    return phase == READING_RESPONSE || phase == PASSING_RESPONSE || phase == TUNNELLING;
}

/*
 * close() and shutdown(SHUT_WR) send the same FIN. Only a keep-alive tells them apart, by drawing a
 * reset once the peer's kernel has dropped the closed socket, a minute later on Linux. Until then
 * the connection is counted apart. No event reports the reset of a socket that is not being read.
 */
static void watch_unread_peers(struct connection *connection)
{
    struct proxy *proxy = connection->proxy;
    struct link *link = &connection->link;
    if ((link->up.ended || link->down.ended) && !connection->half_closed &&
        proxy->half_closed_count < proxy->half_closed_limit) {
        connection->half_closed = true;
        proxy->half_closed_count++;
        proxy->connection_count--;
        (void)socket_keep_alive(link->up.ended ? link->client.fd : link->server.fd,
                                PEER_CHECK_SECONDS);
    }
    const bool unread = !flow_wants_input(&link->up) || link->down.ended;
    link_set_deadline(link, unread ? PEER_CHECK_SECONDS * SECOND : 0);
}

/* What a peer sent before its FIN is still delivered. A reset after a FIN is EPIPE. */
static void check_unread_peers(struct connection *connection)
{
    struct link *link = &connection->link;
    if (link->down.ended && !flow_has_output(&link->down) && !socket_has_peer(link->server.fd))
        connection_linger(connection);
    else if (flow_wants_input(&link->up) || socket_has_peer(link->client.fd))
        return;
    else if (!flow_has_output(&link->up))
        connection_end(connection, false);
    else if (!socket_connected(link->client.fd) && errno != EPIPE)
        connection_end(connection, true);
}

/* After every event: moves bytes and acts on them, for as long as that leads to a new phase. */
static void advance(void *owner)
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
        run_phase(connection);
        if (connection->phase == before) {
            if (is_relaying(connection))
                watch_unread_peers(connection);
            link_watch(link);
            return;
        }
    }
}

static void on_expired(void *owner)
{
    struct connection *connection = owner;
    if (connection->phase == READING_REQUEST)
        connection_send_error(connection, "408 Request Timeout",
                              "a request's head must arrive within %d seconds",
                              (int)(HEAD_TIME / SECOND));
    else if (connection->phase == ASKING_UPSTREAM)
        connection_send_error(connection, "504 Gateway Timeout",
                              "the upstream proxy did not answer");
    else if (is_relaying(connection))
        check_unread_peers(connection);
    else
        connection_end(connection, false);
    advance(connection);
}

static void on_closed(void *owner)
{
    struct connection *connection = owner;
    struct proxy *proxy = connection->proxy;
    --*(connection->half_closed ? &proxy->half_closed_count : &proxy->connection_count);
    http_request_free(&connection->request);
    free(connection);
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
    if (!link_attach(&connection->link, &connection->link.client, fd) || !socket_prepare(fd) ||
        count > most) {
        connection_end(connection, true);
    } else if (count > proxy->connection_limit) {
        connection_send_error(connection, "503 Service Unavailable",
                              "a run may have %zu connections at a time", proxy->connection_limit);
    } else if (speaks_http) {
        connection->link.up.mode = FLOW_COLLECTING;
        link_set_deadline(&connection->link, HEAD_TIME);
    } else {
        int source = listener->role == LISTEN_PUBLISH ? proxy->socket_source : OWN_NETWORK;
        connection_dial(connection,
                        (struct dial_options){.host = listener->target, .source = source});
    }
    advance(connection);
}
