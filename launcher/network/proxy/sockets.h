/* TCP sockets on the host or in a run. All set errno on failure. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_SOCKETS_H
#define WICKET_LAUNCHER_NETWORK_PROXY_SOCKETS_H

#include "common/host.h"

#include <netinet/in.h>
#include <sys/socket.h>

/* For a `source`: this process's own network. Any other is a channel, as in network_listen(). */
#define OWN_NETWORK (-1)

union endpoint {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* A non-blocking socket or -1, and the `address`, which is no name, for bind() or connect(). */
int socket_open(int source, const struct host *address, union endpoint *endpoint, socklen_t *size);
/* The connection is only begun: once the socket is writable, ask socket_connected(). */
int socket_connect(int source, const struct host *address);
MUST_CHECK bool socket_connected(int fd);
/* Makes a connected socket close-on-exec, non-blocking, with TCP_NODELAY and keep-alives. */
MUST_CHECK bool socket_prepare(int fd);
/* Sends keep-alives after that long a silence. */
bool socket_keep_alive(int fd, int seconds);
/* False after a reset, a time-out, or a FIN in both directions. It clears no pending error. */
bool socket_has_peer(int fd);
/* Makes close() send RST, so that the peer cannot take a cut stream for a whole one. */
void socket_mark_failed(int fd);
/* False for anything but IPv4 and IPv6. */
bool socket_address_to_host(const struct sockaddr *address, struct host *host);

#endif
