/* One screen of a review, on a terminal that terminal_take() holds. */
#ifndef WICKET_APPROVE_CLI_REVIEW_SCREEN_H
#define WICKET_APPROVE_CLI_REVIEW_SCREEN_H

#include "approve-cli/review/proposal.h"

enum screen_result {
    SCREEN_DECIDED,
    SCREEN_SKIPPED, /* or someone else decided first */
    SCREEN_SPLIT,   /* the person wants a batch one by one */
    SCREEN_QUIT,
};

/* Both add what they approve to `approved`, and show their own errors. */

/* `waiting` is how many more there are. */
enum screen_result screen_request(struct approver *approver, const struct request *request,
                                  size_t waiting, struct ids *approved);
/* Refusals that one run met, none of which has a risk. */
enum screen_result screen_batch(struct approver *approver, const struct proposals *batch,
                                struct ids *approved);

#endif
