#include "launcher/network/proxy/response.h"

#include "launcher/network/proxy/request.h"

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
        connection_send_error(connection, BAD_GATEWAY, "the server's answer is malformed: %s",
                              err.cause);
    else if (down->held.length >= HEAD_SIZE_LIMIT)
        connection_send_error(connection, BAD_GATEWAY, "the server's head is over %d bytes",
                              HEAD_SIZE_LIMIT);
    else if (down->ended)
        connection_send_error(connection, BAD_GATEWAY,
                              "the server closed the connection without an answer");
    return false;
}

/* Only the status goes on: a proxy's error page may quote the request, credentials and all. */
static void send_upstream_error(struct connection *connection, int status)
{
    connection_send_error(connection, BAD_GATEWAY, "the upstream proxy answered with status %d",
                          status);
}

void response_read_upstream(struct connection *connection)
{
    AUTO(http_response_free) struct http_response response = {0};
    if (!take_response(connection, "CONNECT", &response))
        return;
    link_set_deadline(&connection->link, 0);
    if (response.status / 100 == 2)
        request_reach_target(connection);
    else
        send_upstream_error(connection, response.status);
}

/* Returns whether another head follows, as after 100 Continue. */
static bool read_one_response(struct connection *connection)
{
    AUTO(http_response_free) struct http_response response = {0};
    struct flow *down = &connection->link.down;
    if (!take_response(connection, connection->request.method, &response))
        return false;
    if (connection_has_upstream(connection) &&
        (response.status == 407 || head_value(&response.head, "X-Squid-Error"))) {
        send_upstream_error(connection, response.status);
    } else if (response.status == 101 && !connection->request.upgrade) {
        connection_send_error(connection, BAD_GATEWAY, "the server switched protocols unasked");
    } else {
        http_write_response(&response, &down->queued);
        if (response.status == 101) {
            connection_tunnel(connection);
        } else if (response.status >= 200) {
            flow_pass(down, response.body);
            connection->phase = PASSING_RESPONSE;
        }
    }
    return connection->phase == READING_RESPONSE;
}

/* What follows the request is read to notice the client's FIN, and kept only for an upgrade. */
static void read_surplus(struct flow *up, bool keep)
{
    if (up->mode != FLOW_PASSING)
        up->mode = !keep ? FLOW_DISCARDING : up->held.length == 0 ? FLOW_COLLECTING : FLOW_PAUSED;
}

void response_read(struct connection *connection)
{
    struct flow *up = &connection->link.up;
    if (up->body.state == BODY_MALFORMED) {
        connection_send_error(connection, "400 Bad Request", "the chunked body is malformed");
        return;
    }
    read_surplus(up, connection->request.upgrade);
    while (read_one_response(connection))
        continue;
}

void response_pass(struct connection *connection)
{
    struct flow *down = &connection->link.down;
    read_surplus(&connection->link.up, false);
    if (!flow_has_output(down) && (down->mode != FLOW_PASSING || down->closed))
        connection_linger(connection);
}
