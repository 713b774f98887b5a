#include "profiles/plan/workspace.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/platform.h"
#include "profiles/git/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The real path that `path` has, or will have once its missing end is made. */
static char *real_or_future(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || strcmp(path, "/") == 0)
        return real ? real : xstrdup(path);
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real_parent = real_or_future(parent);
    return path_join(real_parent, path_name(path));
}

/* The same, without a system call for each component where there is no link on the way. */
static char *real_place(const char *path)
{
    AUTO_CLOSE int fd = open_directory_nofollow(AT_FDCWD, path);
    return fd >= 0 || errno == ENOENT ? xstrdup(path) : real_or_future(path);
}

static bool check_place(const struct places *places, const char *home, const char *path,
                        struct error *err)
{
    if (path_within(home, path)) {
        error_set(err, "%s cannot be a workspace: it %s your home directory", path,
                  strcmp(home, path) == 0 ? "is" : "contains");
        return ADVISE(err, "change to a project's directory, or name one with --workspace");
    }
    const char *own[] = {places->config, places->state, places->data};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        AUTO_FREE char *real = real_place(own[i]);
        if (path_within(path, real)) {
            error_set(err, "%s cannot be a workspace: wicket keeps its own files there", path);
            return ADVISE(err, "change to a project's directory, or name one with --workspace");
        }
    }
    return true;
}

static char *identify(const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open_directory_nofollow(AT_FDCWD, path);
    char *identity = fd < 0 ? NULL : directory_identity(fd);
    if (!identity)
        error_set_errno(err, "cannot use %s as a workspace", path);
    return identity;
}

/* The directory whose grants a linked worktree shares; NULL for any other workspace. */
static char *main_directory(const char *home, const char *path)
{
    AUTO(git_repository_free) struct git_repository repository = {0};
    if (!git_repository_at(home, path, &repository) ||
        strcmp(repository.git_dir, repository.common_dir) == 0)
        return NULL;
    if (strcmp(path_name(repository.common_dir), ".git") == 0)
        return path_parent(repository.common_dir);
    return take_pointer(&repository.common_dir);
}

static char *choose_path(const char *home, const char *directory, struct error *err)
{
    AUTO_FREE char *start = directory ? realpath(directory, NULL) : getcwd(NULL, 0);
    if (!start) {
        error_set_errno(err, "cannot use %s as a workspace",
                        directory ? directory : "the current directory");
        error_advise(err, "name a directory that exists with --workspace");
        return NULL;
    }
    char *work_tree = directory ? NULL : git_enclosing_work_tree(home, start);
    return work_tree ? work_tree : take_pointer(&start);
}

bool workspace_find(const struct places *places, const char *directory, struct workspace *workspace,
                    struct error *err)
{
    *workspace = (struct workspace){0};
    AUTO_FREE char *home = real_place(places->home);
    AUTO_FREE char *path = choose_path(home, directory, err);
    if (!path || !check_place(places, home, path, err))
        return false;
    AUTO_FREE char *identity = identify(path, err);
    if (!identity)
        return false;

    AUTO_FREE char *shared = main_directory(home, path);
    AUTO_FREE char *shared_identity = shared ? identify(shared, err) : NULL;
    if (shared && !shared_identity)
        return false;
    workspace->scope =
        xasprintf("%s %s", shared ? shared_identity : identity, shared ? shared : path);
    workspace->path = take_pointer(&path);
    workspace->identity = take_pointer(&identity);
    return true;
}

void workspace_free(struct workspace *workspace)
{
    free(workspace->path);
    free(workspace->identity);
    free(workspace->scope);
    *workspace = (struct workspace){0};
}
