/* Puts requests straight into a world's store, as a run that has ended would have left them. */
#ifndef WICKET_TESTS_SUPPORT_QUEUE_H
#define WICKET_TESTS_SUPPORT_QUEUE_H

#include "common/kind.h"
#include "tests/support/world.h"

struct asking {
    enum kind kind;
    const char *target;    /* NULL ends a list */
    const char *reason;    /* NULL for a refusal that wicket saw */
    const char *workspace; /* these three are the run's, so only the first's count */
    const char *profile;
    const char *service;
};

/* All from one run of `agent --task 'a b'`. Ids count from 1 in each world. */
void queue_all(struct world *world, const struct asking *askings);
#define QUEUE(world, ...) queue_all(world, (const struct asking[]){__VA_ARGS__, {0}})
#define ASK(what, where)                                                                           \
    {                                                                                              \
        .kind = (what), .target = (where), .reason = "fixtures"                                    \
    }
#define REFUSAL(what, where)                                                                       \
    {                                                                                              \
        .kind = (what), .target = (where)                                                          \
    }
/* Asks to read outside_directory(name), and returns its path. */
const char *queue_read(struct world *world, const char *name);

/* The last thing that a review prints before it reads a key. */
#define PROMPT "> "
void job_answer(struct job *job, const char *question, const char *keys);

/* $X/NAME, made as a directory that holds rows.csv. */
const char *outside_directory(struct world *world, const char *name);
/* The text under `key` in `wicket show ID --json`; "granted" gives "KIND TARGET". "" for none. */
const char *request_field(struct world *world, int id, const char *key);
#define assert_state(world, id, state) assert_string_equal(request_field(world, id, "state"), state)

#endif
