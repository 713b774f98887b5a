#include "launcher/guard/ledger.h"

#include "common/file.h"
#include "common/path.h"
#include "launcher/guard/exclude.h"
#include "launcher/guard/placeholder_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct record {
    const char *run;
    struct buffer entries;
    bool live;
};

/* Sorted by path_compare(); the paths lie in the records. */
struct paths {
    const char **items;
    size_t count;
};

bool ledger_lock(const struct ledger *ledger, struct error *err)
{
    return flock(ledger->directory, LOCK_EX) == 0 ||
           FAIL_ERRNO(err, "cannot lock the record of placeholders");
}

void ledger_unlock(const struct ledger *ledger)
{
    (void)flock(ledger->directory, LOCK_UN);
}

bool ledger_open(const char *state, const char *run, struct ledger *ledger, struct error *err)
{
    AUTO_FREE char *path = path_join(state, "placeholders");
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

    *ledger = (struct ledger){.directory = open(path, flags), .own = -1};
    if (ledger->directory < 0 && errno == ENOENT && make_directories(path, 0700))
        ledger->directory = open(path, flags);
    if (ledger->directory < 0)
        return FAIL_ERRNO(err, "cannot open %s", path);
    /* Else a sweep could take the new record for a dead run's. */
    if (!ledger_lock(ledger, err))
        return false;
    ledger->own =
        openat(ledger->directory, run, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool opened = (ledger->own >= 0 && flock(ledger->own, LOCK_EX) == 0) ||
                        FAIL_ERRNO(err, "cannot make a record in %s", path);
    ledger_unlock(ledger);
    return opened;
}

void ledger_note(struct buffer *entries, enum entry_kind kind, const char *path)
{
    const char letter = (char)kind;

    buffer_add(entries, &letter, 1);
    buffer_add(entries, path, strlen(path) + 1);
}

bool ledger_write(const struct ledger *ledger, const struct buffer *entries, struct error *err)
{
    return write_all(ledger->own, entries->data, entries->length) ||
           FAIL_ERRNO(err, "cannot record the placeholders");
}

static bool read_record(int directory, struct record *record)
{
    AUTO_CLOSE int fd = openat(directory, record->run, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    record->live = flock(fd, LOCK_SH | LOCK_NB) != 0;
    return read_all(fd, SIZE_MAX, &record->entries);
}

/* An entry that a kill cut short is left out. */
static void gather(const struct record *record, enum entry_kind kind, struct paths *paths)
{
    const struct buffer *entries = &record->entries;

    for (size_t at = 0, length = 0; at < entries->length; at += length + 1) {
        const char *entry = entries->data + at;
        length = strlen(entry);
        if (entry[0] == (char)kind && at + length < entries->length && path_is_clean(entry + 1))
            *APPEND(paths->items, paths->count) = entry + 1;
    }
}

static int compare_paths(const void *left, const void *right)
{
    return path_compare(*(const char *const *)left, *(const char *const *)right);
}

static void gather_all(const struct record *records, size_t count, bool live, enum entry_kind kind,
                       struct paths *paths)
{
    for (size_t i = 0; i < count; i++) {
        if (records[i].live == live)
            gather(&records[i], kind, paths);
    }
    if (paths->count > 0)
        qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
}

static void paths_free(struct paths *paths)
{
    free(paths->items);
}

static int compare_with_subtree(const void *directory, const void *item)
{
    const char *path = *(const char *const *)item;

    return path_within(path, directory) ? 0 : path_compare(directory, path);
}

static bool is_needed(const struct paths *relied_on, const char *path)
{
    return relied_on->count > 0 && bsearch(path, relied_on->items, relied_on->count,
                                           sizeof *relied_on->items, compare_with_subtree) != NULL;
}

/* A record stays, with its lines in info/exclude, as long as any of its placeholders does. */
static void retire(int directory, const struct record *record, const struct paths *relied_on)
{
    AUTO(paths_free) struct paths made = {0};
    AUTO(paths_free) struct paths exclude_files = {0};

    gather(record, ENTRY_MADE, &made);
    for (size_t i = 0; i < made.count; i++) {
        if (is_needed(relied_on, made.items[i]))
            return;
    }
    gather(record, ENTRY_EXCLUDE_FILE, &exclude_files);
    for (size_t i = 0; i < exclude_files.count; i++)
        exclude_remove(exclude_files.items[i], record->run);
    (void)unlinkat(directory, record->run, 0);
}

static void sweep_records(int directory, const struct record *records, size_t count)
{
    AUTO(paths_free) struct paths relied_on = {0};
    AUTO(paths_free) struct paths made = {0};

    gather_all(records, count, true, ENTRY_RELIED_ON, &relied_on);
    gather_all(records, count, false, ENTRY_MADE, &made);
    /* Backwards, so that a directory comes after what it holds. */
    for (size_t i = made.count; i > 0; i--) {
        if (!is_needed(&relied_on, made.items[i - 1]))
            placeholder_file_remove(made.items[i - 1]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!records[i].live)
            retire(directory, &records[i], &relied_on);
    }
}

/* Nothing is removed unless every record can be read: an unread one may rely on it. */
static bool sweep(int directory, struct error *err)
{
    AUTO(strings_free) struct strings runs = {0};
    bool complete = list_directory(directory, SIZE_MAX, &runs);
    AUTO_FREE struct record *records = xcalloc(runs.count, sizeof *records);

    for (size_t i = 0; complete && i < runs.count; i++) {
        records[i].run = runs.items[i];
        complete = read_record(directory, &records[i]);
    }
    if (complete)
        sweep_records(directory, records, runs.count);
    else
        error_set_errno(err, "cannot read the record of placeholders, so they stay for now");
    for (size_t i = 0; i < runs.count; i++)
        buffer_free(&records[i].entries);
    return complete;
}

void ledger_close(struct ledger *ledger)
{
    struct error err = {0};

    /* The monitor shares this lock, and may not have exited yet. */
    if (ledger->own >= 0)
        (void)flock(ledger->own, LOCK_UN);
    close_indirect(&ledger->own);
    if (ledger->directory >= 0 && (!ledger_lock(ledger, &err) || !sweep(ledger->directory, &err)))
        (void)error_report(&err);
    close_indirect(&ledger->directory);
}
