#include "launcher/guard/placeholders.h"

#include "common/path.h"
#include "common/platform.h"
#include "launcher/guard/exclude.h"
#include "launcher/guard/ledger.h"
#include "launcher/guard/placeholder_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct placeholders {
    const struct plan *plan;
    const char *run;
    struct ledger ledger;
    pthread_t sweeper;
    bool is_sweeping;
};

struct missing {
    char *path;
    bool is_directory;
    bool is_parent;
};

/* What is to be made, sorted by path_compare(), and the ledger entries that announce it. */
struct work {
    struct missing *items;
    size_t count;
    struct buffer entries;
    bool may_warn; /* not once the terminal is the agent's */
};

static void work_free(struct work *work)
{
    for (size_t i = 0; i < work->count; i++)
        free(work->items[i].path);
    free(work->items);
    buffer_free(&work->entries);
}

struct placeholders *placeholders_open(const struct places *places, const struct plan *plan,
                                       const char *run, struct error *err)
{
    struct placeholders *placeholders = xcalloc(1, sizeof *placeholders);

    placeholders->plan = plan;
    placeholders->run = run;
    if (!ledger_open(places->state, run, &placeholders->ledger, err))
        placeholders_close(&placeholders);
    return placeholders;
}

int placeholders_descriptor(const struct placeholders *placeholders)
{
    return placeholders->ledger.own;
}

/* Only a hint of what to make: the making itself follows no link. */
static bool is_missing(const char *path)
{
    struct stat status;

    return lstat(path, &status) != 0 && errno == ENOENT;
}

/* Adds `path`, which is missing, after its missing parents; or nothing, if its region is gone. */
static bool add_missing(struct work *work, const struct guard *guard, const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    const char *last = work->count > 0 ? work->items[work->count - 1].path : NULL;

    if ((last == NULL || !path_within(last, parent)) && is_missing(parent) &&
        (strcmp(parent, guard->surroundings) == 0 || !add_missing(work, guard, parent)))
        return false;
    const bool is_parent = path != guard->path;
    const struct rule *rule = guard->region->rule;
    *APPEND(work->items, work->count) = (struct missing){
        xstrdup(path), is_parent || rule->names_directory || rule->type == PATH_DIRECTORY,
        is_parent};
    ledger_note(&work->entries, ENTRY_MADE, path);
    return true;
}

/* A parent is not listed: what the run puts in it must show. */
static bool hide_from_git(const struct placeholders *placeholders, const struct plan_root *root,
                          const struct work *work, struct error *err)
{
    AUTO(buffer_free) struct buffer patterns = {0};
    AUTO(buffer_free) struct buffer entry = {0};

    for (size_t i = path_search(work->items, work->count, sizeof *work->items, root->path);
         i < work->count && path_within(work->items[i].path, root->path); i++) {
        const struct missing *item = &work->items[i];
        if (!item->is_parent && !path_within(item->path, root->common_dir))
            exclude_add_pattern(&patterns, path_beneath(item->path, root->work_tree));
    }
    if (patterns.length == 0)
        return true;
    AUTO_FREE char *path = path_join(root->common_dir, "info/exclude");
    ledger_note(&entry, ENTRY_EXCLUDE_FILE, path);
    if (!ledger_write(&placeholders->ledger, &entry, err))
        return false;
    /* The boundary does not depend on it, and git inside has a list of its own. */
    if (!exclude_append(path, placeholders->run, &patterns) && work->may_warn)
        warning("cannot write %s (%s), so git outside will list the placeholders during this run",
                path, strerror(errno));
    return true;
}

/* Where wicket cannot make it, a run cannot either, unless it owns the directory. */
static bool nobody_could_make(int directory, int number)
{
    struct stat status;

    return number == EROFS || ((number == EACCES || number == EPERM) &&
                               fstat(directory, &status) == 0 && status.st_uid != geteuid());
}

static bool make_one(const struct missing *item, struct error *err)
{
    AUTO_FREE char *parent = path_parent(item->path);
    AUTO_CLOSE int directory = open_directory_nofollow(AT_FDCWD, parent);

    if (directory < 0 && errno == ENOENT)
        return true;
    if (directory >= 0 &&
        placeholder_file_create(directory, path_name(item->path), item->is_directory))
        return true;
    const int number = errno;
    if (directory >= 0 && (number == EEXIST || nobody_could_make(directory, number)))
        return true;
    errno = number;
    error_set_errno(err, "cannot make a placeholder to protect %s", item->path);
    return ADVISE(err, "%s has to be a directory that you can write to, with room for a file",
                  parent);
}

static bool carry_out(const struct placeholders *placeholders, const struct work *work,
                      struct error *err)
{
    const struct plan *plan = placeholders->plan;

    if (!ledger_write(&placeholders->ledger, &work->entries, err))
        return false;
    for (size_t i = 0; i < plan->root_count; i++) {
        if (plan->roots[i].work_tree != NULL &&
            !hide_from_git(placeholders, &plan->roots[i], work, err))
            return false;
    }
    for (size_t i = 0; i < work->count; i++) {
        if (!make_one(&work->items[i], err))
            return false;
    }
    return true;
}

bool placeholders_make(struct placeholders *placeholders, const struct guards *guards,
                       struct strings *files, struct error *err)
{
    AUTO(work_free) struct work work = {.may_warn = true};

    /* Another run may have swept since the plan was made, so each path is looked at again. */
    if (!ledger_lock(&placeholders->ledger, err))
        return false;
    for (size_t i = 0; i < guards->count; i++) {
        const struct guard *guard = &guards->items[i];
        ledger_note(&work.entries, ENTRY_RELIED_ON, guard->path);
        if (!guard->in_writable)
            continue;
        const bool stands_in = is_missing(guard->path) ? add_missing(&work, guard, guard->path)
                                                       : placeholder_file_is_untouched(guard->path);
        if (stands_in && !guard->region->rule->names_directory)
            strings_add(files, guard->path);
    }
    const bool made = carry_out(placeholders, &work, err);
    ledger_unlock(&placeholders->ledger);
    return made;
}

bool placeholders_restore(const struct placeholders *placeholders, const struct guard *guard,
                          struct error *err)
{
    AUTO(work_free) struct work work = {0};

    return !add_missing(&work, guard, guard->path) || carry_out(placeholders, &work, err);
}

static void *sweep(void *ledger)
{
    ledger_close(ledger);
    return NULL;
}

void placeholders_begin_close(struct placeholders *placeholders)
{
    if (placeholders != NULL)
        placeholders->is_sweeping =
            pthread_create(&placeholders->sweeper, NULL, sweep, &placeholders->ledger) == 0;
}

void placeholders_close(struct placeholders **placeholders)
{
    if (*placeholders != NULL && (*placeholders)->is_sweeping)
        (void)pthread_join((*placeholders)->sweeper, NULL);
    else if (*placeholders != NULL)
        ledger_close(&(*placeholders)->ledger);
    free_indirect(placeholders);
}
