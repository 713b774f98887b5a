/* cgroup v2: where a run's group can be made. */
#ifndef WICKET_LAUNCHER_SANDBOX_LIMITS_LINUX_CGROUP_H
#define WICKET_LAUNCHER_SANDBOX_LIMITS_LINUX_CGROUP_H

#include "common/error.h"
#include "common/strings.h"

/*
 * Opens a group whose children have the controllers and can take this process's children, or
 * gives -1. With `may_move`, it may move this process to another group, by itself or through
 * systemd; without, only this process's own group will do, as it stands.
 */
int cgroup_obtain(const struct strings *controllers, bool may_move, struct error *err);
/* Removes a group and those beneath it. It fails while one holds a process. */
bool cgroup_remove(int parent, const char *name);

#endif
