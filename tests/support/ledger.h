/* A world with an open store, and short ways to put runs, requests and decisions in it. */
#ifndef WICKET_TESTS_SUPPORT_LEDGER_H
#define WICKET_TESTS_SUPPORT_LEDGER_H

#include "broker/verify_store.h"
#include "schema/store/decide.h"
#include "schema/store/requests.h"
#include "schema/store/runs.h"
#include "schema/store/submit.h"
#include "tests/support/world.h"

struct ledger {
    struct world *world;
    struct places places;
    struct store *store;
    struct error err;
    unsigned counter; /* for ids and nonces */
};

int ledger_setup(void **state);
int ledger_teardown(void **state);
#define LEDGER_TEST(test) cmocka_unit_test_setup_teardown(test, ledger_setup, ledger_teardown)

/* Fails the test with the ledger's error unless the call succeeds. */
#define assert_done(ledger, call) check_done(ledger, call, __FILE__, __LINE__)
/* The call fails, with `text` in the cause. */
#define assert_fails_with(ledger, call, text) check_fails(ledger, call, text, __FILE__, __LINE__)
void check_done(struct ledger *ledger, bool done, const char *file, int line);
void check_fails(struct ledger *ledger, bool done, const char *text, const char *file, int line);

/* A run that is not recorded yet. Its texts last as long as the world; its scope is its path. */
struct run ledger_new_run(struct ledger *ledger, const char *workspace);
/* Records a run with the slot, unless that is 0, and returns its id. */
const char *ledger_start(struct ledger *ledger, const char *workspace, int64_t slot);
/* Signs and submits, with a fresh nonce if `nonce` is NULL. */
bool ledger_submit(struct ledger *ledger, const char *run, enum kind kind, const char *target,
                   const char *nonce, struct submit_result *result);
/* Asks to read the target, which must come to `outcome`, and returns the id. */
int64_t ledger_ask(struct ledger *ledger, const char *run, const char *target,
                   enum submit_outcome outcome);
/* Approves just what was asked. */
bool ledger_approve(struct ledger *ledger, int64_t id, struct terms terms);
/* A standing grant to read. */
int64_t ledger_grant(struct ledger *ledger, const char *workspace, const char *target,
                     struct terms terms);
enum request_state ledger_state(struct ledger *ledger, int64_t id);
struct audit_result ledger_verify(struct ledger *ledger);
void ledger_assert_sound(struct ledger *ledger);

/* The path of a file in the state directory. */
const char *ledger_file(struct ledger *ledger, const char *name);
/* Runs SQL on a plain connection of its own. Gives "a|b\n" for each row, or "error: TEXT". */
const char *ledger_sql(struct ledger *ledger, const char *sql);
/* The same with triggers and CHECKs switched off; an error fails the test. */
void ledger_tamper(struct ledger *ledger, const char *sql);

#endif
