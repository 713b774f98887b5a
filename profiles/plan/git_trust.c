#include "profiles/plan/git_trust.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/platform.h"
#include "profiles/git/repository.h"
#include "profiles/plan/tree.h"

#include <fcntl.h>
#include <string.h>

static bool writable_since(struct provenance *provenance, const char *path, int64_t since)
{
    return provenance->was_writable(provenance, path, since, INT64_MAX);
}

/* A run in the directory itself can remove its .git only where there are no mounts to pin it. */
static bool run_could_remove(struct provenance *provenance, const char *directory, int64_t seen)
{
    AUTO_FREE char *parent = path_parent(directory);
    struct file_times times;

    return writable_since(provenance, parent, seen) ||
           (file_times_at(AT_FDCWD, directory, &times) &&
            provenance_writable_at(provenance, directory, times.changed));
}

enum dot_git dot_git_classify(struct provenance *provenance, const char *directory)
{
    AUTO_FREE char *path = path_join(directory, ".git");
    const struct directory_record record = provenance != NULL
                                               ? provenance->directory(provenance, directory)
                                               : (struct directory_record){0};
    const bool was_top = record.is_top && record.seen != 0;
    struct file_times times;

    if (!file_times_at(AT_FDCWD, path, &times))
        return was_top && run_could_remove(provenance, directory, record.seen) ? DOT_GIT_REMOVED
                                                                               : DOT_GIT_NONE;
    if (was_top)
        return DOT_GIT_USERS;
    /* Each commit in a run of store format 1 changed its own git directory. */
    if (record.is_top && S_ISDIR(times.mode))
        times.changed = times.born;
    /* A rename to .git changes the directory around it too, and `git status` does not. */
    struct file_times around;
    if (S_ISDIR(times.mode) && file_times_at(AT_FDCWD, directory, &around) &&
        around.changed < times.changed)
        times.changed = around.changed;
    /* Older than a start that found none here: renaming its parent would leave no ctime. */
    const bool moved_here = record.exists && !record.is_top && times.born != 0 &&
                            times.born < record.seen &&
                            writable_since(provenance, directory, record.seen);
    return moved_here || provenance_is_runs(provenance, path, &times) ? DOT_GIT_PLANTED
                                                                      : DOT_GIT_USERS;
}

bool git_link_is_users(struct provenance *provenance, const char *work_tree, const char *git_dir)
{
    AUTO_FREE char *dot_git = path_join(work_tree, ".git");
    AUTO_FREE char *back = path_join(git_dir, "gitdir");
    /* Text and times come from one descriptor, since a live run could swap the file. */
    AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, dot_git, O_RDONLY | O_NONBLOCK);
    AUTO_FREE char *named = fd >= 0 ? git_file_read(work_tree, fd) : NULL;
    struct file_times times;
    struct file_times back_times;

    if (named == NULL || !file_times_at(fd, "", &times) ||
        provenance_is_runs(provenance, dot_git, &times))
        return false;
    /*
     * `git worktree add` writes the pointer back before the .git, perhaps while a run lives in the
     * main work tree. One that came later may be a run's answer to a stale or copied .git.
     */
    if (file_times_at(AT_FDCWD, back, &back_times) && back_times.changed > times.changed &&
        provenance_is_runs(provenance, back, &back_times))
        return false;

    AUTO(tree_free) struct tree tree = tree_make(TREE_SMALL, provenance);
    struct walk walk;
    tree_walk(&tree, tree.root, named, &walk);
    for (size_t i = 0; i < walk.link_count; i++)
        if (node_within(walk.links[i], MARK_WRITABLE))
            return false;
    return walk.end == WALK_ARRIVED && strcmp(walk.node->path, git_dir) == 0;
}
