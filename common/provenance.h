/*
 * Whether a run, in any workspace, could have made a file. A run cannot set a file's ctime, nor on
 * Linux its birth time, so these are compared with the times at which runs could write there.
 * Times are nanoseconds since the epoch, and paths are real but for their last component.
 */
#ifndef WICKET_COMMON_PROVENANCE_H
#define WICKET_COMMON_PROVENANCE_H

#include "common/error.h"

#include <stdint.h>
#include <sys/stat.h>

/* What the latest start that looked at a directory took it for. */
struct directory_record {
    bool exists;
    bool is_top;  /* of a work tree */
    int64_t seen; /* 0 for a workspace of store format 1, which may or may not have been a top */
};

/* The store provides it. Wherever it is NULL, no run has been. */
struct provenance {
    /* Whether a run could write `path` at some moment from `from` to `to`. True on failure. */
    bool (*was_writable)(struct provenance *self, const char *path, int64_t from, int64_t to);
    struct directory_record (*directory)(struct provenance *self, const char *path);
    struct error failure; /* set when the store could not answer */
};

struct file_times {
    mode_t mode;
    uid_t owner;
    int64_t born; /* 0 where the file system keeps none */
    int64_t changed;
};

/* Follows no link at the end, and takes "" for `directory` itself. In linux/ and macos/. */
MUST_CHECK bool file_times_at(int directory, const char *name, struct file_times *times);

/* Whether a run could write `path` at the moment that a file's timestamp names. */
bool provenance_writable_at(struct provenance *provenance, const char *path, int64_t stamp);
/* Whether the file at `path` was born or last changed while a run could do that. */
bool provenance_is_runs(struct provenance *provenance, const char *path,
                        const struct file_times *times);

#endif
