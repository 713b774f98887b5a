/* wicket's own helper processes: the reader, the proxy, the inspector and the recovery of a run. */
#ifndef WICKET_COMMON_SUBPROCESS_H
#define WICKET_COMMON_SUBPROCESS_H

#include "common/buffer.h"
#include "common/error.h"

#include <stdint.h>
#include <sys/types.h>

struct subprocess {
    pid_t pid;   /* 0 for none */
    int channel; /* a socket to its standard input; -1 for none */
};

/*
 * Executes `wicket SUBCOMMAND` afresh, so that it has none of this process's memory, in a session
 * of its own, away from the terminal. Its output goes to /dev/null. `environment` may be NULL.
 */
MUST_CHECK bool subprocess_start(struct subprocess *child, const char *subcommand,
                                 char *const *environment, struct error *err);
/* Reads until it closes the channel. Fails with ETIMEDOUT, or EFBIG past `limit` bytes. */
MUST_CHECK bool subprocess_read(const struct subprocess *child, int64_t milliseconds, size_t limit,
                                struct buffer *output);
/* Kills it if it still lives, and reaps it. What it sent stays readable. */
void subprocess_kill(struct subprocess *child);
/* The same, and closes the channel. For AUTO(). */
void subprocess_stop(struct subprocess *child);

/* The subprocess's first step: drops inherited descriptors, the directory and core dumps. */
MUST_CHECK bool subprocess_enter(struct error *err);

#endif
