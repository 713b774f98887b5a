/*
 * inotify rather than uv_fs_event, which cannot choose its events: it would wake on every write
 * to a file at the top of the workspace, and on every page that SQLite writes.
 */
#include "broker/watch.h"

#include "broker/exchange.h"
#include "broker/inbox.h"
#include "common/linux/close_later.h"
#include "common/path.h"
#include "common/platform.h"
#include "schema/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#define APPEARS (IN_CREATE | IN_MOVED_TO)
#define LEAVES (IN_DELETE_SELF | IN_MOVE_SELF)

struct watch {
    uv_poll_t poll;
    struct watch_plan plan;
    int fd;
    bool incomplete;
    /* Watch descriptors, or -1. */
    int workspace;
    int parent;
    int inbox;
    int state;
    int head;
};

static void drop(const struct watch *watch, int *slot)
{
    if (*slot >= 0)
        (void)inotify_rm_watch(watch->fd, *slot);
    *slot = -1;
}

static int add(struct watch *watch, const char *path, uint32_t events)
{
    int added = inotify_add_watch(watch->fd, path, events);
    if (added < 0 && errno != ENOENT && errno != EACCES)
        watch->incomplete = true;
    return added;
}

/* By descriptor, so that no link is followed. errno is that of a failure. */
static int add_beneath(struct watch *watch, const char *path, uint32_t events)
{
    AUTO_CLOSE int directory = open_directory_nofollow(watch->plan.workspace_fd, path);
    if (directory < 0)
        return -1;
    char by_descriptor[32];
    (void)snprintf(by_descriptor, sizeof by_descriptor, "/proc/self/fd/%d", directory);
    int added = add(watch, by_descriptor, events);
    if (added < 0 && errno == ENOENT)
        watch->incomplete = true; /* no /proc */
    return added;
}

/* From the top down, so that whatever appears meanwhile is seen by the level above it. */
static void watch_inbox(struct watch *watch)
{
    drop(watch, &watch->parent);
    drop(watch, &watch->inbox);
    watch->workspace = add_beneath(watch, ".", APPEARS | IN_ATTRIB);
    watch->parent =
        add_beneath(watch, INBOX_PARENT, APPEARS | LEAVES | IN_DELETE | IN_MOVED_FROM | IN_ATTRIB);
    bool forbidden = watch->parent < 0 && errno == EACCES;
    if (watch->parent >= 0)
        watch->inbox = add_beneath(watch, INBOX_PATH, APPEARS | IN_CLOSE_WRITE);

    /* The workspace is where the agent is busy, so it is watched for no more than need be. */
    if (watch->inbox >= 0)
        drop(watch, &watch->workspace);
    else if (!forbidden)
        watch->workspace = add_beneath(watch, ".", APPEARS);
}

static void watch_head(struct watch *watch)
{
    AUTO_FREE char *head = path_join(watch->plan.state, STORE_HEAD_FILE);
    watch->head = add(watch, head, IN_MODIFY);
}

/* A file that is being written in place gets the chance to be closed first. */
static bool is_just_opened(const struct watch *watch, const struct inotify_event *event)
{
    if (!(event->mask & IN_CREATE))
        return false;
    AUTO_CLOSE int inbox = open_directory_nofollow(watch->plan.workspace_fd, INBOX_PATH);
    struct stat status;
    return inbox >= 0 && fstatat(inbox, event->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_size == 0;
}

struct changes {
    bool inbox_moved;
    bool store_changed;
};

static void examine(struct watch *watch, const struct inotify_event *event, struct changes *found)
{
    const char *name = event->len > 0 ? event->name : "";
    if (event->mask & IN_Q_OVERFLOW) {
        *found = (struct changes){true, true};
    } else if (event->wd == watch->inbox) {
        if (inbox_is_request_name(name) && !is_just_opened(watch, event))
            watch->plan.inbox_changed(watch->plan.context, name);
    } else if (event->wd == watch->parent) {
        found->inbox_moved |= name[0] == '\0' || strcmp(name, INBOX_NAME) == 0;
    } else if (event->wd == watch->workspace) {
        found->inbox_moved |= strcmp(name, INBOX_PARENT) == 0;
    } else if (event->wd == watch->state || event->wd == watch->head) {
        found->store_changed |= event->wd == watch->head || strcmp(name, STORE_HEAD_FILE) == 0;
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct watch *watch = poll->data;
    _Alignas(struct inotify_event) char batch[8192];
    struct changes found = {0};
    ssize_t length = 1;
    /* Enough for a full queue of 16,384 events, but bounded, so a flood cannot hold the loop. */
    for (int reads = 0; reads < 128 && length > 0; reads++) {
        length = read(watch->fd, batch, sizeof batch);
        for (ssize_t at = 0; at < length;) {
            const struct inotify_event *event = (const void *)(batch + at);
            examine(watch, event, &found);
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
    if (found.inbox_moved && watch->plan.workspace != NULL) {
        watch_inbox(watch);
        watch->plan.inbox_changed(watch->plan.context, NULL);
    }
    if (found.store_changed && watch->plan.state != NULL) {
        watch_head(watch);
        watch->plan.store_changed(watch->plan.context);
    }
}

struct watch *watch_start(uv_loop_t *loop, const struct watch_plan *plan)
{
    AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    AUTO_FREE struct watch *watch = xcalloc(1, sizeof *watch);
    *watch = (struct watch){
        .plan = *plan, .workspace = -1, .parent = -1, .inbox = -1, .state = -1, .head = -1};
    if (fd < 0 || uv_poll_init(loop, &watch->poll, fd) != 0)
        return NULL;
    watch->fd = take_fd(&fd);
    watch->poll.data = watch;
    watch->incomplete = uv_poll_start(&watch->poll, UV_READABLE, on_readable) != 0;
    if (plan->workspace != NULL)
        watch_inbox(watch);
    if (plan->state != NULL) {
        watch->state = add(watch, plan->state, APPEARS);
        watch_head(watch);
    }
    return take_pointer(&watch);
}

bool watch_sees_all(const struct watch *watch)
{
    return watch != NULL && !watch->incomplete;
}

static void on_closed(uv_handle_t *handle)
{
    struct watch *watch = handle->data;
    close_later(&watch->fd);
    free(watch);
}

void watch_stop(struct watch *watch)
{
    if (watch != NULL)
        uv_close((uv_handle_t *)&watch->poll, on_closed);
}
