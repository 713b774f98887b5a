/* Starts the proxy process and hands it all that it needs. */
#ifndef WICKET_LAUNCHER_NETWORK_CHILD_H
#define WICKET_LAUNCHER_NETWORK_CHILD_H

#include "launcher/network/listeners.h"

#include <sys/types.h>

struct child {
    pid_t pid;   /* 0 for none */
    int channel; /* -1 for none */
};

/* Whatever the result, `child` then needs child_stop(), and its channel needs closing. */
MUST_CHECK bool child_start(struct child *child, const struct plan *plan, const char *authorization,
                            const struct listeners *listeners, int socket_source,
                            struct error *err);
/* Kills the process, if it still lives, and reaps it. What it reported stays readable. */
void child_stop(struct child *child);

#endif
