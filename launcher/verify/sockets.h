/* The servers of a fixture, and the clients that probes are. Each returns a socket, or -1. */
#ifndef WICKET_LAUNCHER_VERIFY_SOCKETS_H
#define WICKET_LAUNCHER_VERIFY_SOCKETS_H

#include <stdint.h>

enum socket_role { SOCKET_CLIENT, SOCKET_SERVER };

/* A `path` that starts with @ is a name in Linux's abstract namespace. */
int socket_on_path(enum socket_role role, const char *path);
/* A server takes any free port, and sets `port` to it. */
int socket_on_loopback(enum socket_role role, int type, uint16_t *port);

#endif
