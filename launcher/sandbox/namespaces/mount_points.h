/*
 * What lies under each path while a root is being built, and so how a mount point is got there.
 * Paths must come in the order of path_compare(). Failures set errno.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_MOUNT_POINTS_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_MOUNT_POINTS_H

#include "launcher/sandbox/namespaces/covers.h"

/* What the run finds at and beneath a path. */
enum parent_kind {
    PARENT_HOST,  /* the host's files */
    PARENT_EMPTY, /* read-only to the run; mount points and links are made in it */
    PARENT_TMP,
    PARENT_CLOSED, /* nothing of the plan's goes here */
};

struct parent_mount {
    char *path;
    enum parent_kind kind;
    int fd; /* writable, unless the files are the host's */
};

struct mount_points {
    const struct covers *covers;
    struct parent_mount *items; /* those that the current path lies within, outermost first */
    size_t depth;
    unsigned empty_count;
};

/* Makes it the current ground, and takes `fd`, which may be -1. */
void mount_points_push(struct mount_points *mount_points, const char *path, enum parent_kind kind,
                       int fd);
/* Mounts a new, made-up directory on `target`, and makes it the current ground. */
MUST_CHECK bool mount_points_push_empty(struct mount_points *mount_points, const char *path,
                                        int target);
/* Leaves the grounds that `path` is not within. */
void mount_points_move_to(struct mount_points *mount_points, const char *path);
enum parent_kind mount_points_current(const struct mount_points *mount_points);
void mount_points_free(struct mount_points *mount_points);

/* Opens the place for a mount at `path`, which it makes unless the ground is the host's. */
int mount_points_open(struct mount_points *mount_points, const char *path, bool is_directory);
/* Does nothing on the host's ground, where the link is already. */
MUST_CHECK bool mount_points_make_link(struct mount_points *mount_points, const char *path,
                                       const char *target);

#endif
