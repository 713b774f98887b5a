/* Compares git's index before and after a run. */
#ifndef WICKET_LAUNCHER_INSPECT_INDEX_H
#define WICKET_LAUNCHER_INSPECT_INDEX_H

#include "common/buffer.h"
#include "launcher/inspect/findings.h"
#include "profiles/git/repository.h"
#include "profiles/plan/plan.h"

#include <sys/stat.h>

struct launch;

/* Git replaces an index by renaming, so a descriptor keeps the old one at no cost. */
struct held_index {
    struct stat status; /* zeroed if there was none */
    int fd;             /* -1 if there was none, or `content` has it instead */
    struct buffer content;
    off_t reflog_mark;
};

/* Without `by_descriptor` it is read now, for when descriptors are scarce. */
void index_hold(const char *git_dir, bool by_descriptor, struct held_index *held);
bool index_is_unchanged(const char *git_dir, const struct held_index *held);
/*
 * Finds new gitlinks, and protected files that git could not update. `held` is of `held_git_dir`,
 * which for a worktree made during the run is the one that it was made from. `launch` may be NULL.
 */
void index_compare(const struct plan *plan, const struct launch *launch,
                   const struct git_repository *checkout, const char *held_git_dir,
                   const struct held_index *held, struct findings *findings);
void index_release(struct held_index *held);

#endif
