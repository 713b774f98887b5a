/* A plan as Landlock rules, which can only add access: nothing can be taken out of a tree. */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_PLAN_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_PLAN_H

#include "common/linux/landlock.h"
#include "launcher/sandbox/backend.h"

/* Within a writable tree, turns `protect` into `watch`, and refuses all else that takes away. */
MUST_CHECK bool landlock_adapt_plan(struct plan *plan, struct strings *warnings, struct error *err);
/* For an adapted plan. The caller frees the ruleset, also after a failure. */
MUST_CHECK bool landlock_plan_ruleset(const struct launch *launch, struct landlock *ruleset,
                                      struct error *err);

#endif
