/* A client's socket, the socket that was opened for it, and the two flows between them. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_LINK_H
#define WICKET_LAUNCHER_NETWORK_PROXY_LINK_H

#include "launcher/network/proxy/flow.h"

#include <uv.h>

struct link_end {
    int fd; /* -1 until attached */
    int events;
    uv_poll_t poll;
};

struct link_callbacks {
    void (*ready)(void *owner);   /* a flow can move */
    void (*expired)(void *owner); /* the deadline has passed */
    void (*closed)(void *owner);  /* the link may be freed */
};

struct link {
    struct link_end client;
    struct link_end server;
    struct flow up;   /* from the client */
    struct flow down; /* to the client */
    uv_timer_t deadline;
    unsigned open_handles;
    const struct link_callbacks *callbacks;
    void *owner;
};

void link_init(struct link *link, uv_loop_t *loop, const struct link_callbacks *callbacks,
               void *owner);
/* `end` is its client or its server. Takes the descriptor, on failure too. */
MUST_CHECK bool link_attach(struct link *link, struct link_end *end, int fd);
/* Waits for whatever the flows now need. */
void link_watch(struct link *link);
/* In milliseconds from now; 0 for none. */
void link_set_deadline(struct link *link, int64_t span);
/* With `reset`, the peers get RST rather than FIN. */
void link_close(struct link *link, bool reset);

#endif
