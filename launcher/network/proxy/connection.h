/* One accepted connection, from its first byte to its end. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_CONNECTION_H
#define WICKET_LAUNCHER_NETWORK_PROXY_CONNECTION_H

#include "launcher/network/proxy/bulk.h"
#include "launcher/network/proxy/policy.h"
#include "launcher/network/proxy/protocol.h"

#include <uv.h>

#define CONNECTION_LIMIT 512
/* Past the limit, this many more are kept just long enough to be told so. */
#define CONNECTION_SURPLUS 64

/* What the connections share. */
struct proxy {
    uv_loop_t *loop;
    struct proxy_settings settings;
    struct policy policy;
    struct bulk bulk;
    int supervisor;
    int socket_source;
    size_t connection_limit; /* CONNECTION_LIMIT, or less where descriptors are short */
    size_t connection_count;
};

/* Takes the descriptor. */
void connection_start(struct proxy *proxy, const struct listener_settings *listener, int fd);

#endif
