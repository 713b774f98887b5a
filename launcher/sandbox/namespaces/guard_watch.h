/* Hears of what happens to guarded paths and their parents, from inside or outside the run. */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_GUARD_WATCH_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_GUARD_WATCH_H

#include "launcher/sandbox/guards.h"

/* What was heard of one guard since this was last cleared. */
struct guard_events {
    bool due;         /* it may have lost its cover */
    bool only_a_swap; /* one rename put another file in its place, and nothing came after */
};

struct guard_watch {
    const struct guards *guards;
    struct guard_events *events; /* one for each guard */
    int fd;                      /* -1 while nothing can be heard */
    char **directories;          /* by watch descriptor */
    size_t directory_count;
};

/* Starts listening. If inotify is used up, `fd` stays -1. */
void guard_watch_start(struct guard_watch *watch);
/* Listens to the guard's parents as they are now. On failure, `fd` becomes -1. */
void guard_watch_follow(struct guard_watch *watch, const struct guard *guard);
/* Notes what has happened. If it cannot be known, every guard is due. */
void guard_watch_drain(struct guard_watch *watch);

#endif
