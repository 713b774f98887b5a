/* As much of a plan as the end of a run needs: for the inspector, and for after a kill. */
#ifndef WICKET_LAUNCHER_INSPECT_SAVED_PLAN_H
#define WICKET_LAUNCHER_INSPECT_SAVED_PLAN_H

#include "common/fields.h"
#include "profiles/plan/plan.h"

void plan_save(const struct plan *plan, struct buffer *out);
/* `plan` starts from {0}, and needs plan_free() whatever the result. */
MUST_CHECK bool plan_load(struct fields *in, struct plan *plan);

#endif
