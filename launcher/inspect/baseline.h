/*
 * What the end of a run is compared with. The supervisor takes it, from names, stat data and
 * bytes that it only copies. Its cost grows only with what is watched.
 */
#ifndef WICKET_LAUNCHER_INSPECT_BASELINE_H
#define WICKET_LAUNCHER_INSPECT_BASELINE_H

#include "launcher/inspect/snapshot.h"
#include "profiles/plan/plan.h"

/* How many of git's indexes are kept open; the others count as unknown. */
enum { BASELINE_DESCRIPTOR_LIMIT = 128 };

struct watched_path {
    char *path;
    enum snapshot_kind kind;
    struct snapshot before;
};

struct git_directory {
    char *path;
    char *common_dir; /* differs for a linked worktree */
    struct file_state index;
    struct buffer shared_indexes; /* the stat data of what a split index may refer to */
    int old_index; /* git replaces an index by renaming, so this keeps the old one; or -1 */
};

struct git_directories {
    struct git_directory *items;
    size_t count;
};

struct root_state {
    bool had_dot_git;
    bool was_bare;
    struct git_directories directories; /* empty if an earlier root has the same repository */
};

/* Start from {0}. */
struct baseline {
    int64_t started;       /* no later than the change time of anything that the run writes */
    struct strings search; /* the user's PATH, absolute */
    struct buffer summary; /* of all that was looked at; empty if that could hide a change */
    struct watched_path *watches;
    size_t watch_count;
    struct root_state *roots; /* one for each of the plan's */
    size_t root_count;
};

/* Once the placeholders stand, and before the command starts. */
void baseline_take(const struct plan *plan, const struct strings *search,
                   struct baseline *baseline);
/* Whether stat data alone shows that there is nothing to report. */
bool baseline_is_current(const struct plan *plan, const struct baseline *baseline);
/* Descriptors are not saved. */
void baseline_save(const struct baseline *baseline, struct buffer *out);
MUST_CHECK bool baseline_load(struct fields *in, struct baseline *baseline);
/* Points `slots` at the first members `old_index`, and returns how many. */
size_t baseline_descriptors(const struct baseline *baseline, int *slots[BASELINE_DESCRIPTOR_LIMIT]);
void baseline_free(struct baseline *baseline);

/* The common directory, and those of all its worktrees and submodules. */
MUST_CHECK bool git_directories_list(const char *common_dir, struct git_directories *directories,
                                     struct error *err);
void git_directories_free(struct git_directories *directories);
bool has_dot_git(const char *directory);

#endif
