/* Each kind of tampering, and the event that is named for it. */
#include "common/clock.h"
#include "schema/store/decide.h"
#include "schema/store/event_row.h"
#include "schema/store/events.h"
#include "schema/store/query.h"
#include "schema/store/submit.h"
#include "tests/support/ledger.h"

#include <string.h>
#include <unistd.h>

/*
 * 1 run.start, 2 and 3 request.received, 4 request.approved (request 1), 5 request.denied
 * (request 2), 6 run.exit, 7 grant.created (request 3), 8 grant.revoked, 9 run.start.
 */
static int populate(void **state)
{
    ledger_setup(state);
    struct ledger *ledger = *state;
    const char *run = ledger_start(ledger, "/w", 0);

    ledger_ask(ledger, run, "/a", SUBMIT_RECORDED);
    ledger_ask(ledger, run, "/b", SUBMIT_RECORDED);
    assert_done(ledger, ledger_approve(ledger, 1, (struct terms){.span = DAY}));
    assert_done(ledger, requests_deny(ledger->store, &(int64_t){2}, 1, "no", &ledger->err));
    assert_done(ledger, run_finish(ledger->store, run, 0, NULL, true, &ledger->err));
    ledger_grant(ledger, "/w", "/c", (struct terms){.note = "first"});
    assert_done(ledger, grants_revoke(ledger->store, &(int64_t){3}, 1, "second", &ledger->err));
    ledger_start(ledger, "/w", 1);
    ledger_tamper(ledger, "CREATE TABLE old_events AS SELECT * FROM events;"
                          "CREATE TABLE old_requests AS SELECT * FROM requests");
    return 0;
}

#define VERIFY_TEST(test) cmocka_unit_test_setup_teardown(test, populate, ledger_teardown)

static void assert_blamed(struct ledger *ledger, int64_t seq, const char *text)
{
    struct audit_result verdict = ledger_verify(ledger);

    if (verdict.bad_seq != seq || !strstr(verdict.problem, text))
        fail_msg("wanted '%s' at %d, got '%s' at %d", text, (int)seq, verdict.problem,
                 (int)verdict.bad_seq);
}

/* As someone would who has read the format. The head file is left alone. */
static void rehash(struct ledger *ledger)
{
    AUTO(buffer_free) struct buffer sql = {0};
    struct chain_link link = chain_origin();
    struct query query =
        query_start(ledger->store, "SELECT " EVENT_COLUMNS " FROM events", NULL, &ledger->err);

    while (query_next(&query)) {
        struct chain_row row = event_from_query(&query);

        link = chain_next(link.hash, &row);
        buffer_printf(&sql, "UPDATE events SET hash = '%s' WHERE seq = %d;", link.hash,
                      (int)row.seq);
    }
    query_end(&query);
    ledger_tamper(ledger, buffer_text(&sql));
}

static void set_head(struct ledger *ledger, const char *content)
{
    world_write(ledger->world, ledger_file(ledger, STORE_HEAD_FILE), content);
}

static void an_honest_store_passes(void **state)
{
    struct audit_result verdict = ledger_verify(*state);

    assert_string_equal(verdict.problem, "");
    assert_int_equal(verdict.head.seq, 9);
    assert_int_equal(verdict.head_file_seq, 9);
    assert_int_equal(verdict.requests, 3);
    assert_int_equal(verdict.signatures, 2);
}

/* The value comes from Python's hashlib, used as in docs/audit.md. */
static void the_hash_follows_the_documented_format(void **state)
{
    struct chain_row row = {12, "2026-01-31T09:30:00.250Z", "a.b", NULL, 7, "run", "{}", NULL};
    struct chain_link origin = chain_origin();
    struct chain_link link = chain_next(origin.hash, &row);

    (void)state;
    assert_string_equal(link.hash,
                        "17aa517cbac46a81d24599e197a2d686c29e39014053f1fd094b36e8e3fab3f2");
}

static void an_edit_of_any_column_of_an_event_is_named(void **state)
{
    static const char *const edits[] = {
        "at = '2020-01-01T00:00:00.000Z'",
        "event = 'request.denied'",
        "workspace = NULL",
        "request = -1",
        "run = 'x'",
        "detail = replace(detail, '/a', '/z')",
        "detail = detail || char(0) || 'hidden'",
        "hash = upper(hash)",
    };
    struct ledger *ledger = *state;

    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        ledger_tamper(ledger,
                      world_text(ledger->world, "UPDATE events SET %s WHERE seq = 4", edits[i]));
        assert_blamed(ledger, 4, "does not match its hash");
        ledger_tamper(ledger, "REPLACE INTO events SELECT * FROM old_events");
        ledger_assert_sound(ledger);
    }
    ledger_tamper(ledger, "UPDATE events SET run = '' WHERE seq = 7");
    assert_blamed(ledger, 7, "does not match");
    ledger_tamper(ledger, "UPDATE events SET request = 0 WHERE seq = 6");
    assert_blamed(ledger, 6, "does not match");
}

static void a_deleted_event_is_named(void **state)
{
    ledger_tamper(*state, "DELETE FROM events WHERE seq IN (3, 4)");
    assert_blamed(*state, 3, "is missing");
    ledger_tamper(*state, "DELETE FROM events WHERE seq = 1");
    assert_blamed(*state, 1, "is missing");
}

static void reordered_events_are_named(void **state)
{
    ledger_tamper(*state, "UPDATE events SET seq = -seq WHERE seq IN (4, 5);"
                          "UPDATE events SET seq = 9 + seq WHERE seq < 0");
    assert_blamed(*state, 4, "moved");
}

static void insert_copy(struct ledger *ledger, int seq)
{
    ledger_tamper(ledger, world_text(ledger->world,
                                     "INSERT INTO events SELECT %d, at, event, workspace, request, "
                                     "run, detail, hash FROM events WHERE seq = 2",
                                     seq));
}

static void an_inserted_event_is_named(void **state)
{
    struct ledger *ledger = *state;

    insert_copy(ledger, 10);
    assert_blamed(ledger, 10, "inserted");
    ledger_tamper(ledger, "UPDATE events SET seq = -seq WHERE seq > 5;"
                          "UPDATE events SET seq = 1 - seq WHERE seq < 0");
    insert_copy(ledger, 6);
    assert_blamed(ledger, 6, "inserted");
    insert_copy(ledger, -3);
    assert_blamed(ledger, -3, "inserted");
}

/* The first write after such a loss only revokes the grants. */
static void start_after_loss(struct ledger *ledger)
{
    struct run run = ledger_new_run(ledger, "/w");

    assert_fails_with(ledger,
                      run_start(ledger->store, &run, &(int64_t){1}, 1, NULL, &ledger->err) ==
                          START_RECORDED,
                      "every grant was revoked");
    assert_int_equal(ledger_state(ledger, 1), STATE_REVOKED);
    ledger_start(ledger, "/w", 0);
}

static void a_recorder_cannot_write_past_a_cut_tail_while_there_are_grants(void **state)
{
    struct ledger *ledger = *state;
    AUTO(store_close)
    struct store *recorder = store_open(&ledger->places, STORE_RECORDER, &ledger->err);
    json_auto_t *details = json_pack("[{}]");

    ledger_tamper(ledger, "DELETE FROM events WHERE seq = 9");
    assert_fails_with(
        ledger, events_record(recorder, "request.rejected", NULL, NULL, details, &ledger->err),
        "has lost its last events");
    start_after_loss(ledger);
    assert_done(ledger,
                events_record(recorder, "request.rejected", NULL, NULL, details, &ledger->err));
}

static void a_cut_tail_is_named_and_later_events_do_not_hide_it(void **state)
{
    ledger_tamper(*state, "DELETE FROM events WHERE seq = 9; DELETE FROM open_runs");
    assert_blamed(*state, 9, "the tail was cut");
    start_after_loss(*state);
    assert_blamed(*state, 9, "is missing");
    ledger_tamper(*state, "DELETE FROM events");
    assert_blamed(*state, 1, "the tail was cut");
}

static void a_rehashed_chain_differs_from_the_head_and_later_events_do_not_hide_it(void **state)
{
    ledger_tamper(*state, "UPDATE events SET detail = '{\"status\":1}' WHERE seq = 6");
    rehash(*state);
    assert_blamed(*state, 9, "rewritten");
    start_after_loss(*state);
    assert_blamed(*state, 10, "rewritten");
}

static void a_head_kept_elsewhere_finds_what_the_head_file_cannot(void **state)
{
    struct ledger *ledger = *state;
    struct audit_result before = ledger_verify(ledger);
    struct audit_result after = {0};

    ledger_start(ledger, "/w", 0);
    assert_done(ledger, verify_store(ledger->store, before.head.hash, &after, &ledger->err));
    assert_string_equal(after.problem, "");
    assert_int_equal(after.anchor_seq, 9);
    ledger_tamper(ledger, "UPDATE events SET detail = '{\"status\":1}' WHERE seq = 6");
    rehash(ledger);
    set_head(ledger, "");
    ledger_assert_sound(ledger);
    assert_done(ledger, verify_store(ledger->store, before.head.hash, &after, &ledger->err));
    assert_non_null(strstr(after.problem, "no event has the hash"));
}

static void a_head_that_lags_is_fine_and_catches_up(void **state)
{
    struct ledger *ledger = *state;

    set_head(ledger, ledger_sql(ledger, "SELECT seq || ' ' || hash FROM events WHERE seq = 4"));
    ledger_assert_sound(ledger);
    ledger_start(ledger, "/w", 0);
    assert_int_equal(ledger_verify(ledger).head_file_seq, 10);
    ledger_assert_sound(ledger);
}

static void a_missing_or_damaged_head_is_reported(void **state)
{
    struct ledger *ledger = *state;

    set_head(ledger, "9 not-a-hash\n");
    assert_blamed(ledger, 0, "damaged");
    set_head(ledger, world_text(ledger->world, "%0200d", 0));
    assert_blamed(ledger, 0, "damaged");
    ledger_start(ledger, "/w", 0);
    ledger_assert_sound(ledger);
    assert_int_equal(unlink(ledger_file(ledger, STORE_HEAD_FILE)), 0);
    assert_blamed(ledger, 0, "cannot be ruled out");
}

static void an_edit_of_any_column_of_a_request_is_named(void **state)
{
    static const struct {
        const char *column;
        const char *value;
        int seq;
    } edits[] = {
        {"state", "'revoked'", 4},
        {"origin", "'person'", 2},
        {"kind", "'write'", 2},
        {"target", "'/z'", 2},
        {"reason", "NULL", 2},
        {"workspace", "'/z'", 2},
        {"scope", "'/z'", 2},
        {"run", "'z'", 2},
        {"earlier_denial", "2", 2},
        {"asked_at", "'2020-01-01'", 2},
        {"granted_target", "'/'", 4},
        {"granted_kind", "'write'", 4},
        {"once", "1", 4},
        {"everywhere", "1", 4},
        {"expires_at", "NULL", 4},
        {"decided_by", "'z'", 4},
        {"decided_seq", "99", 4},
        {"decided_at", "'2020-01-01'", 4},
        {"note", "'z'", 4},
    };
    struct ledger *ledger = *state;

    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *column = edits[i].column;

        ledger_tamper(ledger, world_text(ledger->world, "UPDATE requests SET %s = %s WHERE id = 1",
                                         column, edits[i].value));
        assert_blamed(ledger, edits[i].seq, world_text(ledger->world, "in its %s", column));
        ledger_tamper(ledger, world_text(ledger->world,
                                         "UPDATE requests SET %s = (SELECT %s FROM old_requests "
                                         "WHERE id = 1) WHERE id = 1",
                                         column, column));
    }
    ledger_assert_sound(ledger);
}

static void a_revived_grant_is_named(void **state)
{
    ledger_tamper(*state, "UPDATE requests SET state = 'approved', note = 'first' WHERE id = 3");
    assert_blamed(*state, 8, "request 3 disagrees with event 8 in its state");
}

static void an_added_malformed_or_deleted_request_is_named(void **state)
{
    struct ledger *ledger = *state;
    struct requests requests = {0};

    ledger_tamper(ledger, "INSERT INTO requests(origin, kind, target, workspace, scope, asked_at) "
                          "VALUES ('agent', 'read', '/z', '/w', '/w', '2026-01-01')");
    assert_blamed(ledger, 0, "request 4 is in the table, but no event");
    ledger_tamper(ledger, "UPDATE requests SET state = 'approved' WHERE id = 2");
    assert_blamed(ledger, 3, "request 2 is malformed");
    assert_fails_with(
        ledger, requests_list(ledger->store, &(struct request_filter){0}, &requests, &ledger->err),
        "corrupt");
    ledger_tamper(ledger, "DELETE FROM requests WHERE id = 1");
    assert_blamed(ledger, 2, "request 1 of event 2 is missing");
}

static void a_wrong_signature_is_named(void **state)
{
    ledger_tamper(*state, "UPDATE requests SET signed = (SELECT signed FROM requests WHERE id = 1) "
                          "WHERE id = 2");
    assert_blamed(*state, 3, "lacks a valid signature");
    ledger_tamper(*state, "UPDATE requests SET signed = NULL WHERE id = 1");
    assert_blamed(*state, 2, "lacks a valid signature");
}

static void a_request_rewritten_everywhere_still_fails_its_signature(void **state)
{
    ledger_tamper(*state, "UPDATE requests SET reason = 'for a jest', "
                          "signed = CAST(replace(signed, 'a test', 'a jest') AS BLOB) WHERE id = 2;"
                          "UPDATE events SET detail = replace(detail, 'a test', 'a jest') "
                          "WHERE seq = 3");
    rehash(*state);
    set_head(*state, "");
    assert_blamed(*state, 3, "lacks a valid signature");
}

static void a_second_decision_in_a_rehashed_chain_is_named(void **state)
{
    ledger_tamper(*state, "INSERT INTO events SELECT 10, at, event, workspace, 2, run, detail, '' "
                          "FROM events WHERE seq = 4");
    rehash(*state);
    assert_blamed(*state, 10, "cannot follow");
}

static void a_key_revived_or_dropped_is_named(void **state)
{
    ledger_tamper(*state, "DELETE FROM open_runs");
    assert_blamed(*state, 9, "missing from open_runs");
    ledger_tamper(*state, "INSERT INTO open_runs SELECT run FROM events WHERE seq = 1");
    assert_blamed(*state, 1, "no unretired key");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFY_TEST(an_honest_store_passes),
        VERIFY_TEST(the_hash_follows_the_documented_format),
        VERIFY_TEST(an_edit_of_any_column_of_an_event_is_named),
        VERIFY_TEST(a_deleted_event_is_named),
        VERIFY_TEST(reordered_events_are_named),
        VERIFY_TEST(an_inserted_event_is_named),
        VERIFY_TEST(a_recorder_cannot_write_past_a_cut_tail_while_there_are_grants),
        VERIFY_TEST(a_cut_tail_is_named_and_later_events_do_not_hide_it),
        VERIFY_TEST(a_rehashed_chain_differs_from_the_head_and_later_events_do_not_hide_it),
        VERIFY_TEST(a_head_kept_elsewhere_finds_what_the_head_file_cannot),
        VERIFY_TEST(a_head_that_lags_is_fine_and_catches_up),
        VERIFY_TEST(a_missing_or_damaged_head_is_reported),
        VERIFY_TEST(an_edit_of_any_column_of_a_request_is_named),
        VERIFY_TEST(a_revived_grant_is_named),
        VERIFY_TEST(an_added_malformed_or_deleted_request_is_named),
        VERIFY_TEST(a_wrong_signature_is_named),
        VERIFY_TEST(a_request_rewritten_everywhere_still_fails_its_signature),
        VERIFY_TEST(a_second_decision_in_a_rehashed_chain_is_named),
        VERIFY_TEST(a_key_revived_or_dropped_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
