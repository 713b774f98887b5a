/* One pass over an inbox, in constant memory, which can be paused for more urgent files. */
#ifndef WICKET_BROKER_SWEEP_H
#define WICKET_BROKER_SWEEP_H

#include "broker/recorder.h"
#include "common/clock.h"

#include <dirent.h>

/* Start from {0}. */
struct sweep {
    DIR *listing;       /* NULL unless a pass is under way */
    bool is_last;       /* the recorder's own run, if it has one, has ended */
    bool left_files;    /* a request was left for later, since the pass began */
    struct error error; /* why */
};

/* Takes just these files, whether or not a pass is under way. */
void sweep_named(struct sweep *sweep, struct recorder *recorder, const struct strings *names);
/* Begins a pass in place of any that is under way. With no inbox, it is over at once. */
void sweep_begin(struct sweep *sweep, const struct recorder *recorder);
/* Goes on until the pass is over or clock_steady() has reached `deadline`. */
void sweep_continue(struct sweep *sweep, struct recorder *recorder, int64_t deadline);
void sweep_end(struct sweep *sweep);

/* Someone waits for a whole pass, and some disks take milliseconds to remove each file. */
#define JUNK_TIMEOUT (5 * SECOND)

/*
 * The last pass, which also records the rejections and removes what killed clients left. Fails if a
 * request had to be left for later. After `timeout` it takes only requests, and warns of the junk.
 */
MUST_CHECK bool sweep_in_full(struct recorder *recorder, int64_t timeout, struct error *err);

#endif
