/*
 * What lies under each path while a root is being built, and so how a mount point is got there.
 * Paths must come in the order of path_compare(). Failures set errno.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_MOUNT_POINTS_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_MOUNT_POINTS_H

#include "launcher/sandbox/namespaces/covers.h"

/* What the run finds at and beneath a path. */
enum ground_kind {
    GROUND_HOST,    /* the host's files */
    GROUND_MADE_UP, /* read-only to the run; mount points and links are made in it */
    GROUND_TMP,
    GROUND_CLOSED, /* nothing of the plan's goes here */
};

struct ground {
    char *path;
    enum ground_kind kind;
    int fd; /* writable, unless the files are the host's */
};

struct grounds {
    const struct covers *covers;
    struct ground *items; /* those that the current path lies within, outermost first */
    size_t depth;
    unsigned made_up_count;
};

/* Makes it the current ground, and takes `fd`, which may be -1. */
void grounds_push(struct grounds *grounds, const char *path, enum ground_kind kind, int fd);
/* Mounts a new, made-up directory on `target`, and makes it the current ground. */
MUST_CHECK bool grounds_push_made_up(struct grounds *grounds, const char *path, int target);
/* Leaves the grounds that `path` is not within. */
void grounds_move_to(struct grounds *grounds, const char *path);
enum ground_kind grounds_current(const struct grounds *grounds);
void grounds_free(struct grounds *grounds);

/* Opens the place for a mount at `path`, which it makes unless the ground is the host's. */
int grounds_open_mount_point(struct grounds *grounds, const char *path, bool is_directory);
/* Does nothing on the host's ground, where the link is already. */
MUST_CHECK bool grounds_make_link(struct grounds *grounds, const char *path, const char *target);

#endif
