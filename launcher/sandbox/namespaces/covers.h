/* The mounts that enforce a guard: a cover over the path itself, and pins on its parents. */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_COVERS_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_COVERS_H

#include "launcher/sandbox/guards.h"

struct covers {
    int root;       /* of the run */
    int staging;    /* a directory of the root's file system that the run cannot reach */
    int staging_rw; /* the same, but still writable once the root is read-only */
    int blank_file;
    int blank_directory;
    bool nested;
    unsigned pin_count;
};

/* With `nested`, pins go on the directory's own path: a new mount namespace could drop staging. */
MUST_CHECK bool covers_begin(int root, int staging, bool nested, struct covers *covers,
                             struct error *err);
/* Makes `target`, the guard's path in the run's root, read-only or hidden as the guard says. */
MUST_CHECK bool covers_add(const struct covers *covers, const struct guard *guard, int target,
                           struct error *err);
/*
 * Keeps the directories between a guard and its surroundings from being renamed or removed. Those
 * that lie above `pinned`, a guard's path or NULL, already are.
 */
MUST_CHECK bool covers_pin(struct covers *covers, const struct guard *guard, const char *pinned,
                           struct error *err);

#endif
