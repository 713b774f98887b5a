/* A run's own /dev, /proc and /tmp. Each function also adds the Landlock rules for its mount. */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_DEV_PROC_TMP_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_DEV_PROC_TMP_H

#include "common/linux/landlock.h"
#include "profiles/plan/plan.h"

/* Fills `directory`, which is on the root's file system and is mounted on /dev. */
MUST_CHECK bool mount_dev(int root, int directory, const struct plan *plan,
                          const struct landlock *ruleset, struct error *err);
MUST_CHECK bool mount_proc(int root, const struct plan *plan, bool is_root_outside,
                           const struct landlock *ruleset, struct error *err);
/* Mounts a writable file system in memory on `path`, and returns it, or -1. */
int mount_tmpfs(int root, const char *path, const struct plan *plan, const struct landlock *ruleset,
                struct error *err);

#endif
