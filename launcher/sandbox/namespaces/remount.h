/*
 * When the user replaces or removes a guarded file from outside, as `git config` and most editors
 * do, the kernel drops the mount on it. This learns of it from inotify, mounts the cover again,
 * and logs where the run may have written in between.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_REMOUNT_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_REMOUNT_H

#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/namespaces/covers.h"

struct remount;

/* In the run's root. The arguments must outlive it. */
struct remount *remount_create(const struct launch *launch, struct covers *covers);
/* As update() and finish() of struct backend. */
MUST_CHECK bool remount_update(struct remount *remount, struct backend_wait *wait,
                               struct error *err);
void remount_finish(struct remount *remount);

#endif
