#include "launcher/verify/sockets.h"

#include "common/memory.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { BACKLOG = 8 };

static int open_socket(enum socket_role role, int type, struct sockaddr *address, socklen_t length)
{
    AUTO_CLOSE int fd = socket(address->sa_family, type, 0);

    if (fd < 0)
        return -1;
    if (role == SOCKET_CLIENT)
        return connect(fd, address, length) == 0 ? take_fd(&fd) : -1;
    if (bind(fd, address, length) != 0 || getsockname(fd, address, &length) != 0)
        return -1;
    return type == SOCK_DGRAM || listen(fd, BACKLOG) == 0 ? take_fd(&fd) : -1;
}

int socket_on_path(enum socket_role role, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    return open_socket(role, SOCK_STREAM, (struct sockaddr *)&address, sizeof address);
}

int socket_on_loopback(enum socket_role role, int type, uint16_t *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK), .sin_port = htons(*port)};
    const int fd = open_socket(role, type, (struct sockaddr *)&address, sizeof address);

    *port = ntohs(address.sin_port);
    return fd;
}
