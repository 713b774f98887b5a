#include "launcher/inspect/index.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/guard/placeholder_file.h"
#include "launcher/inspect/index_format.h"
#include "launcher/inspect/switches.h"
#include "profiles/git/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT_LIMIT 10000

/* The paths in a work tree that a run cannot write, relative to it. */
struct fixed_paths {
    struct strings paths;
    bool initials[UCHAR_MAX + 1]; /* rules most of a large index out at a glance */
};

/* The entries that matter: gitlinks, and files at fixed paths. */
struct selection {
    const struct fixed_paths *fixed;
    struct git_index_entry *entries; /* sorted by path, once read */
    struct strings paths;            /* what those point into */
    size_t count;
    bool overflowed;
};

struct comparison {
    const struct plan *plan;
    const struct git_repository *checkout;
    struct selection before;
    struct selection after;
    size_t hash_size;
};

static bool stat_index(const char *git_dir, struct stat *status)
{
    AUTO_FREE char *path = path_join(git_dir, "index");
    if (stat(path, status) == 0)
        return true;
    *status = (struct stat){0};
    return errno == ENOENT;
}

static bool read_index(const char *git_dir, struct buffer *content)
{
    AUTO_FREE char *path = path_join(git_dir, "index");
    struct stat status;
    if (!stat_index(git_dir, &status) || (uintmax_t)status.st_size > GIT_INDEX_BYTE_LIMIT)
        return false;
    return status.st_mode == 0 || git_read_file(path, GIT_INDEX_BYTE_LIMIT, content, NULL);
}

void index_hold(const char *git_dir, bool by_descriptor, struct held_index *held)
{
    *held = (struct held_index){.fd = -1, .reflog_mark = switches_mark(git_dir)};
    if (!stat_index(git_dir, &held->status) || !S_ISREG(held->status.st_mode))
        return;
    AUTO_FREE char *path = path_join(git_dir, "index");
    if (by_descriptor)
        held->fd = open_nofollow(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (held->fd < 0 && !read_index(git_dir, &held->content))
        buffer_free(&held->content);
}

bool index_is_unchanged(const char *git_dir, const struct held_index *held)
{
    struct stat now;
    return stat_index(git_dir, &now) && now.st_ino == held->status.st_ino &&
           now.st_size == held->status.st_size && stat_changed(&now) == stat_changed(&held->status);
}

void index_release(struct held_index *held)
{
    close_indirect(&held->fd);
    buffer_free(&held->content);
}

static void find_fixed_paths(const struct plan *plan, const char *work_tree,
                             struct fixed_paths *fixed)
{
    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        const char *relative = path_beneath(rule->path, work_tree);
        if ((rule->kind != RULE_PROTECT && rule->kind != RULE_DENY) || !relative || !relative[0] ||
            text_starts_with(relative, ".git/"))
            continue;
        strings_add(&fixed->paths, relative);
        fixed->initials[(unsigned char)relative[0]] = true;
    }
}

static bool is_fixed(const struct fixed_paths *fixed, const char *path)
{
    if (!fixed->initials[(unsigned char)path[0]])
        return false;
    for (size_t i = 0; i < fixed->paths.count; i++) {
        const char *prefix = fixed->paths.items[i];
        size_t length = strlen(prefix);
        if (strncmp(path, prefix, length) == 0 && (!path[length] || path[length] == '/'))
            return true;
    }
    return false;
}

static void select_entry(void *context, const struct git_index_entry *entry)
{
    struct selection *selection = context;
    if (!entry->is_gitlink && !is_fixed(selection->fixed, entry->path))
        return;
    if (selection->count == KEPT_LIMIT) {
        selection->overflowed = true;
        return;
    }
    struct git_index_entry *kept = APPEND(selection->entries, selection->count);
    *kept = *entry;
    strings_add(&selection->paths, entry->path);
    kept->path = selection->paths.items[selection->paths.count - 1];
}

static int compare_entries(const void *left, const void *right)
{
    const struct git_index_entry *one = left;
    const struct git_index_entry *other = right;
    int order = strcmp(one->path, other->path);
    return order ? order : one->is_gitlink - other->is_gitlink;
}

static bool select_from(const struct buffer *content, const char *git_dir, size_t hash_size,
                        struct selection *selection)
{
    const struct git_index_reader reader = {git_dir, hash_size, select_entry, selection};
    bool parsed = content->length == 0 || git_index_parse(&reader, content->data, content->length);
    if (selection->count > 1)
        qsort(selection->entries, selection->count, sizeof *selection->entries, compare_entries);
    return parsed && !selection->overflowed;
}

static const struct git_index_entry *find_entry(const struct selection *selection,
                                                const struct git_index_entry *like)
{
    if (selection->count == 0)
        return NULL;
    return bsearch(like, selection->entries, selection->count, sizeof *like, compare_entries);
}

static size_t hash_size_of(const struct plan *plan, const char *common_dir)
{
    AUTO_FREE char *path = path_join(common_dir, "config");
    AUTO(git_config_free) struct git_config config = {0};
    struct error unread = {0};
    const char *format = git_config_load(&config, plan->home, path, &unread)
                             ? git_config_value(&config, "extensions.objectformat")
                             : NULL;
    return format && strcmp(format, "sha256") == 0 ? GIT_SHA256_SIZE : GIT_SHA1_SIZE;
}

/* If the old index cannot be read, all that is in the new one counts as new. */
static void select_before(struct comparison *comparison, const char *git_dir,
                          const struct held_index *held, size_t hash_size)
{
    AUTO(buffer_free) struct buffer content = {0};
    struct stat now;
    if (held->fd >= 0) {
        /* Git never writes in place; what did could have made its own entries look old. */
        bool overwritten = fstat(held->fd, &now) != 0 || now.st_size != held->status.st_size ||
                           stat_modified(&now) != stat_modified(&held->status);
        if (overwritten || lseek(held->fd, 0, SEEK_SET) != 0 ||
            !read_all(held->fd, GIT_INDEX_BYTE_LIMIT, &content))
            return;
    }
    (void)select_from(held->fd >= 0 ? &content : &held->content, git_dir, hash_size,
                      &comparison->before);
}

/* Whether the plan keeps the run away from the config of the repository at `path`. */
static bool is_guarded(const struct plan *plan, const char *path)
{
    AUTO_FREE char *dot_git = path_join(path, ".git");
    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        if (rule->source == SOURCE_GIT && rule->type != PATH_MISSING &&
            path_within(rule->path, dot_git))
            return true;
    }
    return false;
}

static void check_gitlink(const struct comparison *comparison, const struct git_index_entry *entry,
                          const char *path, struct findings *findings)
{
    if (!find_entry(&comparison->before, entry)) {
        findings_add(findings, path,
                     "is a new repository in git's index: even `git status` obeys its config, so "
                     "check that before you run git here");
        return;
    }
    AUTO_FREE char *git_dir =
        is_guarded(comparison->plan, path) ? NULL : git_directory_named_by(path);
    if (git_dir && !git_directory_is_plain(comparison->plan->home, git_dir))
        findings_add(findings, path,
                     "is a repository in git's index whose hooks or config the run could write: "
                     "check them, and list it in .gitmodules to have them protected");
}

static char *git_command(const struct comparison *comparison, const char *verb, const char *path)
{
    const char *work_tree = comparison->checkout->work_tree;
    AUTO_FREE char *directory = text_shell_word(work_tree);
    AUTO_FREE char *file = text_shell_word(path);
    const char *literal = strpbrk(path, "*?[\\:") ? " --literal-pathspecs" : "";
    return xasprintf("git -C %s%s %s -- %s", directory, literal, verb, file);
}

/* When git fails to write a file it records the new object all the same, with no stat data. */
static void check_updated(const struct comparison *comparison, const struct git_index_entry *entry,
                          const char *path, struct findings *findings)
{
    const struct git_index_entry *old = find_entry(&comparison->before, entry);
    if (entry->is_sparse || entry->modified || entry->inode || entry->size ||
        (old && memcmp(old->object, entry->object, sizeof old->object) == 0))
        return;
    AUTO_FREE char *mend = git_command(comparison, "restore", entry->path);
    findings_add(findings, path,
                 "is protected, so git could not update it: check `git diff`, then run: %s", mend);
}

static void check_removed(const struct comparison *comparison, const struct git_index_entry *old,
                          const char *path, struct findings *findings)
{
    struct stat status;
    if (old->is_gitlink || find_entry(&comparison->after, old) || lstat(path, &status) != 0 ||
        (uint32_t)status.st_mtime != old->modified || (uint32_t)status.st_size != old->size)
        return;
    AUTO_FREE char *mend = git_command(comparison, "clean -f", old->path);
    findings_add(findings, path,
                 "is protected, so git could not remove it: if it is not wanted, run: %s", mend);
}

static void compare_selections(const struct comparison *comparison, struct findings *findings)
{
    const char *work_tree = comparison->checkout->work_tree;
    struct findings gitlinks = {0};
    struct findings stale = {0};
    for (size_t i = 0; i < comparison->after.count; i++) {
        const struct git_index_entry *entry = &comparison->after.entries[i];
        AUTO_FREE char *path = path_clean(work_tree, entry->path);
        if (entry->is_gitlink)
            check_gitlink(comparison, entry, path, &gitlinks);
        else if (plan_decide(comparison->plan, path).access != ACCESS_WRITE)
            check_updated(comparison, entry, path, &stale);
    }
    for (size_t i = 0; i < comparison->before.count; i++) {
        const struct git_index_entry *old = &comparison->before.entries[i];
        AUTO_FREE char *path = path_clean(work_tree, old->path);
        if (plan_decide(comparison->plan, path).access != ACCESS_WRITE)
            check_removed(comparison, old, path, &stale);
    }
    findings_merge(findings, &gitlinks, work_tree);
    findings_merge(findings, &stale, work_tree);
}

/* What git takes from the work tree after a switch is the old content, or a placeholder's. */
static bool took_stale_content(const struct comparison *comparison,
                               const struct switched_file *file, const char *path)
{
    if (file->changed_in.text[0])
        return strcmp(file->committed_as.text, file->before.text) == 0 ||
               placeholder_file_is_untouched(path);
    const struct git_index_entry *entry =
        find_entry(&comparison->after, &(struct git_index_entry){.path = file->path});
    struct object_name staged = {0};
    if (entry)
        (void)sodium_bin2hex(staged.text, sizeof staged.text, entry->object, comparison->hash_size);
    return strcmp(staged.text, file->before.text) == 0 ||
           (entry && entry->inode && placeholder_file_is_untouched(path));
}

static void check_switched(const struct comparison *comparison, const struct switched_file *file,
                           struct findings *findings)
{
    AUTO_FREE char *path = path_clean(comparison->checkout->work_tree, file->path);
    if (plan_decide(comparison->plan, path).access == ACCESS_WRITE ||
        !took_stale_content(comparison, file, path))
        return;
    AUTO_FREE char *verb =
        xasprintf("restore --source=%.12s --staged --worktree", file->source.text);
    AUTO_FREE char *mend = git_command(comparison, verb, file->path);
    if (file->changed_in.text[0])
        findings_add(findings, path,
                     "is protected, so git could not update it, and commit %.12s has the stale "
                     "version: check it with `git show`, then on that branch run: %s",
                     file->changed_in.text, mend);
    else
        findings_add(findings, path,
                     "is protected, so git could not update it, and the stale version is staged: "
                     "check `git diff --staged`, then run: %s",
                     mend);
}

static void check_switches(const struct comparison *comparison, const struct launch *launch,
                           off_t reflog_mark, struct findings *findings)
{
    const struct git_repository *checkout = comparison->checkout;
    AUTO(switched_files_free) struct switched_files files = {0};
    struct findings stale = {0};
    if (!switches_find(launch, checkout, reflog_mark, &comparison->after.fixed->paths, &files))
        findings_add(&stale, checkout->git_dir,
                     "has switched branches, and git did not say whether a protected file "
                     "differs: check `git status` and the new commits");
    for (size_t i = 0; i < files.count; i++)
        check_switched(comparison, &files.items[i], &stale);
    findings_merge(findings, &stale, checkout->work_tree);
}

void index_compare(const struct plan *plan, const struct launch *launch,
                   const struct git_repository *checkout, const char *held_git_dir,
                   const struct held_index *held, struct findings *findings)
{
    struct fixed_paths fixed = {0};
    find_fixed_paths(plan, checkout->work_tree, &fixed);
    size_t hash_size = hash_size_of(plan, checkout->common_dir);
    struct comparison comparison = {
        plan, checkout, {.fixed = &fixed}, {.fixed = &fixed}, hash_size};
    select_before(&comparison, held_git_dir, held, hash_size);

    AUTO(buffer_free) struct buffer content = {0};
    if (read_index(checkout->git_dir, &content) &&
        select_from(&content, checkout->git_dir, hash_size, &comparison.after)) {
        compare_selections(&comparison, findings);
        if (launch)
            check_switches(&comparison, launch, held->reflog_mark, findings);
    } else {
        AUTO_FREE char *path = path_join(checkout->git_dir, "index");
        findings_add(findings, path,
                     "is damaged or too large, so it was not checked for new repositories");
    }
    free(comparison.before.entries);
    free(comparison.after.entries);
    strings_free(&comparison.before.paths);
    strings_free(&comparison.after.paths);
    strings_free(&fixed.paths);
}
