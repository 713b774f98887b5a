/* Checks the audit trail against itself, its head, the signatures and the tables. */
#ifndef WICKET_SCHEMA_AUDIT_VERIFY_H
#define WICKET_SCHEMA_AUDIT_VERIFY_H

#include "schema/store/chain.h"
#include "schema/store/store.h"

struct audit_result {
    char problem[512]; /* empty if all is well */
    int64_t bad_seq;   /* the first event that is wrong; 0 if the problem concerns none */

    /* As far as the check got. */
    struct chain_link head;
    int64_t requests;
    int64_t signatures;
    int64_t kept_seq;   /* the event that the head file names */
    int64_t anchor_seq; /* the event whose hash is `anchor` */
};

/*
 * Works on one snapshot, in constant memory, and holds up no writer. `anchor`, unless NULL, is a
 * head that was kept elsewhere and must be in the chain. Fails only if the store cannot be read.
 */
MUST_CHECK bool store_verify(struct store *store, const char *anchor, struct audit_result *verdict,
                             struct error *err);

/* Between verify.c and verify_requests.c. */

/* Keeps the problem unless one at an earlier event is known. */
void audit_result_blame(struct audit_result *verdict, int64_t seq, const char *format, ...)
    PRINTF_LIKE(3, 4);
MUST_CHECK bool verify_requests(struct store *store, struct audit_result *verdict,
                                struct error *err);

#endif
