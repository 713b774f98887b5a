/* A run's root: empty and read-only, with only the plan's paths mounted in it. */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_ROOT_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_ROOT_H

#include "common/linux/landlock.h"
#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/namespaces/covers.h"

/* Mounted readable, with no Landlock rule: opening it shows that Landlock is not in force. */
#define LANDLOCK_CANARY "/.wicket-canary"

/*
 * Builds the root, calls pivot_root() and detaches the host's. `ruleset` gets a rule for each
 * mount, from the descriptor that was mounted, so no path is looked up twice.
 */
MUST_CHECK bool root_build(const struct launch *launch, const struct landlock *ruleset,
                           struct covers *covers, struct error *err);

#endif
