/*
 * When the user replaces or removes a guarded file from outside, as `git config` and most editors
 * do, the kernel drops the mount on it. This mounts it again, and remembers where the run may
 * have written in between.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_REMOUNT_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_REMOUNT_H

#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/namespaces/covers.h"

struct renewal;

/* In the run's root. The arguments must outlive it. */
struct renewal *renewal_create(const struct launch *launch, struct covers *covers);
/* As tend() and conclude() of struct backend. */
MUST_CHECK bool renewal_tend(struct renewal *renewal, struct upkeep *upkeep, struct error *err);
void renewal_conclude(struct renewal *renewal, const struct upkeep *upkeep);

#endif
