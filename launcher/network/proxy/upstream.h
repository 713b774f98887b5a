/* The HTTP proxy that this process's environment names, and the hosts that bypass it. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_UPSTREAM_H
#define WICKET_LAUNCHER_NETWORK_PROXY_UPSTREAM_H

#include "launcher/network/proxy/protocol.h"

struct upstream {
    struct host host;                       /* its port is 0 where there is no proxy */
    char authorization[AUTHORIZATION_SIZE]; /* for Proxy-Authorization; "" for none */
};

/* [http://][USER[:PASSWORD]@]HOST[:PORT][/]. An error never repeats any of the URL. */
MUST_CHECK bool upstream_parse(const char *url, struct upstream *upstream, struct error *err);
/* Whether `list`, a value of NO_PROXY, covers the target. */
bool upstream_is_bypassed(const char *list, const struct host *target);
/* The proxy for CONNECT to the target or, without `tunnel`, for plain HTTP. Loopback has none. */
MUST_CHECK bool upstream_find(const struct host *target, bool tunnel, struct upstream *upstream,
                              struct error *err);

#endif
