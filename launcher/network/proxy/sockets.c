#include "launcher/network/proxy/sockets.h"

#include "common/channel.h"
#include "common/memory.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>

/* A client's own keep-alives end at the proxy, and a NAT forgets a quiet stream within minutes. */
#define KEEP_ALIVE_SECONDS 60
#ifndef TCP_KEEPIDLE
#define TCP_KEEPIDLE TCP_KEEPALIVE
#endif

bool socket_address_to_host(const struct sockaddr *address, struct host *host)
{
    union endpoint endpoint;
    if (address->sa_family == AF_INET) {
        memcpy(&endpoint, address, sizeof endpoint.ipv4);
        *host = host_from_address(AF_INET, &endpoint.ipv4.sin_addr, ntohs(endpoint.ipv4.sin_port));
        return true;
    }
    if (address->sa_family == AF_INET6) {
        memcpy(&endpoint, address, sizeof endpoint.ipv6);
        *host =
            host_from_address(AF_INET6, &endpoint.ipv6.sin6_addr, ntohs(endpoint.ipv6.sin6_port));
        return true;
    }
    return false;
}

static int receive_socket(int source, int family)
{
    const uint8_t version = family == AF_INET6 ? 6 : 4;
    uint8_t number = 0;
    int fd = -1;
    /* A success with no descriptor is MSG_CTRUNC: this process had no room for it. */
    if (channel_send(source, &version, 1, -1) && channel_receive(source, &number, 1, &fd))
        errno = number != 0 ? number : EMFILE;
    return fd;
}

static bool set_descriptor_flags(int fd)
{
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

int socket_open(int source, const struct host *address, union endpoint *endpoint, socklen_t *size)
{
    const int family = host_is_ipv6(address) ? AF_INET6 : AF_INET;
    const bool ipv6 = family == AF_INET6;
    memset(endpoint, 0, sizeof *endpoint);
    endpoint->any.sa_family = (sa_family_t)family;
    *(ipv6 ? &endpoint->ipv6.sin6_port : &endpoint->ipv4.sin_port) = htons(address->port);
    *size = ipv6 ? sizeof endpoint->ipv6 : sizeof endpoint->ipv4;
    void *bytes = ipv6 ? (void *)&endpoint->ipv6.sin6_addr : (void *)&endpoint->ipv4.sin_addr;
    errno = EINVAL;
    if (inet_pton(family, address->name, bytes) != 1)
        return -1;
    AUTO_CLOSE int fd =
        source == OWN_NETWORK ? socket(family, SOCK_STREAM, 0) : receive_socket(source, family);
    return fd >= 0 && set_descriptor_flags(fd) ? take_fd(&fd) : -1;
}

static bool set_option(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

bool socket_keep_alive(int fd, int seconds)
{
    return set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) &&
           set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
}

bool socket_has_peer(int fd)
{
    union endpoint peer;
    return getpeername(fd, &peer.any, &(socklen_t){sizeof peer}) == 0;
}

bool socket_prepare(int fd)
{
    /* Nagle's algorithm is left to the two peers. */
    return set_descriptor_flags(fd) && set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) &&
           socket_keep_alive(fd, KEEP_ALIVE_SECONDS);
}

int socket_connect(int source, const struct host *address)
{
    union endpoint endpoint;
    socklen_t size = 0;
    AUTO_CLOSE int fd = socket_open(source, address, &endpoint, &size);
    if (fd < 0 || !socket_prepare(fd) ||
        (connect(fd, &endpoint.any, size) != 0 && errno != EINPROGRESS))
        return -1;
    return take_fd(&fd);
}

bool socket_connected(int fd)
{
    int problem = 0;
    socklen_t size = sizeof problem;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &size) != 0)
        return false;
    errno = problem;
    return problem == 0;
}

void socket_mark_failed(int fd)
{
    const struct linger at_once = {.l_onoff = 1, .l_linger = 0};
    (void)setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}
