/*
 * Records the paths in a run's calls, by seccomp notification. Each call continues unchanged, so
 * a path that is swapped after it was read can falsify the trace, but never gains access.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_SECCOMP_TRACER_H
#define WICKET_LAUNCHER_SANDBOX_SECCOMP_TRACER_H

#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/seccomp/call.h"

struct tracer {
    const struct launch *launch;
    bool has_executed; /* before that, the calls are wicket's own */
};

/*
 * For a backend that has a listener already. Returns whether this is one of the calls on files that
 * --trace watches. connect() is recorded too, but is not one: the backend decides it.
 */
bool tracer_record(struct tracer *tracer, const struct call *call);
/* For one that has none: the call_decider of a listener for traced_filter. */
int tracer_continue(void *tracer, struct call *call);

#endif
