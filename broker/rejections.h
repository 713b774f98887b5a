/* Rejected files are counted, not stored, so that a flood cannot fill the store. */
#ifndef WICKET_BROKER_REJECTIONS_H
#define WICKET_BROKER_REJECTIONS_H

#include "common/json.h"

#include <stdint.h>

enum rejection {
    REJECTED_UNREADABLE,
    REJECTED_OVERSIZED,
    REJECTED_MALFORMED,
    REJECTED_FORGED,
    REJECTED_RETIRED,
    REJECTED_REPLAYED,
    REJECTED_QUEUE_FULL,
    REJECTION_CAUSES,
};

/* Start from {0}. */
struct rejections {
    int64_t fresh[REJECTION_CAUSES]; /* not yet in the audit trail */
    int64_t recorded;
};

const char *rejection_name(enum rejection cause);
int64_t rejections_fresh(const struct rejections *rejections);
/* Each time that the total has doubled, so that n files make about log2(n) events. */
bool rejections_are_due(const struct rejections *rejections);
/* The fresh ones as the members of a `request.rejected` event: {count, causes}. */
json_t *rejections_to_json(const struct rejections *rejections);
void rejections_mark_recorded(struct rejections *rejections);

#endif
