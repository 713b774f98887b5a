/* The phases that speak HTTP: the client's request is checked and sent on, then the response. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_EXCHANGE_H
#define WICKET_LAUNCHER_NETWORK_PROXY_EXCHANGE_H

#include "launcher/network/proxy/connection.h"

void request_read(struct connection *connection);
void request_dialed(struct connection *connection, const struct dial_result *result);
/* The upstream proxy's answer to CONNECT. */
void response_read_upstream(struct connection *connection);
void response_read(struct connection *connection);
void response_pass(struct connection *connection);

#endif
