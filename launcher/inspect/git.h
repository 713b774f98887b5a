/* Notices what a run left for git outside to obey, where no rule could have prevented it. */
#ifndef WICKET_LAUNCHER_INSPECT_GIT_H
#define WICKET_LAUNCHER_INSPECT_GIT_H

#include "launcher/inspect/findings.h"
#include "profiles/plan/plan.h"

struct launch;
struct repositories;

struct repositories *repositories_begin(const struct plan *plan);
/* `launch` is as for changes_find(), and `started` as for watches_compare(). */
void repositories_compare(const struct repositories *repositories, const struct launch *launch,
                          int64_t started, struct findings *findings);
void repositories_free(struct repositories *repositories);

#endif
