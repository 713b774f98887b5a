/* HTTP_PROXY and its like. */
#ifndef WICKET_LAUNCHER_NETWORK_VARIABLES_H
#define WICKET_LAUNCHER_NETWORK_VARIABLES_H

#include "common/strings.h"

/* Points the run's programs at the proxy at `url`. */
void variables_for_run(struct strings *environment, const char *url);
/* The proxy process's whole environment, with the variables that name an upstream proxy. */
void variables_for_proxy(struct strings *environment);

#endif
