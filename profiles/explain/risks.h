/* What a person should know before a grant, read from the plan that it would join. */
#ifndef WICKET_PROFILES_EXPLAIN_RISKS_H
#define WICKET_PROFILES_EXPLAIN_RISKS_H

#include "profiles/plan/plan.h"

/*
 * Adds one sentence for each risk. A path is clean and real, and a host is as host_parse() takes
 * it. No name is looked up: the query alone could carry data out.
 */
void risks_assess(const struct plan *plan, enum kind kind, const char *target,
                  struct strings *risks);

#endif
