/* Makes a plan from a profile, a workspace, grants and flags. It only reads the disk. */
#ifndef WICKET_PROFILES_PLAN_COMPILE_H
#define WICKET_PROFILES_PLAN_COMPILE_H

#include "profiles/plan/input.h"

MUST_CHECK bool plan_compile(const struct plan_input *input, struct plan *plan, struct error *err);

#endif
