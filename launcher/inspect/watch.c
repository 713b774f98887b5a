#include "launcher/inspect/watch.h"

#include "common/json.h"
#include "common/path.h"

#include <string.h>
#include <unistd.h>

static bool is_same(const struct file_state *before, const struct file_state *after)
{
    AUTO(buffer_free) struct buffer content = {0};

    if (!before->has_content || !file_state_read(after, &content))
        return file_state_equal(before, after);
    return before->mode == after->mode && buffer_equal(&content, &before->content) &&
           have_same_link(before, after);
}

/* The scripts of a package.json, as a new reference; NULL if that cannot be told. */
static json_t *scripts_in(const struct buffer *text)
{
    json_auto_t *package =
        json_loadb(buffer_text(text), text->length, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *scripts = json_object_get(package, "scripts");

    if (package == NULL)
        return NULL;
    return scripts != NULL ? json_incref(scripts) : json_object();
}

/* Of a package.json only the scripts count, which the next install runs. */
static void compare_file(const struct file_state *before, const struct file_state *after,
                         struct findings *findings)
{
    AUTO(buffer_free) struct buffer content = {0};

    if (before != NULL && is_same(before, after))
        return;
    const bool is_package =
        strcmp(path_name(after->path), "package.json") == 0 && file_state_read(after, &content);
    json_auto_t *new = is_package ? scripts_in(&content) : NULL;
    json_auto_t *old = is_package && before != NULL ? scripts_in(&before->content) : json_object();
    if (old == NULL || new == NULL)
        findings_add(findings, after->path, "was %s", before != NULL ? "changed" : "created");
    else if (!json_equal(old, new))
        findings_add(findings, after->path,
                     before != NULL ? "had its scripts changed" : "was created, with scripts");
}

static void compare_trees(const struct watched_path *watch, const struct snapshot *after,
                          struct findings *findings)
{
    const struct snapshot *before = &watch->before;

    if (before->count == 0 && after->count > FINDINGS_OF_A_KIND) {
        findings_add(findings, watch->path, "was created, with %zu files", after->count);
        return;
    }
    for (size_t i = 0; i < after->count; i++)
        compare_file(snapshot_find(before, after->files[i].path), &after->files[i], findings);
    for (size_t i = 0; i < before->count; i++) {
        if (snapshot_find(after, before->files[i].path) == NULL)
            findings_add(findings, before->files[i].path, "was removed");
    }
}

/* The program that PATH would find if `directory` had none of that name, or NULL. */
static char *find_shadowed(const struct strings *search, const char *directory, const char *name)
{
    bool is_later = false;

    for (size_t i = 0; i < search->count; i++) {
        const bool is_own = strcmp(search->items[i], directory) == 0;
        AUTO_FREE char *path = path_join(search->items[i], name);
        if (is_later && !is_own && access(path, X_OK) == 0)
            return take_pointer(&path);
        is_later |= is_own;
    }
    return NULL;
}

/* A link counts even if it dangles, since a later run could make its target unseen. */
static void compare_programs(const struct baseline *baseline, const struct watched_path *watch,
                             const struct snapshot *after, struct findings *findings)
{
    for (size_t i = 0; i < after->count; i++) {
        const struct file_state *file = &after->files[i];
        const struct file_state *old = snapshot_find(&watch->before, file->path);
        if (strcmp(file->path, watch->path) == 0) {
            if (S_ISDIR((mode_t)file->mode))
                findings_add(findings, file->path, "is on your PATH, and cannot be listed");
            continue;
        }
        if ((file->link == NULL && file->mode != (S_IFREG | S_IXUSR)) ||
            (old != NULL && file_state_equal(old, file)))
            continue;
        AUTO_FREE char *other =
            find_shadowed(&baseline->search, watch->path, path_name(file->path));
        if (other != NULL)
            findings_add(findings, file->path, "%s, and your PATH finds it in place of %s",
                         old != NULL ? "was changed" : "is new", other);
    }
}

void watches_compare(const struct plan *plan, const struct baseline *baseline,
                     struct findings *findings)
{
    for (size_t i = 0; i < baseline->watch_count; i++) {
        const struct watched_path *watch = &baseline->watches[i];
        AUTO(snapshot_free)
        struct snapshot after = snapshot_take(plan, watch->path, watch->kind);
        struct findings found = {0};
        if (after.overflowed || watch->before.overflowed)
            findings_add(&found, watch->path, "has over %d entries, too many to check for changes",
                         SNAPSHOT_ENTRY_LIMIT);
        else if (watch->kind == SNAPSHOT_PROGRAMS)
            compare_programs(baseline, watch, &after, &found);
        else
            compare_trees(watch, &after, &found);
        findings_merge(findings, &found, watch->path);
    }
}
