/* What the server or the upstream proxy answers. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_RESPONSE_H
#define WICKET_LAUNCHER_NETWORK_PROXY_RESPONSE_H

#include "launcher/network/proxy/connection.h"

void response_read_upstream(struct connection *connection);
void response_read(struct connection *connection);
void response_pass(struct connection *connection);

#endif
