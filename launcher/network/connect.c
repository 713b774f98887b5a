#include "launcher/network/connect.h"

#include "common/file.h"
#include "launcher/network/proxy/http.h"
#include "launcher/network/proxy/upstream.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PIECE_SIZE 32768

/* Returns a blocking socket, or -1. */
static int open_connection(const struct host *host, struct error *err)
{
    AUTO_FREE char *port = xasprintf("%u", (unsigned)host->port);
    AUTO_FREE char *shown = host_format(host);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host->name, port, &hints, &found);
    if (status != 0) {
        error_set(err, "cannot look up %s: %s", host->name, gai_strerror(status));
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *each = found; each != NULL && fd < 0; each = each->ai_next) {
        fd = socket(each->ai_family, each->ai_socktype, each->ai_protocol);
        if (fd < 0 || connect(fd, each->ai_addr, each->ai_addrlen) != 0) {
            error_set_errno(err, "cannot connect to %s", shown);
            close_indirect(&fd);
        }
    }
    freeaddrinfo(found);
    return fd;
}

/* A byte at a time, because what follows the head is the server's. */
static bool read_head(int fd, struct buffer *head)
{
    char byte = 0;
    while (head->length < HEAD_SIZE_LIMIT && read(fd, &byte, 1) == 1) {
        buffer_add(head, &byte, 1);
        if (byte == '\n' && head_length(head->data, head->length) > 0)
            return true;
    }
    return false;
}

static bool ask_for_tunnel(int fd, const struct host *target, const struct upstream *proxy,
                           struct error *err)
{
    AUTO(buffer_free) struct buffer request = {0};
    AUTO(buffer_free) struct buffer head = {0};
    AUTO(http_response_free) struct http_response response = {0};
    http_write_connect(target, proxy->authorization, &request);
    if (!write_all(fd, request.data, request.length) || !read_head(fd, &head))
        return FAIL(err, "the proxy closed the connection without an answer");
    if (!http_response_parse(head.data, head.length, "CONNECT", &response, err))
        return false;
    if (response.status / 100 == 2)
        return true;
    return FAIL(err, "the proxy answered %s", response.head.start_line + strlen("HTTP/1.1 "));
}

static bool copy_to_end(int from, int to)
{
    char piece[PIECE_SIZE];
    for (;;) {
        ssize_t count = read(from, piece, sizeof piece);
        if (count == 0)
            return true;
        if (count < 0 ? errno != EINTR : !write_all(to, piece, (size_t)count))
            return false;
    }
}

static void *send_input(void *address_of_fd)
{
    int fd = *(const int *)address_of_fd;
    free(address_of_fd);
    (void)copy_to_end(STDIN_FILENO, fd);
    (void)shutdown(fd, SHUT_WR);
    return NULL;
}

/* Threads and blocking calls work on every kind of stream, and change no flag of a shared one. */
static bool relay(int fd, struct error *err)
{
    int *for_thread = xcalloc(1, sizeof *for_thread);
    *for_thread = fd;
    pthread_t sender;
    errno = pthread_create(&sender, NULL, send_input, for_thread);
    if (errno != 0) {
        free(for_thread);
        return FAIL_ERRNO(err, "cannot start a thread");
    }
    (void)pthread_detach(sender);
    /* EPIPE: the caller has closed our standard output. */
    return copy_to_end(fd, STDOUT_FILENO) || errno == EPIPE ||
           FAIL_ERRNO(err, "the connection broke");
}

static bool parse_target(const struct strings *operands, struct host *target, struct error *err)
{
    if (operands->count != 2)
        return FAIL(err, "give a host and a port");
    const char *name = operands->items[0];
    bool bare_ipv6 = name[0] != '[' && strchr(name, ':') != strrchr(name, ':');
    AUTO_FREE char *text = bare_ipv6 ? xasprintf("[%s]", name) : xstrdup(name);
    if (!host_parse(text, target, err))
        return false;
    if (target->port != 0 || host_is_wildcard(target))
        return FAIL(err, "give one host, and its port as a word of its own");
    return port_parse(operands->items[1], &target->port, err);
}

static int run_connect(const struct arguments *arguments)
{
    struct error err = {0};
    struct host target;
    struct upstream proxy;
    if (!parse_target(&arguments->operands, &target, &err))
        return usage_error(arguments, "%s", err.cause);
    if (!upstream_find(&target, true, &proxy, &err))
        return error_report(&err);
    (void)signal(SIGPIPE, SIG_IGN);

    /* Left open for the sending thread, which lasts until the process ends. */
    bool direct = proxy.host.port == 0;
    int fd = open_connection(direct ? &target : &proxy.host, &err);
    if (fd < 0 || (!direct && !ask_for_tunnel(fd, &target, &proxy, &err)) || !relay(fd, &err))
        return error_report(&err);
    return STATUS_OK;
}

const struct command connect_command = {
    .name = "connect",
    .operands = "HOST PORT",
    .summary = "join stdin and stdout to an allowed host, as SSH's ProxyCommand",
    .details = "It goes through the proxy in HTTPS_PROXY, which every run with an allow list has,\n"
               "and directly to loopback or where there is no proxy. It ends when the host closes\n"
               "the connection. Git in a run uses it already.",
    .example = "ssh -o 'ProxyCommand=wicket connect %h %p' git@example.com",
    .run = run_connect,
};
