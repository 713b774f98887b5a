/* The namespaces of a run. */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_ISOLATION_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_ISOLATION_H

#include "launcher/sandbox/backend.h"

enum obstacle { OBSTACLE_UNKNOWN, OBSTACLE_APPARMOR, OBSTACLE_SWITCHED_OFF, OBSTACLE_NONE_ALLOWED };

/* Which of the host's settings explains a failure of the two functions below. */
enum obstacle isolation_obstacle(void);
/* Like fork(), but the child is process 1 of new user and PID namespaces. */
pid_t isolation_fork(const struct launch *launch, struct error *err);
/* In that child: maps the user, and makes the other namespaces. */
MUST_CHECK bool isolation_enter(const struct launch *launch, struct error *err);

#endif
