/* Puts what a run was refused in the queue, though its agent did not ask. */
#ifndef WICKET_BROKER_QUEUE_REFUSALS_H
#define WICKET_BROKER_QUEUE_REFUSALS_H

#include "common/kind.h"
#include "schema/store/runs.h"

struct refusal_queue {
    struct store *store;
    const struct run *run;
    size_t pending; /* before the first was added */
    size_t added;
};

/* Unless `of_paths`, traced paths are not counted: a run could learn from it that they exist. */
MUST_CHECK bool refusal_queue_begin(struct refusal_queue *queue, struct store *store,
                                    const struct run *run, bool of_paths, struct error *err);
/* Adds nothing if a person has denied the target before. */
MUST_CHECK bool refusal_queue_add(struct refusal_queue *queue, enum kind kind, const char *target,
                                  const char *reason, struct error *err);

#endif
