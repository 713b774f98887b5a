/*
 * The inside of a connection. It carries one tunnel or one plain request, and is then closed. So
 * every request is judged, and none can follow another to a server that was chosen for the first.
 */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_PHASES_H
#define WICKET_LAUNCHER_NETWORK_PROXY_PHASES_H

#include "launcher/network/proxy/connection.h"
#include "launcher/network/proxy/dial.h"
#include "launcher/network/proxy/http.h"
#include "launcher/network/proxy/link.h"
#include "launcher/network/proxy/upstream.h"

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

/* connection.c: the ways into a phase. */

void connection_dial(struct connection *connection, const struct dial_order *order,
                     dial_callback *done);
void connection_tunnel(struct connection *connection);
/* The client still gets what is queued for it, and nothing else moves. */
void connection_part(struct connection *connection);
/* Parts with an error response of wicket's own. */
void connection_answer(struct connection *connection, const char *status, const char *format, ...)
    PRINTF_LIKE(3, 4);
void connection_end(struct connection *connection, bool reset);
/* After every event: moves bytes and acts on them, for as long as that leads to a new phase. */
void connection_advance(void *owner);
bool connection_has_upstream(const struct connection *connection);

/* phase_request.c: from the client's head to a connection with the server. */

void phase_read_request(struct connection *connection);
/* For when the server's socket leads to the target itself. */
void phase_reach_target(struct connection *connection);

/* phase_response.c: what comes back. */

void phase_read_upstream_answer(struct connection *connection);
void phase_read_response(struct connection *connection);
void phase_pass_response(struct connection *connection);

#endif
