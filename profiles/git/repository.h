/* Finds repositories, and decides which of the pointers between their parts to believe. */
#ifndef WICKET_PROFILES_GIT_REPOSITORY_H
#define WICKET_PROFILES_GIT_REPOSITORY_H

#include "common/error.h"
#include "common/strings.h"

/* How many entries of modules/ and worktrees/ one repository may have, nested ones included. */
#define GIT_NESTED_LIMIT 4096

/* As in struct git_layout. */
struct git_repository {
    char *work_tree;
    char *git_dir;
    char *common_dir;
};

/* All arguments are real paths, and all results belong to the caller. */

/* The nearest of `directory` and its ancestors that has a .git, but never the home or above. */
char *git_enclosing_work_tree(const char *home, const char *directory);
/* False for a third user's .git: anyone can leave one in a shared directory such as /tmp. */
bool git_may_enclose(const char *work_tree, const char *directory);
/*
 * The repository checked out at `work_tree`. False, with nothing set, if its .git leads out of the
 * work tree and the other end does not point back. Who wrote them is for plan/git_trust.h to say.
 */
bool git_repository_at(const char *home, const char *work_tree, struct git_repository *repository);
void git_repository_free(struct git_repository *repository);

/* The real path of the directory that WORK_TREE/.git is or names, believed or not; or NULL. */
char *git_directory_named_by(const char *work_tree);
/* The path in the .git file of `work_tree`, which is open as `fd`; or NULL. */
char *git_file_read(const char *work_tree, int fd);
/* The path in the one-line file DIRECTORY/NAME, such as commondir or gitdir; or NULL. */
char *git_pointer_read(const char *directory, const char *name);
/* Whether git would take the directory itself for a repository. */
bool git_looks_bare(const char *directory);

/*
 * Add the git directories of the submodules or linked worktrees directly under `git_dir`. Each
 * entry seen is taken off `budget`, which starts at GIT_NESTED_LIMIT.
 */
MUST_CHECK bool git_list_modules(const char *git_dir, size_t *budget, struct strings *found,
                                 struct error *err);
MUST_CHECK bool git_list_worktrees(const char *git_dir, size_t *budget, struct strings *found,
                                   struct error *err);

#endif
