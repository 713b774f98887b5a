/* Compares git's index before and after a run. */
#ifndef WICKET_LAUNCHER_INSPECT_INDEX_H
#define WICKET_LAUNCHER_INSPECT_INDEX_H

#include "launcher/inspect/baseline.h"
#include "launcher/inspect/findings.h"

/*
 * Finds new gitlinks, and protected files that git could not update. `before` is the baseline of
 * `directory` or, for a worktree made during the run, of the one that it was made from.
 */
void index_compare(const struct plan *plan, const char *work_tree,
                   const struct git_directory *directory, const struct git_directory *before,
                   struct findings *findings);

#endif
