/* From the client's request to a connection with the server. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_REQUEST_H
#define WICKET_LAUNCHER_NETWORK_PROXY_REQUEST_H

#include "launcher/network/proxy/connection.h"

void request_read(struct connection *connection);
void request_dialed(struct connection *connection, const struct dial_result *result);
/* Once the server's socket leads to the target itself, and not to an upstream proxy. */
void request_reach_target(struct connection *connection);

#endif
