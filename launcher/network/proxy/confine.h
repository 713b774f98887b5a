/* The proxy's own sandbox: one implementation in linux/, one in macos/. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_CONFINE_H
#define WICKET_LAUNCHER_NETWORK_PROXY_CONFINE_H

#include "common/error.h"

/*
 * Leaves this process the network, threads, and reading the system's files that name resolution
 * needs. It can write no file and start no program. To be called before there is a second thread.
 */
MUST_CHECK bool proxy_confine(struct error *err);

#endif
