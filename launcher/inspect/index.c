#include "launcher/inspect/index.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/inspect/index_format.h"
#include "profiles/git/programs.h"
#include "profiles/git/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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
    const char *work_tree;
    struct selection before;
    struct selection after;
    bool knows_before;
};

static void find_fixed_paths(const struct plan *plan, const char *work_tree,
                             struct fixed_paths *fixed)
{
    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        const char *relative = path_beneath(rule->path, work_tree);
        if ((rule->kind != RULE_PROTECT && rule->kind != RULE_DENY) || relative == NULL ||
            !relative[0] || text_starts_with(relative, ".git/"))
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

/* Takes `fd`. */
static bool select_from(int fd, const char *git_dir, size_t hash_size, struct selection *selection)
{
    const struct git_index_reader reader = {git_dir, hash_size, select_entry, selection};
    AUTO(stream_close) FILE *stream = git_index_open(fd);
    const bool parsed = stream != NULL && git_index_parse(&reader, stream);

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
    /* An include that cannot be read from here ends it early, after git's own settings. */
    const bool whole = git_config_load(&config, plan->home, path, &(struct error){0});
    const char *format = git_config_value(&config, "extensions.objectformat");

    (void)whole;
    return format != NULL && strcmp(format, "sha256") == 0 ? GIT_SHA256_SIZE : GIT_SHA1_SIZE;
}

/* False if the old index was not kept, or it or its shared part may have been written in place. */
static bool select_before(const struct git_directory *before, const struct git_directory *after,
                          size_t hash_size, struct selection *selection)
{
    struct stat now;

    if (before->shared_indexes.length > 0 &&
        !buffer_equal(&before->shared_indexes, &after->shared_indexes))
        return false;
    return before->index.mode == 0 ||
           (fstat(before->old_index, &now) == 0 && now.st_size == before->index.size &&
            stat_modified(&now) == before->index.modified &&
            select_from(fcntl(before->old_index, F_DUPFD_CLOEXEC, 0), before->path, hash_size,
                        selection));
}

/* Whether git's rules in the plan name the .git at `path`, or with `present`, what was in it. */
static bool has_git_rule(const struct plan *plan, const char *path, bool present)
{
    AUTO_FREE char *dot_git = path_join(path, ".git");

    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        if (rule->source == SOURCE_GIT && (!present || rule->type != PATH_MISSING) &&
            path_within(rule->path, dot_git))
            return true;
    }
    return false;
}

static void check_gitlink(const struct comparison *comparison, const struct git_index_entry *entry,
                          const char *path, struct findings *findings)
{
    if (comparison->knows_before ? find_entry(&comparison->before, entry) == NULL
                                 : !has_git_rule(comparison->plan, path, false)) {
        findings_add(findings, path,
                     "%s a new repository in git's index: even `git status` obeys its config, so "
                     "check that before you run git here",
                     comparison->knows_before ? "is" : "may be");
        return;
    }
    AUTO_FREE char *git_dir =
        has_git_rule(comparison->plan, path, true) ? NULL : git_directory_named_by(path);
    if (git_dir != NULL && !git_directory_is_plain(comparison->plan->home, git_dir))
        findings_add(findings, path,
                     "is a repository in git's index whose hooks or config the run could write: "
                     "check them, and list it in .gitmodules to have them protected");
}

static char *git_command(const struct comparison *comparison, const char *verb, const char *path)
{
    const char *work_tree = comparison->work_tree;
    AUTO_FREE char *directory = text_shell_word(work_tree);
    AUTO_FREE char *file = text_shell_word(path);
    const char *literal = strpbrk(path, "*?[\\:") != NULL ? " --literal-pathspecs" : "";
    return xasprintf("git -C %s%s %s -- %s", directory, literal, verb, file);
}

/* When git fails to write a file it records the new object all the same, with no stat data. */
static void check_updated(const struct comparison *comparison, const struct git_index_entry *entry,
                          const char *path, struct findings *findings)
{
    const struct git_index_entry *old = find_entry(&comparison->before, entry);
    if (entry->is_sparse || entry->modified || entry->inode || entry->size ||
        (old != NULL && memcmp(old->object, entry->object, sizeof old->object) == 0))
        return;
    AUTO_FREE char *mend = git_command(comparison, "restore", entry->path);
    findings_add(findings, path,
                 "is protected, so git could not update it: check `git diff`, then run: %s", mend);
}

static void check_removed(const struct comparison *comparison, const struct git_index_entry *old,
                          const char *path, struct findings *findings)
{
    struct stat status;
    if (old->is_gitlink || find_entry(&comparison->after, old) != NULL ||
        lstat(path, &status) != 0 || (uint32_t)status.st_mtime != old->modified ||
        (uint32_t)status.st_size != old->size)
        return;
    AUTO_FREE char *mend = git_command(comparison, "clean -f", old->path);
    findings_add(findings, path,
                 "is protected, so git could not remove it: if it is not wanted, run: %s", mend);
}

static void compare_selections(const struct comparison *comparison, struct findings *findings)
{
    const char *work_tree = comparison->work_tree;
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

void index_compare(const struct plan *plan, const char *work_tree,
                   const struct git_directory *directory, const struct git_directory *before,
                   struct findings *findings)
{
    const size_t hash_size = hash_size_of(plan, directory->common_dir);
    const char *path = directory->index.path;
    struct fixed_paths fixed = {0};
    struct comparison comparison = {plan, work_tree, {.fixed = &fixed}, {.fixed = &fixed}, false};

    find_fixed_paths(plan, work_tree, &fixed);
    comparison.knows_before = select_before(before, directory, hash_size, &comparison.before);
    AUTO_FREE char *real = realpath(path, NULL);
    if (real == NULL ? errno == ENOENT
                     : select_from(open_nofollow(AT_FDCWD, real, O_RDONLY | O_NONBLOCK | O_NOCTTY),
                                   directory->path, hash_size, &comparison.after))
        compare_selections(&comparison, findings);
    else
        findings_add(findings, path,
                     "is damaged or too large, so it was not checked for new repositories");
    free(comparison.before.entries);
    free(comparison.after.entries);
    strings_free(&comparison.before.paths);
    strings_free(&comparison.after.paths);
    strings_free(&fixed.paths);
}
