#include "launcher/sandbox/namespaces/guard_watch.h"

#include "common/memory.h"
#include "common/path.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#define RENAMING (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)
#define WRITING (IN_MODIFY | IN_CLOSE_WRITE)

static void suspect_all(struct guard_watch *watch)
{
    for (size_t i = 0; i < watch->guards->count; i++)
        watch->events[i] = (struct guard_events){.due = true};
}

static void follow_from_top(struct guard_watch *watch, const char *path, const struct guard *guard)
{
    if (strcmp(path, guard->surroundings) != 0) {
        AUTO_FREE char *parent = path_parent(path);
        follow_from_top(watch, parent, guard);
    }
    const uint32_t events = RENAMING | (guard->in_writable ? WRITING : 0U);
    const int number =
        inotify_add_watch(watch->fd, path, events | IN_MASK_ADD | IN_ONLYDIR | IN_DONT_FOLLOW);
    if (number < 0) {
        /* A missing directory is announced by its parent, and an unreadable one shows nothing. */
        if (errno != ENOENT && errno != ENOTDIR && (errno != EACCES || guard->in_writable))
            close_indirect(&watch->fd);
        return;
    }
    while (watch->directory_count <= (size_t)number)
        *APPEND(watch->directories, watch->directory_count) = NULL;
    free(watch->directories[number]);
    watch->directories[number] = xstrdup(path);
}

void guard_watch_follow(struct guard_watch *watch, const struct guard *guard)
{
    AUTO_FREE char *parent = path_parent(guard->path);

    if (watch->fd >= 0)
        follow_from_top(watch, parent, guard);
}

void guard_watch_start(struct guard_watch *watch)
{
    watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    suspect_all(watch);
}

static void hear(struct guard_watch *watch, const struct inotify_event *event)
{
    if ((event->mask & IN_Q_OVERFLOW) != 0)
        suspect_all(watch);
    if (event->len == 0 || event->wd < 0 || (size_t)event->wd >= watch->directory_count ||
        watch->directories[event->wd] == NULL)
        return;
    const struct guards *guards = watch->guards;
    AUTO_FREE char *path = path_join(watch->directories[event->wd], event->name);
    for (size_t i = guards_from(guards, path);
         i < guards->count && path_within(guards->items[i].path, path); i++) {
        struct guard_events *guard_events = &watch->events[i];
        /* While the cover is on, a write is the user's. */
        if (!guard_events->due && (event->mask & WRITING) != 0)
            continue;
        guard_events->only_a_swap = !guard_events->due && event->mask == IN_MOVED_TO;
        guard_events->due = true;
    }
}

void guard_watch_drain(struct guard_watch *watch)
{
    alignas(struct inotify_event) char block[16384];
    ssize_t length = 0;

    /* Bounded, so that a run which writes without pause cannot keep a cover off. */
    for (int round = 0; watch->fd >= 0 && round < 64; round++) {
        length = read(watch->fd, block, sizeof block);
        for (ssize_t at = 0; at < length;) {
            const struct inotify_event *event = (const void *)(block + at);
            hear(watch, event);
            at += (ssize_t)(sizeof *event + event->len);
        }
        if (length < 0 && errno == EAGAIN)
            return;
    }
    suspect_all(watch);
}
