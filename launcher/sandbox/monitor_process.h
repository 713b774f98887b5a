/* The monitor: builds a sandbox, starts the command in it, and outlives all that is in it. */
#ifndef WICKET_LAUNCHER_SANDBOX_MONITOR_PROCESS_H
#define WICKET_LAUNCHER_SANDBOX_MONITOR_PROCESS_H

#include "launcher/sandbox/backend.h"

#include <signal.h>

_Noreturn void monitor_main(const struct launch *launch, const sigset_t *signal_mask, int channel,
                            int socket_source);

#endif
