/* cgroup v2: where a run's group can be made, and its files. */
#ifndef WICKET_LAUNCHER_SANDBOX_LIMITS_LINUX_CGROUP_H
#define WICKET_LAUNCHER_SANDBOX_LIMITS_LINUX_CGROUP_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/strings.h"

#include <stdint.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* The directory of this process's group; NULL where cgroup v2 is not the system's. */
char *cgroup_own(struct error *err);
/* Opens this process's group if, as it stands, its children have the controllers; else -1. */
int cgroup_open_own(const struct strings *controllers, struct error *err);
/*
 * Opens a group whose children have the controllers and can take this process's children, or
 * gives -1. It may move this process to another group, by itself or through systemd.
 */
int cgroup_obtain(const struct strings *controllers, struct error *err);

bool cgroup_systemd_runs(void);
/* Has systemd, the user's unless this is root, move this process to a new delegated scope. */
MUST_CHECK bool cgroup_systemd_enter_scope(struct error *err);

/* These set errno on failure. */
MUST_CHECK bool cgroup_read(int group, const char *file, struct buffer *content);
MUST_CHECK bool cgroup_write(int group, const char *file, const char *text);
/* The number after `key` in a file of "KEY NUMBER" lines; 0 if there is none. */
int64_t cgroup_count(int group, const char *file, const char *key);
/* Removes a group and those beneath it. It fails while one holds a process. */
bool cgroup_remove(int parent, const char *name);

#endif
