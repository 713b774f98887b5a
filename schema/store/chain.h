/* The hash chain over the events, and its head, which is also kept in a file beside the store. */
#ifndef WICKET_SCHEMA_STORE_CHAIN_H
#define WICKET_SCHEMA_STORE_CHAIN_H

#include "common/error.h"

#include <stdint.h>

#define CHAIN_HASH_LENGTH 64

/* An event's number and hash, in lower-case hex. */
struct chain_link {
    int64_t seq;
    char hash[CHAIN_HASH_LENGTH + 1];
};

/* A row of `events` as it is stored. What does not apply is NULL or 0. */
struct chain_row {
    int64_t seq;
    const char *at;
    const char *event;
    const char *workspace;
    int64_t request;
    const char *run;
    const char *detail;
    const char *hash;
};

/* What the first event follows: number 0, and a hash of zeros. */
struct chain_link chain_origin(void);
/* The link for `row` after the hash `previous`. It does not look at row->hash. */
struct chain_link chain_next(const char *previous, const struct chain_row *row);
bool chain_is_hash(const char *text);

/*
 * Gives the origin for an empty file and on failure: ENOENT for a missing file, EINVAL for one
 * that holds something else.
 */
bool head_read(const char *path, struct chain_link *head);
/* For a link that is durable in the store. Never moves the head back. Sets errno on failure. */
bool head_advance(const char *path, const struct chain_link *link);

#endif
