/* A run with a record, a key and a directory, but no sandbox: the test plays its processes. */
#ifndef WICKET_TESTS_SUPPORT_STAGED_RUN_H
#define WICKET_TESTS_SUPPORT_STAGED_RUN_H

#include "broker/broker.h"
#include "broker/request_format.h"
#include "schema/store/requests.h"
#include "tests/support/world.h"

struct staged_run {
    struct run record;
    uint8_t seed[REQUEST_SEED_SIZE];
    const char *directory;
    const char *inbox;
    const char *variables; /* a line of shell that puts a script "inside" */
    int lock;
    struct broker *broker;
};

struct stage {
    struct world *world;
    struct places places;
    struct store *store;
    uv_loop_t loop;
    struct staged_run runs[4];
    size_t run_count;
    struct staged_run *run; /* the first, in the world's workspace */
};

int stage_setup(void **state);
int stage_teardown(void **state);
#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, stage_setup, stage_teardown)
/* First in main(): the broker starts the running program as its reader. */
void stage_serve_as_reader(int argc, char **argv);

struct staged_run *stage_add_run(struct stage *stage, const char *workspace);
void stage_watch(struct stage *stage, struct staged_run *run);
/* broker_finish(), after broker_create() if the run has no broker yet. */
bool stage_finish(struct stage *stage, struct staged_run *run);
/* As if its supervisor were killed. */
void stage_kill(struct staged_run *run);

/* These two last as long as the world. A file with any JSON, and one for a path with a new nonce.
 */
const char *stage_sign(struct stage *stage, const struct staged_run *run, const char *json);
const char *stage_request(struct stage *stage, const struct staged_run *run, const char *path);
/* Renames a file into the inbox, which it makes if need be. */
void stage_drop(struct stage *stage, const struct staged_run *run, const char *name,
                const char *content);
bool stage_inbox_has(struct stage *stage, const struct staged_run *run, const char *name);

/* Turns the loop until the condition holds, and fails the test after 60 s. */
#define stage_await(stage, condition)                                                              \
    for (int64_t stage_since = stage_turn(stage, 0); !(condition);)                                \
    stage_turn(stage, stage_since)
int64_t stage_turn(struct stage *stage, int64_t since);
/* A file in the run's directory, or NULL if it is not there. It lasts as long as the world. */
const char *stage_file(struct stage *stage, const struct staged_run *run, const char *name);
/* Awaits that text in what `status` reads, and returns all of it. */
const char *stage_published(struct stage *stage, const char *text);
/* Awaits the reply to STEM.req. */
const char *stage_reply(struct stage *stage, const struct staged_run *run, const char *stem);
/* A script with the variables of the first run, while the loop turns. */
struct outcome stage_inside(struct stage *stage, const char *script);

size_t stage_count_requests(struct stage *stage);
/* Summed over the audit trail; of every cause if `cause` is NULL. */
int64_t stage_count_rejections(struct stage *stage, const char *cause);
size_t stage_count_unretired(struct stage *stage);

#define assert_mentions(text, part) check_mentions(text, part, __FILE__, __LINE__)
void check_mentions(const char *text, const char *part, const char *file, int line);

#endif
