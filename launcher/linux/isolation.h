/* The namespaces of a run. */
#ifndef WICKET_LAUNCHER_LINUX_ISOLATION_H
#define WICKET_LAUNCHER_LINUX_ISOLATION_H

#include "launcher/backend.h"

/* Like fork(), but the child is process 1 of new user and PID namespaces. */
pid_t isolation_fork(const struct launch *launch, struct error *err);
/* In that child: maps the user, and makes the other namespaces. */
MUST_CHECK bool isolation_enter(const struct launch *launch, struct error *err);

#endif
