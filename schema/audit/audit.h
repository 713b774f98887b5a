/* One check of the store: what it is given, and what it finds. */
#ifndef WICKET_SCHEMA_AUDIT_AUDIT_H
#define WICKET_SCHEMA_AUDIT_AUDIT_H

#include "schema/store/chain.h"
#include "schema/store/submit.h"

struct audit_result {
    char problem[512]; /* empty if all is well */
    int64_t bad_seq;   /* the first event that is wrong; 0 if the problem concerns none */

    /* As far as the check got. */
    struct chain_link head;
    int64_t requests;
    int64_t signatures;
    int64_t head_file_seq; /* the event that the head file names */
    int64_t anchor_seq;    /* the event whose hash is `anchor` */
};

struct audit {
    const char *anchor; /* unless NULL, a head that was kept elsewhere and must be in the chain */
    /* Sets `valid` if the file is signed with the key and says what the rest of `claim` does. */
    bool (*check_file)(void *context, const struct submission *claim, const uint8_t *public_key,
                       bool *valid, struct error *err);
    void *context;
    struct audit_result result;
};

/* Keeps the problem unless one at an earlier event is known. */
void audit_fail(struct audit_result *result, int64_t seq, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
