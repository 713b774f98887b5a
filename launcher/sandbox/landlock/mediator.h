/*
 * Landlock cannot see a connection's address, a change of metadata, or on older kernels a signal.
 * The seccomp filter stops such calls and hands them to the mediator, a thread of the monitor.
 * It decides from the plan alone. A call that points into memory is never let through after a
 * look, since another thread could change it: the mediator copies the arguments and does the work.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_MEDIATOR_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_MEDIATOR_H

#include "launcher/sandbox/backend.h"

/* `channel` is for listener_submit(). */
MUST_CHECK bool mediator_start(const struct launch *launch, int *channel, struct error *err);

#endif
