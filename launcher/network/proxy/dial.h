/* Looks a host up once, checks its addresses, and connects to one of those very addresses. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_DIAL_H
#define WICKET_LAUNCHER_NETWORK_PROXY_DIAL_H

#include "launcher/network/proxy/policy.h"

#include <uv.h>

struct dial_options {
    struct host host;
    const struct policy *policy; /* NULL where the user chose the host, and any address will do */
    int source;                  /* as in sockets.h */
    bool check_only;             /* make no connection, and refuse if any address is not admitted */
};

enum dial_outcome { DIAL_SUCCEEDED, DIAL_REFUSED, DIAL_FAILED };

struct dial_result {
    enum dial_outcome outcome;
    int fd;              /* the callback's to close; -1 without a connection */
    struct host refused; /* for DIAL_REFUSED, the first address that was not admitted */
    const char *problem; /* for DIAL_FAILED */
};

typedef void dial_callback(void *context, const struct dial_result *result);

/* Calls back exactly once, from the loop. */
void dial_start(uv_loop_t *loop, const struct dial_options *options, dial_callback *done,
                void *context);

#endif
