/* Takes each connection through its phases, as events arrive. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_DISPATCH_H
#define WICKET_LAUNCHER_NETWORK_PROXY_DISPATCH_H

#include "launcher/network/proxy/connection.h"

/* Takes the descriptor. */
void connection_start(struct proxy *proxy, const struct listener_settings *listener, int fd);

#endif
