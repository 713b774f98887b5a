/*
 * Landlock cannot see a connection's address, a change of metadata, or on older kernels a signal.
 * The seccomp filter stops such calls and hands them to the mediator, a thread of the monitor.
 * It decides from the plan alone. Another thread could change a pointer's target after the check,
 * so such a call is never continued: the mediator copies the arguments and makes the call itself.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_MEDIATOR_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_MEDIATOR_H

#include "launcher/sandbox/backend.h"

/* `channel` is for listener_submit(). */
MUST_CHECK bool mediator_start(const struct launch *launch, int *channel, struct error *err);

#endif
