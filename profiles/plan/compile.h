/* The part of plan_make() that is the same for every backend. It only reads the disk. */
#ifndef WICKET_PROFILES_PLAN_COMPILE_H
#define WICKET_PROFILES_PLAN_COMPILE_H

#include "profiles/plan/input.h"

MUST_CHECK bool plan_compile(const struct plan_input *input, struct plan *plan, struct error *err);
/* The HOME of a workspace's runs. It may pass through links, and need not exist yet. */
char *private_home_path(const struct places *places, const struct workspace *workspace);

#endif
