#include "launcher/inspect/git.h"

#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/inspect/index.h"
#include "profiles/git/programs.h"
#include "profiles/git/repository.h"

#include <string.h>

#define TODO_LIMIT ((size_t)4 << 20)

static const struct git_directory *directories_find(const struct git_directories *directories,
                                                    const char *path)
{
    for (size_t i = 0; i < directories->count; i++)
        if (strcmp(directories->items[i].path, path) == 0)
            return &directories->items[i];
    return NULL;
}

static bool is_linked(const struct git_directory *directory)
{
    return strcmp(directory->path, directory->common_dir) != 0;
}

/* NULL for a bare repository. */
static char *work_tree_of(const struct plan *plan, const struct git_directory *directory)
{
    for (size_t i = 0; i < plan->root_count; i++)
        if (plan->roots[i].work_tree != NULL &&
            strcmp(plan->roots[i].git_dir, directory->path) == 0)
            return xstrdup(plan->roots[i].work_tree);
    if (is_linked(directory)) {
        AUTO_FREE char *dot_git = git_pointer_read(directory->path, "gitdir");
        return dot_git != NULL ? path_parent(dot_git) : NULL;
    }
    if (strcmp(path_name(directory->path), ".git") == 0)
        return path_parent(directory->path);

    /* A .git that is not believed still works once its directory is in a write slot. */
    AUTO_FREE char *named = git_directory_named_by(plan->workspace);
    if (named != NULL && strcmp(named, directory->path) == 0)
        return xstrdup(plan->workspace);

    static const char *const files[] = {"config", "config.worktree"};
    AUTO(git_config_free) struct git_config config = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *path = path_join(directory->path, files[i]);
        struct error unread = {0};
        if (!git_config_load(&config, plan->home, path, &unread))
            break;
    }
    const char *value = git_config_value(&config, "core.worktree");
    return value != NULL ? git_path_from(directory->path, value) : NULL;
}

static void check_index(const struct plan *plan, const struct git_directory *directory,
                        const struct git_directory *origin, struct findings *findings)
{
    AUTO_FREE char *work_tree = work_tree_of(plan, directory);

    if (work_tree != NULL)
        index_compare(plan, work_tree, directory, origin, findings);
}

static bool has_exec_line(const char *todo)
{
    for (const char *line = todo; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\r\n");
        if (text_starts_with(line, "exec") || text_starts_with(line, "x"))
            return true;
    }
    return false;
}

static void check_rebase(const char *git_dir, int64_t started, struct findings *findings)
{
    AUTO_FREE char *path = path_join(git_dir, "rebase-merge/git-rebase-todo");
    AUTO(buffer_free) struct buffer todo = {0};
    struct stat status;
    if (stat(path, &status) != 0 || stat_changed(&status) < started)
        return;
    if (!git_read_file(path, TODO_LIMIT, &todo, NULL) || strlen(buffer_text(&todo)) < todo.length ||
        has_exec_line(buffer_text(&todo)))
        findings_add(findings, path, "has commands that `git rebase --continue` would run");
}

/* A worktree as `git worktree add` leaves it takes its config and hooks from what is protected. */
static void check_new_worktree(const struct plan *plan, const struct plan_root *root,
                               const struct git_directory *directory, struct findings *findings)
{
    AUTO_FREE char *config = path_join(directory->path, "config.worktree");
    AUTO_FREE char *claimed = git_pointer_read(directory->path, "commondir");
    AUTO_FREE char *work_tree = work_tree_of(plan, directory);
    AUTO_FREE char *named = work_tree != NULL ? git_directory_named_by(work_tree) : NULL;
    if (!git_config_is_plain(plan->home, config))
        findings_add(findings, config, "is new, and git obeys it in that worktree");
    if (claimed == NULL || strcmp(claimed, directory->common_dir) != 0)
        findings_add(findings, directory->path,
                     "is a new worktree that takes its hooks and config from elsewhere");
    else if (named != NULL && strcmp(named, directory->path) != 0)
        findings_add(findings, work_tree, "is a new worktree whose .git leads elsewhere");
    else if (work_tree != NULL && root != plan->roots && !path_within(work_tree, root->path))
        findings_add(findings, work_tree,
                     "is a new worktree of %s: a run started there shares that repository and "
                     "its grants",
                     root->path);
}

static bool index_is_unchanged(const struct git_directory *before,
                               const struct git_directory *after, int64_t started)
{
    return file_state_equal(&before->index, &after->index) && before->index.changed < started &&
           buffer_equal(&before->shared_indexes, &after->shared_indexes);
}

static void check_directories(const struct plan *plan, const struct plan_root *root,
                              const struct git_directories *before, int64_t started,
                              struct findings *findings)
{
    AUTO(git_directories_free) struct git_directories after = {0};
    struct findings made = {0};
    struct error err = {0};
    if (!git_directories_list(root->common_dir, &after, &err))
        findings_add(findings, root->common_dir, "was not checked in full: %s", err.cause);
    const struct git_directory *own = directories_find(before, root->git_dir);
    for (size_t i = 0; i < after.count; i++) {
        const struct git_directory *directory = &after.items[i];
        const struct git_directory *old = directories_find(before, directory->path);
        check_rebase(directory->path, started, &made);
        if (old != NULL && !index_is_unchanged(old, directory, started)) {
            check_index(plan, directory, old, findings);
        } else if (old == NULL && is_linked(directory)) {
            const struct git_directory *common = directories_find(before, directory->common_dir);
            check_new_worktree(plan, root, directory, &made);
            if (common != NULL)
                check_index(plan, directory, common == before->items && own != NULL ? own : common,
                            &made);
        } else if (old == NULL) {
            findings_add(&made, directory->path,
                         "is a new submodule's git directory: check its config and hooks before "
                         "you run git here");
        }
    }
    findings_merge(findings, &made, root->common_dir);
}

void repositories_compare(const struct plan *plan, const struct baseline *baseline,
                          struct findings *findings)
{
    for (size_t i = 0; i < plan->root_count; i++) {
        const struct plan_root *root = &plan->roots[i];
        const struct root_state *state = &baseline->roots[i];
        if (!state->had_dot_git && has_dot_git(root->path)) {
            AUTO_FREE char *path = path_join(root->path, ".git");
            findings_add(findings, path,
                         "is new: check its config and hooks before you run git there");
        }
        if (!state->was_bare && git_looks_bare(root->path)) {
            AUTO_FREE char *path = path_join(root->path, "HEAD");
            findings_add(findings, path,
                         "makes its directory a bare repository: check the config and hooks "
                         "beside it before you run git there");
        }
        if (state->directories.count > 0)
            check_directories(plan, root, &state->directories, baseline->started, findings);
    }
}
