#include "launcher/inspect/git.h"

#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/inspect/index.h"
#include "profiles/git/programs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELD_DESCRIPTORS 128
#define TODO_LIMIT ((size_t)4 << 20)

struct git_directory {
    char *path;
    char *common_dir; /* differs for a linked worktree */
    struct held_index index;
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

struct repositories {
    const struct plan *plan;
    struct root_state *roots; /* one for each of the plan's */
};

static void directories_add(struct git_directories *directories, const char *path,
                            const char *common_dir)
{
    *APPEND(directories->items, directories->count) =
        (struct git_directory){xstrdup(path), xstrdup(common_dir), {.fd = -1}};
}

static void directories_free(struct git_directories *directories)
{
    for (size_t i = 0; i < directories->count; i++) {
        free(directories->items[i].path);
        free(directories->items[i].common_dir);
        index_release(&directories->items[i].index);
    }
    free(directories->items);
}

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

/* The common directory, and those of all its worktrees and submodules. */
static bool directories_list(const char *common_dir, struct git_directories *directories,
                             struct error *err)
{
    size_t budget = GIT_NESTED_LIMIT;
    directories_add(directories, common_dir, common_dir);
    for (size_t i = 0; i < directories->count; i++) {
        const char *path = directories->items[i].path;
        AUTO(strings_free) struct strings modules = {0};
        AUTO(strings_free) struct strings worktrees = {0};
        if (!git_list_modules(path, &budget, &modules, err) ||
            (!is_linked(&directories->items[i]) &&
             !git_list_worktrees(path, &budget, &worktrees, err)))
            return false;
        for (size_t j = 0; j < modules.count; j++)
            directories_add(directories, modules.items[j], modules.items[j]);
        for (size_t j = 0; j < worktrees.count; j++)
            directories_add(directories, worktrees.items[j], path);
    }
    return true;
}

static bool has_dot_git(const char *directory)
{
    AUTO_FREE char *path = path_join(directory, ".git");
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool is_first_with_repository(const struct plan *plan, size_t root)
{
    const char *common_dir = plan->roots[root].common_dir;
    for (size_t i = 0; common_dir && i < root; i++)
        if (plan->roots[i].common_dir && strcmp(plan->roots[i].common_dir, common_dir) == 0)
            return false;
    return common_dir != NULL;
}

struct repositories *repositories_begin(const struct plan *plan)
{
    struct repositories *repositories = xcalloc(1, sizeof *repositories);
    repositories->plan = plan;
    repositories->roots = xcalloc(plan->root_count + 1, sizeof *repositories->roots);
    size_t held = 0;
    for (size_t i = 0; i < plan->root_count; i++) {
        struct root_state *state = &repositories->roots[i];
        state->had_dot_git = has_dot_git(plan->roots[i].path);
        state->was_bare = git_looks_bare(plan->roots[i].path);
        if (!is_first_with_repository(plan, i))
            continue;
        /* What cannot be listed now is reported at the end, as new or as unchecked. */
        struct error unlisted = {0};
        (void)directories_list(plan->roots[i].common_dir, &state->directories, &unlisted);
        for (size_t j = 0; j < state->directories.count; j++) {
            struct git_directory *directory = &state->directories.items[j];
            index_hold(directory->path, held++ < HELD_DESCRIPTORS, &directory->index);
        }
    }
    return repositories;
}

/* NULL for a bare repository. */
static char *work_tree_of(const struct plan *plan, const struct git_directory *directory)
{
    for (size_t i = 0; i < plan->root_count; i++)
        if (plan->roots[i].work_tree && strcmp(plan->roots[i].git_dir, directory->path) == 0)
            return xstrdup(plan->roots[i].work_tree);
    if (is_linked(directory)) {
        AUTO_FREE char *dot_git = git_pointer_read(directory->path, "gitdir");
        return dot_git ? path_parent(dot_git) : NULL;
    }
    if (strcmp(path_name(directory->path), ".git") == 0)
        return path_parent(directory->path);

    /* A .git that is not believed still works once its directory is in a write slot. */
    AUTO_FREE char *named = git_directory_named_by(plan->workspace);
    if (named && strcmp(named, directory->path) == 0)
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
    return value ? git_path_from(directory->path, value) : NULL;
}

static void check_index(const struct plan *plan, const struct launch *launch,
                        const struct git_directory *directory, const struct git_directory *origin,
                        struct findings *findings)
{
    AUTO_FREE char *work_tree = work_tree_of(plan, directory);
    const struct git_repository checkout = {work_tree, directory->path, directory->common_dir};
    if (work_tree)
        index_compare(plan, launch, &checkout, origin->path, &origin->index, findings);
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

/* Only a linked worktree has this file of right, and beside a reftable it cannot be protected. */
static void disarm_commondir(const struct plan *plan, const char *git_dir, int64_t started,
                             struct findings *findings)
{
    AUTO_FREE char *path = path_join(git_dir, "commondir");
    AUTO_FREE char *config_path = path_join(git_dir, "config");
    AUTO(git_config_free) struct git_config config = {0};
    struct error unread = {0};
    struct stat status;
    if (plan_decide(plan, path).access != ACCESS_WRITE || lstat(path, &status) != 0 ||
        !git_config_load(&config, plan->home, config_path, &unread) || !git_uses_reftable(&config))
        return;
    AUTO_CLOSE int directory = open_directory_nofollow(AT_FDCWD, git_dir);
    AUTO_FREE char *aside = xasprintf("commondir.%" PRId64, started);
    const bool moved = directory >= 0 && renameat(directory, "commondir", directory, aside) == 0;
    findings_add(findings, path, "led git to another config and other hooks: %s%s",
                 moved ? "it was renamed to " : "remove it before you run git here",
                 moved ? aside : "");
}

/* A worktree as `git worktree add` leaves it takes its config and hooks from what is protected. */
static void check_new_worktree(const struct plan *plan, const struct plan_root *root,
                               const struct git_directory *directory, struct findings *findings)
{
    AUTO_FREE char *config = path_join(directory->path, "config.worktree");
    AUTO_FREE char *claimed = git_pointer_read(directory->path, "commondir");
    AUTO_FREE char *work_tree = work_tree_of(plan, directory);
    AUTO_FREE char *named = work_tree ? git_directory_named_by(work_tree) : NULL;
    if (!git_config_is_plain(plan->home, config))
        findings_add(findings, config, "is new, and git obeys it in that worktree");
    if (!claimed || strcmp(claimed, directory->common_dir) != 0)
        findings_add(findings, directory->path,
                     "is a new worktree that takes its hooks and config from elsewhere");
    else if (named && strcmp(named, directory->path) != 0)
        findings_add(findings, work_tree, "is a new worktree whose .git leads elsewhere");
    else if (work_tree && root != plan->roots && !path_within(work_tree, root->path))
        findings_add(findings, work_tree,
                     "is a new worktree of %s: a run started there shares that repository and "
                     "its grants",
                     root->path);
}

static void check_directories(const struct plan *plan, const struct launch *launch,
                              const struct plan_root *root, const struct git_directories *before,
                              int64_t started, struct findings *findings)
{
    AUTO(directories_free) struct git_directories after = {0};
    struct findings made = {0};
    struct error err = {0};
    if (!directories_list(root->common_dir, &after, &err))
        findings_add(findings, root->common_dir, "was not checked in full: %s", err.cause);
    const struct git_directory *own = directories_find(before, root->git_dir);
    for (size_t i = 0; i < after.count; i++) {
        const struct git_directory *directory = &after.items[i];
        const struct git_directory *old = directories_find(before, directory->path);
        check_rebase(directory->path, started, &made);
        if (old && !is_linked(old))
            disarm_commondir(plan, old->path, started, findings);
        if (old && !index_is_unchanged(old->path, &old->index)) {
            check_index(plan, launch, old, old, findings);
        } else if (!old && is_linked(directory)) {
            const struct git_directory *common = directories_find(before, directory->common_dir);
            check_new_worktree(plan, root, directory, &made);
            if (common)
                check_index(plan, NULL, directory, common == before->items && own ? own : common,
                            &made);
        } else if (!old) {
            findings_add(&made, directory->path,
                         "is a new submodule's git directory: check its config and hooks before "
                         "you run git here");
        }
    }
    findings_merge(findings, &made, root->common_dir);
}

void repositories_compare(const struct repositories *repositories, const struct launch *launch,
                          int64_t started, struct findings *findings)
{
    const struct plan *plan = repositories->plan;
    for (size_t i = 0; i < plan->root_count; i++) {
        const struct plan_root *root = &plan->roots[i];
        const struct root_state *state = &repositories->roots[i];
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
            check_directories(plan, launch, root, &state->directories, started, findings);
    }
}

void repositories_free(struct repositories *repositories)
{
    for (size_t i = 0; i < repositories->plan->root_count; i++)
        directories_free(&repositories->roots[i].directories);
    free(repositories->roots);
    free(repositories);
}
