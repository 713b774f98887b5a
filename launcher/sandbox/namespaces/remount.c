#include "launcher/sandbox/namespaces/remount.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/linux/close_later.h"
#include "common/memory.h"
#include "common/platform.h"
#include "launcher/sandbox/namespaces/guard_watch.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Closing an inotify descriptor takes longer than a whole short run, so watching waits. */
    WATCH_DELAY = 10,
    /* Git and some editors remove a file and then create it, and must not find a placeholder. */
    REMOVAL_GRACE = 50,
    /* Only where inotify is used up. */
    POLL_INTERVAL = 50,
    KEPT_BYTES = 1 << 20,
};

/*
 * A descriptor that the run opened before a cover came, even one for reading, leads beneath it. So
 * what was covered during the run has to stay as it was then.
 */
struct saved_content {
    int fd; /* -1 for none */
    struct buffer content;
};

struct guard_state {
    int64_t missing_since; /* 0 unless it waits out the grace */
    int64_t linked_change; /* its ctime at the start, if it has other names; else 0 */
    struct saved_content renewed;
    bool exposed;
    bool is_logged;
};

struct remount {
    const struct launch *launch;
    struct covers *covers;
    struct guard_watch watch;
    struct guard_state *guard_states;
    int64_t watch_from; /* 0 once watching */
};

/* On a full disk GUARDS_CHECKED fails too, and the report then says that it is incomplete. */
static void log_guard(const struct launch *launch, enum guard_log_kind kind, const char *path)
{
    AUTO_FREE char *entry = xasprintf("%c%s", kind, path);
    const bool written = write_all(launch->guard_log, entry, strlen(entry) + 1);

    (void)written;
}

static void log_at_risk(struct remount *remount, size_t index)
{
    if (!remount->guard_states[index].is_logged)
        log_guard(remount->launch, GUARD_AT_RISK, remount->launch->guards.items[index].path);
    remount->guard_states[index].is_logged = true;
}

static int open_guarded(const struct remount *remount, size_t index)
{
    return open_place(remount->covers->root, remount->launch->guards.items[index].path + 1);
}

/* No mount stops a write through a hard link that was there before the run. */
static int64_t change_if_linked(const struct remount *remount, size_t index)
{
    const struct guard *guard = &remount->launch->guards.items[index];
    struct stat status;

    if (!guard->in_writable || guard->region->rule->type != PATH_FILE ||
        lstat(guard->path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return status.st_nlink > 1 ? stat_changed(&status) : 0;
}

struct remount *remount_create(const struct launch *launch, struct covers *covers)
{
    struct remount *remount = xcalloc(1, sizeof *remount);
    const size_t count = launch->guards.count;

    *remount = (struct remount){
        .launch = launch,
        .covers = covers,
        .watch = {&launch->guards, xcalloc(count, sizeof(struct guard_events)), -1, NULL, 0},
        .guard_states = xcalloc(count, sizeof(struct guard_state)),
        .watch_from = clock_steady() + WATCH_DELAY,
    };
    for (size_t i = 0; i < count; i++) {
        remount->guard_states[i] =
            (struct guard_state){.linked_change = change_if_linked(remount, i), .renewed.fd = -1};
        if (remount->guard_states[i].linked_change != 0)
            log_at_risk(remount, i);
    }
    return remount;
}

static bool is_covered(int target)
{
    struct statx status;

    return statx(target, "", AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
           (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/* Whether the run could still write it, by a name or a descriptor that it got in the gap. */
static bool has_other_ways_in(const char *path, const struct stat *status)
{
    AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);

    /* A lease is refused while anyone has the file open for writing. */
    return status->st_nlink > 1 ||
           (fd >= 0 && fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN);
}

/* The kernel does not say who wrote, so only one clean rename is known to be the user's. */
static bool may_be_tampered(const struct remount *remount, size_t index, int target,
                            bool is_placeholder)
{
    const struct guard *guard = &remount->launch->guards.items[index];
    struct stat status;

    if (!guard->in_writable)
        return false;
    /* A nested mount namespace can drop a cover just as the user can. */
    if (remount->launch->plan->nested || fstat(target, &status) != 0 || S_ISLNK(status.st_mode) ||
        (S_ISREG(status.st_mode) && has_other_ways_in(guard->path, &status)))
        return true;
    return !remount->watch.events[index].only_a_swap && !is_placeholder;
}

/* Of a directory, only that it is empty can be told. */
static bool read_content(int fd, struct buffer *content)
{
    AUTO(strings_free) struct strings names = {0};
    struct stat status;

    if (fstat(fd, &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        return status.st_nlink == 0 || (list_directory(fd, 1, &names) && names.count == 0);
    return S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_SET) == 0 &&
           read_all(fd, KEPT_BYTES, content);
}

/* Fails where a later write could not be noticed. */
static bool keep(struct saved_content *kept, const char *path)
{
    close_indirect(&kept->fd);
    buffer_free(&kept->content);
    kept->fd = open_nofollow(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    return kept->fd >= 0 ? read_content(kept->fd, &kept->content) : errno == ENOENT;
}

static bool has_changed(const struct saved_content *kept)
{
    AUTO(buffer_free) struct buffer now = {0};

    return kept->fd >= 0 &&
           (!read_content(kept->fd, &now) || now.length != kept->content.length ||
            memcmp(buffer_text(&now), buffer_text(&kept->content), now.length) != 0);
}

static bool cover_again(struct remount *remount, size_t index, struct error *err)
{
    const struct guard *guard = &remount->launch->guards.items[index];
    const bool parents_changed = !remount->watch.events[index].only_a_swap;
    struct guard_state *guard_state = &remount->guard_states[index];

    if (guard->in_writable)
        log_at_risk(remount, index);
    if (guard->in_writable && parents_changed && !covers_pin(remount->covers, guard, NULL, err))
        return false;
    AUTO_CLOSE int target = open_guarded(remount, index);
    /* ENOENT: it was replaced once more, and the next round sees to that. */
    if (target < 0)
        return errno == ENOENT || FAIL_ERRNO(err, "cannot guard %s again", guard->path);
    /* Before the cover, which may hide it. */
    if (guard->in_writable && !guard_state->exposed)
        guard_state->exposed =
            has_changed(&guard_state->renewed) || !keep(&guard_state->renewed, guard->path);
    const bool is_placeholder = remount->launch->is_placeholder(guard->path);
    if (!covers_add(remount->covers, guard, target, err) && err->number != ENOENT)
        return false;
    guard_watch_drain(&remount->watch);
    guard_state->exposed |= may_be_tampered(remount, index, target, is_placeholder);
    remount->watch.events[index].only_a_swap = false;
    return true;
}

/* Leaves the guard due while it needs another look. */
static bool mend(struct remount *remount, size_t index, struct error *err)
{
    const struct guard *guard = &remount->launch->guards.items[index];
    struct guard_state *guard_state = &remount->guard_states[index];

    guard_watch_follow(&remount->watch, guard);
    AUTO_CLOSE int target = open_guarded(remount, index);
    if (target < 0 && errno == ENOENT && guard->in_writable) {
        log_at_risk(remount, index);
        if (guard_state->missing_since == 0)
            guard_state->missing_since = clock_steady();
        if (clock_steady() < guard_state->missing_since + REMOVAL_GRACE)
            return true;
        if (!remount->launch->make_mount_point(remount->launch->placeholders, guard, err))
            return false;
        guard_watch_follow(&remount->watch, guard);
        target = open_guarded(remount, index);
    }
    if (target < 0 && errno != ENOENT && guard->in_writable) {
        guard_state->exposed = true;
        error_set_errno(err, "ended the run, because %s can no longer be protected", guard->path);
        return ADVISE(err, "a directory above it was replaced; look at it, then start again");
    }
    guard_state->missing_since = 0;
    if (target >= 0 && !is_covered(target))
        return cover_again(remount, index, err);
    remount->watch.events[index].due = false;
    return true;
}

bool remount_update(struct remount *remount, struct backend_wait *wait, struct error *err)
{
    const int64_t delay = remount->watch_from - clock_steady();

    if (remount->watch_from != 0 && delay > 0) {
        wait->milliseconds = (int)delay;
        return true;
    }
    if (remount->watch_from != 0)
        guard_watch_start(&remount->watch);
    remount->watch_from = 0;
    guard_watch_drain(&remount->watch);
    for (size_t i = 0; i < remount->launch->guards.count; i++) {
        if (remount->watch.events[i].due && !mend(remount, i, err))
            return false;
    }
    wait->fd = remount->watch.fd;
    wait->milliseconds = wait->fd >= 0 ? -1 : POLL_INTERVAL;
    for (size_t i = 0; i < remount->launch->guards.count && wait->milliseconds != 0; i++) {
        if (remount->watch.events[i].due)
            wait->milliseconds =
                remount->guard_states[i].missing_since != 0 ? REMOVAL_GRACE / 5 : 0;
    }
    return true;
}

void remount_finish(struct remount *remount)
{
    const bool never_watched = remount->watch_from != 0;

    guard_watch_drain(&remount->watch);
    close_later(&remount->watch.fd);
    for (size_t i = 0; i < remount->launch->guards.count; i++) {
        const struct guard *guard = &remount->launch->guards.items[i];
        struct guard_state *guard_state = &remount->guard_states[i];
        if (guard->in_writable && (never_watched || remount->watch.events[i].due)) {
            AUTO_CLOSE int target = open_guarded(remount, i);
            guard_state->exposed |=
                target < 0 ? errno != ENOENT
                           : !is_covered(target) &&
                                 may_be_tampered(remount, i, target,
                                                 remount->launch->is_placeholder(guard->path));
        }
        if (guard_state->exposed || has_changed(&guard_state->renewed))
            log_guard(remount->launch, GUARD_WRITTEN, guard->path);
        else if (guard_state->linked_change != 0 &&
                 guard_state->linked_change != change_if_linked(remount, i))
            log_guard(remount->launch, GUARD_LINK_CHANGED, guard->path);
    }
    log_guard(remount->launch, GUARDS_CHECKED, "");
}
