/*
 * The paths that a run tried and may have been refused. The monitor fills this table and the
 * supervisor or a recovery reads it after the end, so it is a mapped file of a fixed size.
 */
#ifndef WICKET_LAUNCHER_TRACE_ATTEMPTS_H
#define WICKET_LAUNCHER_TRACE_ATTEMPTS_H

#include "common/error.h"
#include "launcher/sandbox/launch.h"

#include <stdint.h>

enum { ATTEMPT_LIMIT = 16384, ATTEMPT_TEXT_LIMIT = 2 << 20, ATTEMPT_KEY_SIZE = 16 };

struct attempt_row {
    uint32_t text; /* the offset of its path */
    enum use use;
    int64_t count; /* 0 once it is forgotten */
};

struct attempts {
    unsigned char key[ATTEMPT_KEY_SIZE]; /* so that no choice of names makes the table slow */
    uint32_t count;
    uint32_t text_length;
    int64_t left_out;                    /* calls for which there was no room */
    int64_t unreadable;                  /* calls of processes that may not be inspected */
    uint32_t buckets[2 * ATTEMPT_LIMIT]; /* one more than the index of a row, or 0 */
    struct attempt_row rows[ATTEMPT_LIMIT];
    char text[ATTEMPT_TEXT_LIMIT];
};

/* In a run's private directory. NULL with errno on failure. */
struct attempts *attempts_create(int directory);
struct attempts *attempts_open(int directory);
/* For one thread only. */
void attempts_add(struct attempts *attempts, const char *path, enum use use);
/* Takes back the attempts at or beneath `path`. */
void attempts_forget(struct attempts *attempts, const char *path);
/* Accepts a pointer to NULL. */
void attempts_free(struct attempts **attempts);

#endif
