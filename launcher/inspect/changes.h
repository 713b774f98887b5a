/* Notices what a run did that could not be prevented. */
#ifndef WICKET_LAUNCHER_INSPECT_CHANGES_H
#define WICKET_LAUNCHER_INSPECT_CHANGES_H

#include "launcher/inspect/findings.h"
#include "profiles/plan/plan.h"
#include "schema/store/runs.h"

struct changes;
struct launch;

/*
 * Notes the state of the watched paths and of git's index, once the placeholders stand and
 * before the command starts. Its cost does not grow with the workspace. The arguments must
 * outlive it.
 */
struct changes *changes_begin(const struct plan *plan);
/* Adds a finding made elsewhere. `what` completes a sentence that starts with the path. */
void changes_add(struct changes *changes, const char *path, const char *what);
/*
 * Once every process of the run is dead, and while the placeholders still stand: remarks on each
 * change and audits it as `file.changed`. With no change it prints nothing.
 */
void changes_report(struct changes *changes, const struct launch *launch, struct store *store,
                    const struct run *run);
/* What changes_report() would tell, for use in its place. Without a launch, git is not asked. */
void changes_find(struct changes *changes, const struct launch *launch, struct findings *findings);
/* For AUTO(). Accepts a pointer to NULL. */
void changes_free(struct changes **changes);

#endif
