#include "launcher/trace/findings.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "launcher/trace/noise.h"
#include "launcher/trace/observe.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* This many paths in one directory become that directory. */
enum { GROUP_SIZE = 3 };
#define TIME_LIMIT (2 * SECOND)

const struct rule *refusing_rule(const struct plan *plan, const char *path, enum access wanted)
{
    const struct verdict verdict = plan_decide(plan, path);
    const struct rule *rule = wanted == ACCESS_WRITE ? verdict.write_rule : verdict.read_rule;

    return rule != NULL && !rule_allows(rule->kind) ? rule : NULL;
}

/* A directory that everything shares, or that holds the workspace or something that is denied. */
static bool is_broad(const struct plan *plan, const char *path)
{
    static const char *const shared[] = {"/tmp", "/var/tmp", "/private/tmp"};

    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        if (path_within(shared[i], path))
            return true;
    }
    for (size_t i = 0; i < plan->rule_count; i++) {
        if (plan->rules[i].kind == RULE_DENY && path_within(plan->rules[i].path, path) &&
            strcmp(plan->rules[i].path, path) != 0)
            return true;
    }
    return path_within(plan->workspace, path);
}

static enum objection objection_to(const struct plan *plan, const char *path, enum access wanted)
{
    if (plan_reserves(plan, path))
        return OBJECTION_RESERVED;
    if (refusing_rule(plan, path, wanted) != NULL)
        return OBJECTION_RULE;
    if (is_broad(plan, path))
        return OBJECTION_BROAD;
    return text_is_utf8(path) ? OBJECTION_NONE : OBJECTION_NAME;
}

static bool has_allowed_program(const struct launch *launch, const char *list, const char *name)
{
    AUTO(strings_free) struct strings found = {0};

    program_candidates(name, list, launch->directory, &found);
    for (size_t i = 0; i < found.count; i++) {
        AUTO_FREE char *real = realpath(found.items[i], NULL);
        if (real != NULL && plan_decide(launch->plan, real).access >= ACCESS_READ)
            return true;
    }
    return false;
}

/* A step of a search of PATH, unless that was a search for something that is nowhere else. */
static bool is_path_search(const struct launch *launch, const char *path)
{
    const char *list = environment_get(&launch->environment, "PATH");
    AUTO_FREE char *parent = path_parent(path);
    AUTO(strings_free) struct strings entries = {0};
    bool is_in_list = false;

    search_path_split(list, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        AUTO_FREE char *directory = path_clean(launch->directory, entries.items[i]);
        if (strcmp(directory, path) == 0)
            return true;
        is_in_list |= strcmp(directory, parent) == 0;
    }
    return is_in_list && has_allowed_program(launch, list, path_name(path));
}

/* The real path that the call would have needed a slot for, or NULL if that is not there. */
static char *find_needed_path(const struct launch *launch, const char *path, enum use use)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real = use_changes_parent(use) ? NULL : realpath(path, NULL);
    struct stat status;

    /* With a root of its own, the run could not tell that it was there. */
    if (real != NULL)
        return use != USE_MAKE || launch->backend->mounts_root ? take_pointer(&real) : NULL;
    if (!use_makes(use) && (use != USE_REMOVE || lstat(path, &status) != 0))
        return NULL;
    AUTO_FREE char *directory = realpath(parent, NULL);
    if (directory == NULL || stat(directory, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    AUTO_FREE char *entry = path_join(directory, path_name(path));
    return take_pointer(refusing_rule(launch->plan, entry, ACCESS_WRITE) != NULL ? &entry
                                                                                 : &directory);
}

/* Whether the run has since made what it missed in its private home. */
static bool exists_in_private_home(const char *tried, enum use use)
{
    AUTO_FREE char *needed = use_makes(use) ? path_parent(tried) : xstrdup(tried);
    struct stat status;

    return lstat(needed, &status) == 0;
}

static bool is_allowed(const struct plan *plan, const char *path, enum access wanted)
{
    return plan_decide(plan, path).access >= wanted || strings_contain(&plan->sockets, path);
}

static void examine(const struct launch *launch, const struct attempt_row *row,
                    struct refused_paths *found)
{
    const struct plan *plan = launch->plan;
    const char *tried = launch->attempts->text + row->text;
    const enum access wanted = use_needs(row->use);
    AUTO_FREE char *meant = trace_meant_path(plan, tried);
    struct stat status;

    if (row->count == 0 || (strcmp(meant, tried) != 0 && exists_in_private_home(tried, row->use)))
        return;
    AUTO_FREE char *path = find_needed_path(launch, meant, row->use);
    if (path == NULL || is_allowed(plan, path, wanted) || is_noise(plan, path, wanted) ||
        (wanted == ACCESS_READ && is_path_search(launch, meant)))
        return;
    struct refused_path *item = APPEND(found->items, found->count);
    *item = (struct refused_path){
        .access = wanted,
        .is_socket = lstat(path, &status) == 0 && S_ISSOCK(status.st_mode),
        .objection = objection_to(plan, path, wanted),
        .only_looked_at = row->use == USE_LOOK,
        .count = row->count,
        .paths = 1,
    };
    item->path = take_pointer(&path);
}

static int by_path(const void *left, const void *right)
{
    const struct refused_path *first = left;
    const struct refused_path *second = right;
    const int order = path_compare(first->path, second->path);

    return order != 0 ? order : (int)second->access - (int)first->access;
}

static size_t parent_length(const struct refused_path *item)
{
    return (size_t)(path_name(item->path) - item->path);
}

/* Equal for paths that may be grouped. */
static int by_group(const void *left, const void *right)
{
    const struct refused_path *first = left;
    const struct refused_path *second = right;

    if (first->access != second->access)
        return (int)first->access - (int)second->access;
    if (first->is_socket != second->is_socket)
        return first->is_socket ? 1 : -1;
    if (first->objection != second->objection)
        return (int)first->objection - (int)second->objection;
    if (parent_length(first) != parent_length(second))
        return parent_length(first) < parent_length(second) ? -1 : 1;
    return strncmp(first->path, second->path, parent_length(first));
}

static int most_tried_first(const void *left, const void *right)
{
    const struct refused_path *first = left;
    const struct refused_path *second = right;

    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return by_path(left, right);
}

/* Drops the items whose path is gone, and sorts the rest. */
static void compact_and_sort(struct refused_paths *found,
                             int (*compare)(const void *, const void *))
{
    size_t kept = 0;

    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].path != NULL)
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
    if (kept > 0)
        qsort(found->items, kept, sizeof *found->items, compare);
}

static void merge_into(struct refused_path *whole, struct refused_path *part)
{
    if (strcmp(whole->path, part->path) != 0)
        whole->paths += part->paths;
    else if (part->paths > whole->paths)
        whole->paths = part->paths;
    whole->count += part->count;
    whole->only_looked_at &= part->only_looked_at;
    free_indirect(&part->path);
}

/* What a slot for one path would allow needs no line of its own. */
static void merge_covered(struct refused_paths *found)
{
    compact_and_sort(found, by_path);
    for (size_t i = 0; i < found->count; i++) {
        struct refused_path *outer = &found->items[i];
        for (size_t j = i + 1; outer->path != NULL && j < found->count; j++) {
            struct refused_path *inner = &found->items[j];
            if (inner->path == NULL)
                continue;
            if (!path_within(inner->path, outer->path))
                break;
            const bool is_same = strcmp(inner->path, outer->path) == 0;
            /* It was only on the way there. */
            if (!is_same && outer->only_looked_at)
                free_indirect(&outer->path);
            else if (is_same ||
                     (inner->access <= outer->access && !inner->is_socket &&
                      inner->objection == outer->objection && outer->objection != OBJECTION_BROAD))
                merge_into(outer, inner);
        }
    }
}

static void group_siblings(const struct plan *plan, struct refused_paths *found)
{
    compact_and_sort(found, by_group);
    for (size_t start = 0, end = 0; start < found->count; start = end) {
        struct refused_path *first = &found->items[start];
        while (end < found->count && by_group(first, &found->items[end]) == 0)
            end++;
        AUTO_FREE char *parent = path_parent(first->path);
        if (end - start < GROUP_SIZE || first->is_socket || first->objection == OBJECTION_BROAD ||
            objection_to(plan, parent, first->access) != first->objection)
            continue;
        free(first->path);
        first->path = take_pointer(&parent);
        for (size_t i = start + 1; i < end; i++)
            merge_into(first, &found->items[i]);
        first->only_looked_at = false;
    }
}

void refused_paths_find(const struct launch *launch, struct refused_paths *found)
{
    const struct attempts *attempts = launch->attempts;
    const int64_t deadline = clock_steady() + TIME_LIMIT;

    *found = (struct refused_paths){.unexamined = attempts->left_out};
    for (size_t i = 0; i < attempts->count; i++) {
        if (clock_steady() < deadline)
            examine(launch, &attempts->rows[i], found);
        else
            found->unexamined += attempts->rows[i].count;
    }
    merge_covered(found);
    group_siblings(launch->plan, found);
    merge_covered(found);
    compact_and_sort(found, most_tried_first);
}

void refused_paths_free(struct refused_paths *found)
{
    for (size_t i = 0; i < found->count; i++)
        free(found->items[i].path);
    free(found->items);
    *found = (struct refused_paths){0};
}
