#include "launcher/inspect/watch.h"

#include "common/file.h"
#include "common/json.h"
#include "common/path.h"
#include "common/platform.h"
#include "profiles/git/config.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Anything but a directory that could be listed: those count only by what is in them. */
struct entry {
    char *path;
    char *link; /* NULL unless it is one; the rest then describes its target, if that is noted */
    mode_t mode;
    ino_t inode;
    int64_t changed;
    char *content; /* NULL if it was not read */
    size_t length;
};

struct snapshot {
    struct entry *entries;
    size_t count;
    size_t room; /* for more names */
    bool overflowed;
};

struct watch {
    const struct rule *rule;
    struct snapshot before;
};

struct watches {
    struct watch *items;
    size_t count;
};

static void snapshot_free(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        free(snapshot->entries[i].path);
        free(snapshot->entries[i].link);
        free(snapshot->entries[i].content);
    }
    free(snapshot->entries);
}

static char *read_link(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return xstrndup(length > 0 ? target : "", length > 0 ? (size_t)length : 0);
}

static void note_entry(struct snapshot *snapshot, const char *path, struct stat status, bool follow)
{
    struct entry *entry = APPEND(snapshot->entries, snapshot->count);
    entry->path = xstrdup(path);
    if (S_ISLNK(status.st_mode)) {
        entry->link = read_link(path);
        if (!follow || stat(path, &status) != 0)
            return;
    }
    entry->mode = status.st_mode & (S_IFMT | S_IXUSR);
    entry->inode = status.st_ino;
    entry->changed = stat_changed(&status);
    entry->length = (size_t)status.st_size;
}

/* Adds the paths in `directory` to `queue`. */
static bool note_directory(struct snapshot *snapshot, const char *directory, struct strings *queue)
{
    AUTO_CLOSE int fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO(strings_free) struct strings names = {0};
    if (fd < 0 || !list_directory(fd, snapshot->room + 1, &names))
        return false;
    snapshot->overflowed = names.count > snapshot->room;
    snapshot->room -= snapshot->overflowed ? 0 : names.count;
    for (size_t i = 0; i < names.count; i++)
        strings_adopt(queue, path_join(directory, names.items[i]));
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->path, ((const struct entry *)right)->path);
}

/* Links in the parents are followed, as they will be by whatever reads the path afterwards. */
static struct snapshot take_snapshot(const struct rule *rule, size_t room)
{
    struct snapshot snapshot = {.room = room};
    AUTO(strings_free) struct strings queue = {0};
    strings_add(&queue, rule->path);
    for (size_t i = 0; i < queue.count && !snapshot.overflowed; i++) {
        const char *path = queue.items[i];
        struct stat status;
        if (lstat(path, &status) != 0) {
            /* Hiding a file behind a parent's permissions is a change as well. */
            if (errno != ENOENT && errno != ENOTDIR)
                note_entry(&snapshot, path, (struct stat){0}, false);
        } else if (!S_ISDIR(status.st_mode) || !note_directory(&snapshot, path, &queue)) {
            /* The target of a link that the plan knows has a rule of its own. */
            note_entry(&snapshot, path, status, i > 0 || rule->type != PATH_LINK);
        }
    }
    if (snapshot.count > 1)
        qsort(snapshot.entries, snapshot.count, sizeof *snapshot.entries, compare_entries);
    return snapshot;
}

static bool read_content(const struct entry *entry, struct buffer *content)
{
    return S_ISREG(entry->mode) && entry->length <= WATCH_FILE_BYTES &&
           git_read_file(entry->path, WATCH_FILE_BYTES, content, NULL);
}

static void keep_contents(struct snapshot *snapshot, size_t *bytes_left)
{
    for (size_t i = 0; i < snapshot->count && !snapshot->overflowed; i++) {
        struct entry *entry = &snapshot->entries[i];
        AUTO(buffer_free) struct buffer content = {0};
        if (entry->length > *bytes_left || !read_content(entry, &content))
            continue;
        *bytes_left -= entry->length;
        entry->length = content.length;
        entry->content = buffer_take(&content);
    }
}

struct watches *watches_begin(const struct plan *plan)
{
    struct watches *watches = xcalloc(1, sizeof *watches);
    size_t bytes_left = WATCH_TOTAL_BYTES;
    for (size_t i = 0; i < plan->rule_count; i++) {
        if (plan->rules[i].kind != RULE_WATCH)
            continue;
        struct watch *watch = APPEND(watches->items, watches->count);
        watch->rule = &plan->rules[i];
        watch->before = take_snapshot(watch->rule, WATCH_NOTED_ENTRIES);
        keep_contents(&watch->before, &bytes_left);
    }
    return watches;
}

static bool is_same(const struct entry *before, const struct entry *after)
{
    if (before->mode != after->mode ||
        strcmp(before->link ? before->link : "", after->link ? after->link : "") != 0)
        return false;
    if (!before->content)
        return before->inode == after->inode && before->changed == after->changed &&
               before->length == after->length;
    AUTO(buffer_free) struct buffer content = {0};
    return read_content(after, &content) && content.length == before->length &&
           memcmp(buffer_text(&content), before->content, content.length) == 0;
}

/* The scripts of a package.json, as a new reference; NULL if that cannot be told. */
static json_t *scripts_in(const char *text, size_t length)
{
    json_auto_t *package = text ? json_loadb(text, length, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    json_t *scripts = json_object_get(package, "scripts");
    if (!package)
        return NULL;
    return scripts ? json_incref(scripts) : json_object();
}

/* Dependencies come and go all day; it is the scripts that the next install runs. */
static void compare_package(const struct entry *before, const struct entry *after,
                            struct findings *findings)
{
    AUTO(buffer_free) struct buffer content = {0};
    json_auto_t *old = before ? scripts_in(before->content, before->length) : json_object();
    json_auto_t *new =
        read_content(after, &content) ? scripts_in(buffer_text(&content), content.length) : NULL;
    if (!old || !new)
        findings_add(findings, after->path, "was %s", before ? "changed" : "created");
    else if (!json_equal(old, new))
        findings_add(findings, after->path,
                     before ? "had its scripts changed" : "was created, with scripts");
}

static void compare_entry(const struct entry *before, const struct entry *after,
                          struct findings *findings)
{
    if (before && is_same(before, after))
        return;
    if (strcmp(path_name(after->path), "package.json") == 0)
        compare_package(before, after, findings);
    else
        findings_add(findings, after->path, "was %s", before ? "changed" : "created");
}

static const struct entry *find_entry(const struct snapshot *snapshot, const struct entry *like)
{
    if (snapshot->count == 0)
        return NULL;
    return bsearch(like, snapshot->entries, snapshot->count, sizeof *like, compare_entries);
}

static void compare_snapshots(const struct snapshot *before, const struct snapshot *after,
                              struct findings *findings)
{
    for (size_t i = 0; i < after->count; i++)
        compare_entry(find_entry(before, &after->entries[i]), &after->entries[i], findings);
    for (size_t i = 0; i < before->count; i++)
        if (!find_entry(after, &before->entries[i]))
            findings_add(findings, before->entries[i].path, "was removed");
}

static void compare_watch(const struct watch *watch, int64_t started, struct findings *findings)
{
    const char *path = watch->rule->path;
    AUTO(snapshot_free) struct snapshot after = take_snapshot(watch->rule, WATCH_CHECKED_ENTRIES);
    AUTO(findings_free) struct findings found = {0};
    if (after.overflowed) {
        findings_add(&found, path, "has over %d entries, too many to check for changes",
                     WATCH_CHECKED_ENTRIES);
    } else if (watch->before.overflowed) {
        for (size_t i = 0; i < after.count; i++)
            if (after.entries[i].changed >= started)
                findings_add(&found, after.entries[i].path, "was written");
    } else if (watch->before.count == 0 && after.count > FINDINGS_OF_A_KIND) {
        findings_add(&found, path, "was created, with %zu files", after.count);
    } else {
        compare_snapshots(&watch->before, &after, &found);
    }
    findings_merge(findings, &found, path);
}

void watches_compare(const struct watches *watches, int64_t started, struct findings *findings)
{
    for (size_t i = 0; i < watches->count; i++)
        compare_watch(&watches->items[i], started, findings);
}

void watches_free(struct watches *watches)
{
    for (size_t i = 0; i < watches->count; i++)
        snapshot_free(&watches->items[i].before);
    free(watches->items);
    free(watches);
}
