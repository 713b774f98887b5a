#include "launcher/inspect/baseline.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "profiles/git/repository.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Beyond these, a file is judged by its change time. */
#define CONTENT_BYTES ((int64_t)1 << 20)
#define CONTENT_FILES 256
/* Files are stamped from a clock that lags by up to one tick, in milliseconds. */
#define TICK 10

static void add_directory(struct git_directories *directories, const char *path,
                          const char *common_dir)
{
    AUTO_FREE char *index = path_join(path, "index");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strings_free) struct strings names = {0};
    struct buffer shared = {0};

    /* A directory that cannot be listed in full never looks the same twice. */
    if (fd < 0 || !list_directory(fd, SNAPSHOT_ENTRY_LIMIT, &names) ||
        names.count == SNAPSHOT_ENTRY_LIMIT)
        fields_add_number(&shared, clock_now());
    for (size_t i = 0; i < names.count; i++) {
        if (!text_starts_with(names.items[i], "sharedindex."))
            continue;
        AUTO_FREE char *name = path_join(path, names.items[i]);
        AUTO(file_state_free) struct file_state file = file_state_take(name);
        file_state_save(&file, &shared);
    }
    *APPEND(directories->items, directories->count) = (struct git_directory){
        xstrdup(path), xstrdup(common_dir), file_state_take(index), shared, -1};
}

bool git_directories_list(const char *common_dir, struct git_directories *directories,
                          struct error *err)
{
    size_t budget = GIT_NESTED_LIMIT;

    add_directory(directories, common_dir, common_dir);
    for (size_t i = 0; i < directories->count; i++) {
        const char *path = directories->items[i].path;
        AUTO(strings_free) struct strings modules = {0};
        AUTO(strings_free) struct strings worktrees = {0};
        if (!git_list_modules(path, &budget, &modules, err) ||
            (strcmp(path, directories->items[i].common_dir) == 0 &&
             !git_list_worktrees(path, &budget, &worktrees, err)))
            return false;
        for (size_t j = 0; j < modules.count; j++)
            add_directory(directories, modules.items[j], modules.items[j]);
        for (size_t j = 0; j < worktrees.count; j++)
            add_directory(directories, worktrees.items[j], path);
    }
    return true;
}

void git_directories_free(struct git_directories *directories)
{
    for (size_t i = 0; i < directories->count; i++) {
        free(directories->items[i].path);
        free(directories->items[i].common_dir);
        file_state_free(&directories->items[i].index);
        buffer_free(&directories->items[i].shared_indexes);
        close_indirect(&directories->items[i].old_index);
    }
    free(directories->items);
}

bool has_dot_git(const char *directory)
{
    AUTO_FREE char *path = path_join(directory, ".git");
    struct stat status;

    return lstat(path, &status) == 0;
}

static bool is_first_with_repository(const struct plan *plan, size_t root)
{
    const char *common_dir = plan->roots[root].common_dir;

    for (size_t i = 0; common_dir != NULL && i < root; i++) {
        if (plan->roots[i].common_dir != NULL && strcmp(plan->roots[i].common_dir, common_dir) == 0)
            return false;
    }
    return common_dir != NULL;
}

/* Returns false unless a change to it would show in its stat data, as in git's racy check. */
static bool summarize(struct baseline *baseline, const struct file_state *file)
{
    file_state_save(file, &baseline->summary);
    return file->changed < baseline->started;
}

static bool take_root(const struct plan *plan, size_t index, struct baseline *baseline)
{
    struct root_state *root = APPEND(baseline->roots, baseline->root_count);
    bool is_certain = true;

    root->had_dot_git = has_dot_git(plan->roots[index].path);
    root->was_bare = git_looks_bare(plan->roots[index].path);
    fields_add_number(&baseline->summary, 2 * root->had_dot_git + root->was_bare);
    /* What cannot be listed now is reported at the end, as new or as unchecked. */
    if (is_first_with_repository(plan, index))
        is_certain = git_directories_list(plan->roots[index].common_dir, &root->directories,
                                          &(struct error){0});
    for (size_t i = 0; i < root->directories.count; i++) {
        const struct git_directory *directory = &root->directories.items[i];
        AUTO_FREE char *path = path_join(directory->path, "rebase-merge/git-rebase-todo");
        AUTO(file_state_free) struct file_state todo = file_state_take(path);
        is_certain &= summarize(baseline, &directory->index);
        is_certain &= summarize(baseline, &todo);
        fields_add(&baseline->summary, directory->shared_indexes.data,
                   directory->shared_indexes.length);
    }
    return is_certain;
}

static bool take_watch(const struct plan *plan, const char *path, enum snapshot_kind kind,
                       struct baseline *baseline)
{
    struct watched_path *watch = APPEND(baseline->watches, baseline->watch_count);

    *watch = (struct watched_path){xstrdup(path), kind, snapshot_take(plan, path, kind)};
    bool is_certain = !watch->before.overflowed;
    for (size_t i = 0; i < watch->before.count; i++)
        is_certain &= summarize(baseline, &watch->before.files[i]);
    return is_certain;
}

static void take_stat_data(const struct plan *plan, const struct strings *search,
                           struct baseline *baseline)
{
    bool is_certain = true;

    for (size_t i = 0; i < plan->root_count; i++)
        is_certain &= take_root(plan, i, baseline);
    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        if (rule->kind == RULE_WATCH)
            is_certain &=
                take_watch(plan, rule->path,
                           rule->type == PATH_LINK ? SNAPSHOT_LINK : SNAPSHOT_TREE, baseline);
    }
    for (size_t i = 0; i < search->count; i++) {
        if (leads_to_writable(plan, search->items[i]))
            is_certain &= take_watch(plan, search->items[i], SNAPSHOT_PROGRAMS, baseline);
    }
    if (!is_certain)
        buffer_free(&baseline->summary);
}

static void keep_contents(struct snapshot *snapshot, int64_t *bytes_left)
{
    for (size_t i = 0; i < snapshot->count && i < CONTENT_FILES; i++) {
        struct file_state *file = &snapshot->files[i];
        file->has_content = file->size <= *bytes_left && file_state_read(file, &file->content);
        *bytes_left -= (int64_t)file->content.length;
    }
}

void baseline_take(const struct plan *plan, const struct strings *search, struct baseline *baseline)
{
    int64_t bytes_left = CONTENT_BYTES;
    size_t held = 0;

    baseline->started = (clock_now() - TICK) * 1000000;
    strings_add_all(&baseline->search, search);
    take_stat_data(plan, search, baseline);
    for (size_t i = 0; i < baseline->watch_count; i++) {
        if (baseline->watches[i].kind != SNAPSHOT_PROGRAMS)
            keep_contents(&baseline->watches[i].before, &bytes_left);
    }
    for (size_t i = 0; i < baseline->root_count; i++) {
        const struct git_directories *all = &baseline->roots[i].directories;
        for (size_t j = 0; j < all->count && held++ < BASELINE_DESCRIPTOR_LIMIT; j++)
            all->items[j].old_index =
                open_nofollow(AT_FDCWD, all->items[j].index.path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    }
}

bool baseline_is_current(const struct plan *plan, const struct baseline *baseline)
{
    AUTO(baseline_free) struct baseline now = {.started = baseline->started};

    if (baseline->summary.length > 0)
        take_stat_data(plan, &baseline->search, &now);
    return now.summary.length > 0 && buffer_equal(&now.summary, &baseline->summary);
}

size_t baseline_descriptors(const struct baseline *baseline, int *slots[BASELINE_DESCRIPTOR_LIMIT])
{
    size_t count = 0;

    for (size_t i = 0; i < baseline->root_count; i++) {
        const struct git_directories *all = &baseline->roots[i].directories;
        for (size_t j = 0; j < all->count && count < BASELINE_DESCRIPTOR_LIMIT; j++)
            slots[count++] = &all->items[j].old_index;
    }
    return count;
}

void baseline_save(const struct baseline *baseline, struct buffer *out)
{
    fields_add_number(out, baseline->started);
    fields_add_strings(out, &baseline->search);
    fields_add(out, baseline->summary.data, baseline->summary.length);
    fields_add_number(out, (int64_t)baseline->watch_count);
    for (size_t i = 0; i < baseline->watch_count; i++) {
        const struct watched_path *watch = &baseline->watches[i];
        fields_add_text(out, watch->path);
        fields_add_number(out, watch->kind);
        fields_add_number(out, watch->before.overflowed);
        fields_add_number(out, (int64_t)watch->before.count);
        for (size_t j = 0; j < watch->before.count; j++)
            file_state_save(&watch->before.files[j], out);
    }
    fields_add_number(out, (int64_t)baseline->root_count);
    for (size_t i = 0; i < baseline->root_count; i++) {
        const struct root_state *root = &baseline->roots[i];
        fields_add_number(out, root->had_dot_git);
        fields_add_number(out, root->was_bare);
        fields_add_number(out, (int64_t)root->directories.count);
        for (size_t j = 0; j < root->directories.count; j++) {
            const struct git_directory *item = &root->directories.items[j];
            fields_add_text(out, item->path);
            fields_add_text(out, item->common_dir);
            file_state_save(&item->index, out);
            fields_add(out, item->shared_indexes.data, item->shared_indexes.length);
        }
    }
}

bool baseline_load(struct fields *in, struct baseline *baseline)
{
    baseline->started = fields_take_number(in);
    fields_take_strings(in, &baseline->search);
    fields_take_buffer(in, &baseline->summary);
    for (size_t watches = fields_take_count(in); watches > 0; watches--) {
        struct watched_path *watch = APPEND(baseline->watches, baseline->watch_count);
        watch->path = fields_take_text(in);
        watch->kind = (enum snapshot_kind)fields_take_number(in);
        watch->before.overflowed = fields_take_number(in) != 0;
        for (size_t files = fields_take_count(in); files > 0; files--)
            file_state_load(in, APPEND(watch->before.files, watch->before.count));
    }
    for (size_t roots = fields_take_count(in); roots > 0; roots--) {
        struct root_state *root = APPEND(baseline->roots, baseline->root_count);
        root->had_dot_git = fields_take_number(in) != 0;
        root->was_bare = fields_take_number(in) != 0;
        for (size_t left = fields_take_count(in); left > 0; left--) {
            struct git_directory *item = APPEND(root->directories.items, root->directories.count);
            item->path = fields_take_text(in);
            item->common_dir = fields_take_text(in);
            item->old_index = -1;
            file_state_load(in, &item->index);
            fields_take_buffer(in, &item->shared_indexes);
        }
    }
    return !in->bad;
}

void baseline_free(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->watch_count; i++) {
        free(baseline->watches[i].path);
        snapshot_free(&baseline->watches[i].before);
    }
    for (size_t i = 0; i < baseline->root_count; i++)
        git_directories_free(&baseline->roots[i].directories);
    free(baseline->watches);
    free(baseline->roots);
    strings_free(&baseline->search);
    buffer_free(&baseline->summary);
    *baseline = (struct baseline){0};
}
