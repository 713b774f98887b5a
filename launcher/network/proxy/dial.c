#include "launcher/network/proxy/dial.h"

#include "common/clock.h"
#include "common/memory.h"
#include "launcher/network/proxy/sockets.h"

#include <errno.h>
#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ADDRESS_LIMIT 16
/* A dead address is given up quickly while there is another to try. */
#define ATTEMPT_TIME (3 * SECOND)
#define LAST_ATTEMPT_TIME (30 * SECOND)

struct dial {
    struct dial_options options;
    dial_callback *done;
    void *context;
    struct dial_result result;

    struct host addresses[ADDRESS_LIMIT];
    size_t address_count;
    size_t tried;

    uv_getaddrinfo_t lookup;
    uv_timer_t timer;
    uv_poll_t poll; /* open while result.fd is being connected */
};

static void try_next(struct dial *dial);

static void on_timer_closed(uv_handle_t *timer)
{
    struct dial *dial = timer->data;
    dial->done(dial->context, &dial->result);
    free(dial);
}

static void finish(struct dial *dial, enum dial_outcome outcome)
{
    dial->result.outcome = outcome;
    uv_close((uv_handle_t *)&dial->timer, on_timer_closed);
}

static void fail_with(struct dial *dial, const char *problem)
{
    dial->result.problem = problem;
    finish(dial, DIAL_FAILED);
}

static void on_attempt_closed(uv_handle_t *poll)
{
    struct dial *dial = poll->data;
    if (dial->result.problem == NULL) {
        finish(dial, DIAL_SUCCEEDED);
        return;
    }
    close_indirect(&dial->result.fd);
    try_next(dial);
}

static void end_attempt(struct dial *dial, const char *problem)
{
    dial->result.problem = problem;
    uv_timer_stop(&dial->timer);
    uv_close((uv_handle_t *)&dial->poll, on_attempt_closed);
}

static void on_writable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct dial *dial = poll->data;
    /* A peer that accepted and reset at once may have left something to read. */
    bool reached = socket_connected(dial->result.fd) || errno == ECONNRESET || errno == EPIPE;
    end_attempt(dial, reached ? NULL : uv_strerror(-errno));
}

static void on_attempt_expired(uv_timer_t *timer)
{
    end_attempt(timer->data, uv_strerror(UV_ETIMEDOUT));
}

static void try_next(struct dial *dial)
{
    while (dial->tried < dial->address_count) {
        int fd = socket_connect(dial->options.source, &dial->addresses[dial->tried++]);
        int status = fd < 0 ? -errno : uv_poll_init(dial->timer.loop, &dial->poll, fd);
        if (status == 0) {
            bool last = dial->tried == dial->address_count;
            dial->result.fd = fd;
            dial->poll.data = dial;
            uv_poll_start(&dial->poll, UV_WRITABLE, on_writable);
            uv_timer_start(&dial->timer, on_attempt_expired,
                           last ? LAST_ATTEMPT_TIME : ATTEMPT_TIME, 0);
            return;
        }
        close_indirect(&fd);
        dial->result.problem = uv_strerror(status);
    }
    finish(dial, DIAL_FAILED);
}

/* So that a network on which one IP version is broken costs one attempt, and not many. */
static void put_other_version_second(struct dial *dial)
{
    struct host *addresses = dial->addresses;
    for (size_t i = 1; i < dial->address_count; i++) {
        if (host_is_ipv6(&addresses[i]) != host_is_ipv6(&addresses[0])) {
            struct host other = addresses[i];
            addresses[i] = addresses[1];
            addresses[1] = other;
            return;
        }
    }
}

static bool is_local_address(const struct ifaddrs *interfaces, const struct host *address)
{
    for (; interfaces != NULL; interfaces = interfaces->ifa_next) {
        struct host own;
        if (interfaces->ifa_addr != NULL && socket_address_to_host(interfaces->ifa_addr, &own) &&
            strcmp(own.name, address->name) == 0)
            return true;
    }
    return false;
}

/* The interfaces are read each time, because a laptop's addresses change during a run. */
static bool filter_addresses(struct dial *dial)
{
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < dial->address_count; i++) {
        const struct host address = dial->addresses[i];
        if (policy_admits_address(dial->options.policy, &dial->options.host, &address,
                                  is_local_address(interfaces, &address)))
            dial->addresses[kept++] = address;
        else if (dial->result.refused.port == 0)
            dial->result.refused = address;
    }
    dial->address_count = kept;
    freeifaddrs(interfaces);
    return true;
}

static void check_and_connect(struct dial *dial)
{
    if (dial->options.policy != NULL && !filter_addresses(dial)) {
        fail_with(dial, "cannot list this machine's own addresses");
        return;
    }
    bool some_refused = dial->result.refused.port != 0;
    if (some_refused && (dial->address_count == 0 || dial->options.check_only)) {
        finish(dial, DIAL_REFUSED);
    } else if (dial->options.check_only) {
        finish(dial, DIAL_SUCCEEDED);
    } else {
        put_other_version_second(dial);
        try_next(dial);
    }
}

static void add_address(struct dial *dial, struct host address)
{
    address.port = dial->options.host.port;
    if (dial->address_count < ADDRESS_LIMIT)
        dial->addresses[dial->address_count++] = address;
}

static void on_looked_up(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found)
{
    struct dial *dial = lookup->data;
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        struct host address;
        if (socket_address_to_host(each->ai_addr, &address))
            add_address(dial, address);
    }
    uv_freeaddrinfo(found);
    /* Behind an upstream proxy, public names often do not resolve. */
    if (dial->address_count > 0 || dial->options.check_only)
        check_and_connect(dial);
    else
        fail_with(dial, status == UV_EAI_AGAIN ? "the name lookup failed for now"
                                               : "the name has no address");
}

void dial_start(uv_loop_t *loop, const struct dial_options *options, dial_callback *done,
                void *context)
{
    struct dial *dial = xcalloc(1, sizeof *dial);
    dial->options = *options;
    dial->done = done;
    dial->context = context;
    dial->result.fd = -1;
    uv_timer_init(loop, &dial->timer);
    dial->timer.data = dial;
    dial->lookup.data = dial;

    if (host_is_address(&options->host)) {
        add_address(dial, options->host);
        check_and_connect(dial);
    } else if (host_is_loopback(&options->host)) {
        add_address(dial, (struct host){.name = "127.0.0.1"});
        add_address(dial, (struct host){.name = "::1"});
        check_and_connect(dial);
    } else {
        const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
        int status =
            uv_getaddrinfo(loop, &dial->lookup, on_looked_up, options->host.name, NULL, &hints);
        if (status != 0)
            fail_with(dial, uv_strerror(status));
    }
}
