/* What the database itself refuses, whoever sends the SQL. */
#include "schema/store/decide.h"
#include "schema/store/events.h"
#include "schema/store/query.h"
#include "schema/store/submit.h"
#include "tests/support/ledger.h"

#include <string.h>

#define DECIDED "decided_by = 'me', decided_at = '2026-01-01T00:00:00.000Z', decided_seq = 1"
#define GRANTED DECIDED ", granted_kind = 'read', granted_target = target"
#define ASKED_COLUMNS "origin, kind, target, workspace, scope, asked_at"
#define ASKED_VALUES "'agent', 'read', '/z', '/w', '/w', '2026-01-01T00:00:00.000Z'"

/* Request 1 is pending, 2 denied, 3 approved for ever, and 4 revoked. */
static void populate(struct ledger *ledger)
{
    const char *run = ledger_start(ledger, "/w", 0);

    ledger_ask(ledger, run, "/a", SUBMIT_RECORDED);
    ledger_ask(ledger, run, "/b", SUBMIT_RECORDED);
    ledger_grant(ledger, "/w", "/c", (struct terms){0});
    ledger_grant(ledger, "/w", "/d", (struct terms){0});
    assert_done(ledger, requests_deny(ledger->store, &(int64_t){2}, 1, NULL, &ledger->err));
    assert_done(ledger, grants_revoke(ledger->store, &(int64_t){4}, 1, NULL, &ledger->err));
}

static void assert_sql_refused(struct ledger *ledger, const char *sql, const char *why)
{
    const char *answer = ledger_sql(ledger, sql);

    if (!strstr(answer, why))
        fail_msg("%s: wanted '%s', got '%s'", sql, why, answer);
}

static void only_the_legal_changes_of_state_pass(void **state)
{
    static const char *const states[] = {"pending", "approved", "denied", "revoked",
                                         "expired", "used",     "other"};
    struct ledger *ledger = *state;
    const char *passed = "";

    populate(ledger);
    for (int id = 1; id <= 4; id++) {
        for (size_t i = 0; i < COUNT_OF(states); i++) {
            const char *more = strcmp(states[i], "denied") == 0 ? ", " DECIDED : ", " GRANTED;
            const char *sql = world_text(
                ledger->world, "BEGIN; UPDATE requests SET state = '%s' %s WHERE id = %d; ROLLBACK",
                states[i], id == 1 ? more : "", id);

            if (!*ledger_sql(ledger, sql))
                passed = world_text(ledger->world, "%s %d:%s", passed, id, states[i]);
        }
    }
    assert_string_equal(passed, " 1:approved 1:denied 3:revoked");
}

static void an_approval_needs_a_decider_and_cannot_exceed_the_kind_asked(void **state)
{
    struct ledger *ledger = *state;

    populate(ledger);
    assert_sql_refused(ledger, "UPDATE requests SET state = 'approved' WHERE id = 1", "decision");
    assert_sql_refused(ledger, "UPDATE requests SET state = 'approved', " DECIDED " WHERE id = 1",
                       "terms");
    assert_sql_refused(ledger,
                       "UPDATE requests SET state = 'approved', " DECIDED
                       ", granted_kind = 'write', granted_target = target WHERE id = 1",
                       "granted_kind");
}

static void what_was_asked_and_decided_cannot_change(void **state)
{
    struct ledger *ledger = *state;

    populate(ledger);
    assert_sql_refused(
        ledger, "UPDATE requests SET state = 'approved', target = '/', " GRANTED " WHERE id = 1",
        "what was asked");
    assert_sql_refused(ledger,
                       "UPDATE requests SET state = 'revoked', granted_target = '/' WHERE id = 3",
                       "a decision cannot change");
    assert_sql_refused(ledger, "UPDATE requests SET state = 'revoked', rowid = 9 WHERE id = 3",
                       "illegal change");
    assert_sql_refused(ledger, "UPDATE requests SET note = 'x' WHERE id = 2", "illegal change");
    assert_sql_refused(ledger, "DELETE FROM requests", "requests are kept");
    ledger_assert_sound(ledger);
}

static void a_request_cannot_be_inserted_decided_or_over_another(void **state)
{
    struct ledger *ledger = *state;

    populate(ledger);
    assert_sql_refused(ledger,
                       "INSERT INTO requests(state, " ASKED_COLUMNS
                       ") VALUES ('approved', " ASKED_VALUES ")",
                       "new and pending");
    assert_sql_refused(ledger,
                       "REPLACE INTO requests(id, " ASKED_COLUMNS ") VALUES (2, " ASKED_VALUES ")",
                       "new and pending");
    assert_sql_refused(
        ledger, "INSERT INTO requests(signed, " ASKED_COLUMNS ") VALUES ('text', " ASKED_VALUES ")",
        "cannot store TEXT value");
}

static void events_are_append_only(void **state)
{
    struct ledger *ledger = *state;

    populate(ledger);
    assert_sql_refused(ledger, "UPDATE events SET at = '' WHERE seq = 1", "append-only");
    assert_sql_refused(ledger, "DELETE FROM events", "append-only");
    assert_sql_refused(ledger, "REPLACE INTO events SELECT * FROM events WHERE seq = 2",
                       "append-only");
}

static void an_id_is_not_reused_even_after_its_row_is_gone(void **state)
{
    struct ledger *ledger = *state;

    populate(ledger);
    ledger_tamper(ledger, "DELETE FROM requests");
    assert_int_equal(ledger_grant(ledger, "/w", "/e", (struct terms){0}), 5);
}

static const char *become_recorder(struct ledger *ledger)
{
    populate(ledger);
    const char *run = ledger_start(ledger, "/w", 0);

    store_close(&ledger->store);
    ledger->store = store_open(&ledger->places, STORE_RECORDER, &ledger->err);
    assert_done(ledger, ledger->store != NULL);
    return run;
}

static void a_recorder_can_ask_and_count_but_not_decide(void **state)
{
    struct ledger *ledger = *state;
    const char *run = become_recorder(ledger);
    struct store *store = ledger->store;
    struct error *err = &ledger->err;
    struct run other = ledger_new_run(ledger, "/w");
    json_auto_t *details = json_pack("[{s:i}]", "count", 2);
    struct approval approval = {.kind = KIND_READ, .target = "/"};

    ledger_ask(ledger, run, "/e", SUBMIT_RECORDED);
    ledger_ask(ledger, run, "/e", SUBMIT_DUPLICATE);
    assert_done(ledger, events_record(store, "request.rejected", "/w", run, details, err));
    assert_fails_with(ledger, events_record(store, "run.exit", "/w", run, details, err),
                      "recorder");
    assert_fails_with(ledger, ledger_approve(ledger, 1, (struct terms){0}), "recorder");
    assert_fails_with(ledger,
                      grants_create(store, "/w", "/w", &approval, 1, &(struct terms){0}, err),
                      "recorder");
    assert_int_equal(run_start(store, &other, NULL, 0, NULL, err), START_FAILED);
    ledger_assert_sound(ledger);
}

static void sqlite_refuses_a_recorder_any_other_statement(void **state)
{
    static const char *const statements[] = {
        ("UPDATE requests SET state = 'approved', " GRANTED " WHERE id = 1"),
        "INSERT INTO open_runs VALUES ('x')",
        "DELETE FROM nonces",
        "DROP TRIGGER requests_insert",
        "DROP TRIGGER temp.recorder_events",
        "CREATE TABLE more(x)",
        "PRAGMA writable_schema = ON",
        "ATTACH ':memory:' AS other",
    };
    struct ledger *ledger = *state;

    become_recorder(ledger);
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        assert_fails_with(ledger, store_execute(ledger->store, statements[i], NULL, &ledger->err),
                          "not authorized");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(only_the_legal_changes_of_state_pass),
        LEDGER_TEST(an_approval_needs_a_decider_and_cannot_exceed_the_kind_asked),
        LEDGER_TEST(what_was_asked_and_decided_cannot_change),
        LEDGER_TEST(a_request_cannot_be_inserted_decided_or_over_another),
        LEDGER_TEST(events_are_append_only),
        LEDGER_TEST(an_id_is_not_reused_even_after_its_row_is_gone),
        LEDGER_TEST(a_recorder_can_ask_and_count_but_not_decide),
        LEDGER_TEST(sqlite_refuses_a_recorder_any_other_statement),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
