/* The thread of the monitor to which a seccomp filter hands calls. A run can have only one. */
#ifndef WICKET_LAUNCHER_SANDBOX_SECCOMP_LISTENER_H
#define WICKET_LAUNCHER_SANDBOX_SECCOMP_LISTENER_H

#include "launcher/sandbox/seccomp/call.h"
#include "launcher/sandbox/seccomp/filter.h"

/* Returns the result for call_finish(). */
typedef int call_decider(void *context, struct call *call);

/* In the monitor. `channel` is for listener_submit(). */
MUST_CHECK bool listener_start(call_decider *decide, void *context, int *channel,
                               struct error *err);
/* In the command's process: loads the filter. */
MUST_CHECK bool listener_submit(int channel, const struct filter *filter, struct error *err);

/* The thread takes no signals: those are for the monitor's own. Returns an errno value. */
int start_thread(void *(*work)(void *), void *argument);

#endif
