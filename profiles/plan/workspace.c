#include "profiles/plan/workspace.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "profiles/git/repository.h"
#include "profiles/plan/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* follow_links(), without a system call for each component where there is no link on the way. */
static char *real_place(const char *path)
{
    AUTO_CLOSE int fd = open_directory_nofollow(AT_FDCWD, path);
    return fd >= 0 || errno == ENOENT ? xstrdup(path) : follow_links(path);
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
    if (identity == NULL)
        error_set_errno(err, "cannot use %s as a workspace", path);
    return identity;
}

/* --workspace would leave the git directory of a worktree or submodule closed. */
static void warn_of_planted(const char *directory, struct workspace *workspace)
{
    AUTO_FREE char *dot_git = path_join(directory, ".git");
    struct stat status;
    const bool is_file = lstat(dot_git, &status) == 0 && S_ISREG(status.st_mode);
    AUTO_FREE char *advice =
        is_file ? xstrdup(RENEW_GIT_FILE) : xasprintf("start once with --workspace %s", directory);

    strings_adopt(&workspace->warnings,
                  xasprintf("a run could have made %s, so the workspace is %s; if it is yours, %s",
                            dot_git, workspace->path, advice));
}

/* Sets `path` to the nearest top of a work tree at or above `start`, else to `start`. */
static void find_top(const char *home, const char *start, struct workspace *workspace)
{
    AUTO(strings_free) struct strings planted = {0};
    AUTO_FREE char *candidate = xstrdup(start);

    while (workspace->path == NULL && !path_within(home, candidate) &&
           git_may_enclose(candidate, start)) {
        const enum dot_git found = dot_git_classify(workspace->provenance, candidate);
        if (found == DOT_GIT_PLANTED)
            strings_add(&planted, candidate);
        if (found == DOT_GIT_USERS || found == DOT_GIT_REMOVED) {
            workspace->dot_git = found;
            workspace->path = take_pointer(&candidate);
        } else {
            strings_adopt(&workspace->not_tops, candidate);
            candidate = path_parent(candidate);
        }
    }
    if (workspace->path == NULL)
        workspace->path = xstrdup(start);
    const char *path = workspace->path;

    for (size_t i = 0; i < planted.count; i++)
        if (strcmp(planted.items[i], path) != 0)
            warn_of_planted(planted.items[i], workspace);
    if (workspace->dot_git == DOT_GIT_REMOVED)
        strings_adopt(&workspace->warnings,
                      xasprintf("a run could have removed %s/.git, so the workspace is still %s; "
                                "if you removed it, start once with --workspace %s",
                                path, path, path));
}

/* `cd DIR` and `--workspace DIR` follow links, and getcwd() does not tell; the shell's PWD does. */
static bool check_links(const char *home, const char *directory, const char *start,
                        const struct workspace *workspace, struct error *err)
{
    AUTO(tree_free) struct tree tree = tree_make(TREE_SMALL, workspace->provenance);
    AUTO_FREE char *current = getcwd(NULL, 0);
    const char *spelled = getenv("PWD");
    AUTO_FREE char *real = spelled != NULL && *spelled == '/' ? realpath(spelled, NULL) : NULL;
    const char *base = real != NULL && text_equal(real, current) ? spelled : current;
    const char *rest = directory != NULL ? directory : ".";
    AUTO_FREE char *whole = *rest == '/' || base == NULL ? xstrdup(rest) : path_join(base, rest);
    struct walk walk;

    tree_walk(&tree, tree.root, whole, &walk);
    if (walk.end == WALK_ARRIVED && strcmp(walk.node->path, start) != 0)
        return FAIL(err, "%s changed while wicket was starting", whole);
    for (size_t i = 0; i < walk.link_count; i++) {
        const struct node *link = walk.links[i];
        AUTO(workspace_free) struct workspace around = {.provenance = workspace->provenance};
        if (!node_within(link, MARK_WRITABLE))
            continue;
        find_top(home, link->parent->path, &around);
        if (strcmp(around.path, workspace->path) == 0)
            continue;
        error_set(err, "%s is reached through the link %s, which a run could have made", start,
                  link->path);
        return ADVISE(err, "if you mean that directory, name it by that path");
    }
    return true;
}

static bool choose_path(const char *home, const char *directory, struct workspace *workspace,
                        struct error *err)
{
    AUTO_FREE char *start = directory != NULL ? realpath(directory, NULL) : getcwd(NULL, 0);
    if (start == NULL) {
        error_set_errno(err, "cannot use %s as a workspace",
                        directory != NULL ? directory : "the current directory");
        return ADVISE(err, "name a directory that exists with --workspace");
    }
    if (directory == NULL) {
        find_top(home, start, workspace);
    } else {
        workspace->path = xstrdup(start);
        workspace->dot_git = dot_git_classify(workspace->provenance, start);
        if (workspace->dot_git == DOT_GIT_NONE || workspace->dot_git == DOT_GIT_PLANTED)
            strings_add(&workspace->not_tops, start);
    }
    return check_links(home, directory, start, workspace, err);
}

/* Sets `git_directory`, and returns the directory whose grants the workspace gets. */
static char *follow_git_file(const char *home, struct workspace *workspace)
{
    const char *path = workspace->path;
    AUTO(git_repository_free) struct git_repository repository = {0};

    if (!git_repository_at(home, path, &repository) || path_within(repository.common_dir, path))
        return xstrdup(path);
    const char *common = repository.common_dir;
    if (!git_link_is_users(workspace->provenance, path, repository.git_dir)) {
        workspace->closed_git_directory = xstrdup(common);
        return xstrdup(path);
    }
    workspace->git_directory = xstrdup(common);
    if (strcmp(repository.git_dir, common) == 0)
        return xstrdup(path);
    return strcmp(path_name(common), ".git") == 0 ? path_parent(common) : xstrdup(common);
}

static bool describe(const struct places *places, const char *directory,
                     struct workspace *workspace, struct error *err)
{
    AUTO_FREE char *home = real_place(places->home);
    if (!choose_path(home, directory, workspace, err) ||
        !check_place(places, home, workspace->path, err))
        return false;
    workspace->identity = identify(workspace->path, err);
    if (workspace->identity == NULL)
        return false;

    AUTO_FREE char *owner = follow_git_file(home, workspace);
    AUTO_FREE char *identity =
        strcmp(owner, workspace->path) == 0 ? xstrdup(workspace->identity) : identify(owner, err);
    if (identity == NULL)
        return false;
    workspace->scope = xasprintf("%s %s", identity, owner);
    return true;
}

bool workspace_find(const struct places *places, struct provenance *provenance,
                    const char *directory, struct workspace *workspace, struct error *err)
{
    *workspace = (struct workspace){.provenance = provenance};
    bool found = describe(places, directory, workspace, err);

    if (provenance != NULL && *provenance->failure.cause != '\0') {
        *err = provenance->failure;
        found = false;
    }
    if (!found)
        workspace_free(workspace);
    return found;
}

void workspace_free(struct workspace *workspace)
{
    free(workspace->path);
    free(workspace->identity);
    free(workspace->scope);
    free(workspace->git_directory);
    free(workspace->closed_git_directory);
    strings_free(&workspace->not_tops);
    strings_free(&workspace->warnings);
    *workspace = (struct workspace){0};
}
