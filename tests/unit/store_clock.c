/* Expiry, and a clock that jumps. */
#include "common/clock.h"
#include "schema/audit/history.h"
#include "schema/store/decide.h"
#include "schema/store/submit.h"
#include "tests/support/ledger.h"

#define START INT64_C(1800000000000)

/* The linker sends the store's calls of clock_now() here. */
int64_t pretend_now(void) __asm__("__wrap_clock_now");
static int64_t pretended;

int64_t pretend_now(void)
{
    return pretended;
}

static int64_t grant_at(struct ledger *ledger, int64_t instant, int64_t span)
{
    pretended = instant;
    return ledger_grant(ledger, "/w", "/a", (struct terms){.span = span});
}

/* "IN_FORCE/NEWLY_EXPIRED" at a start at that instant. */
static const char *start_at(struct ledger *ledger, int64_t instant)
{
    AUTO(requests_free) struct requests in_force = {0};
    AUTO(requests_free) struct requests expired = {0};

    pretended = instant;
    assert_done(ledger, grants_for_start(ledger->store, "/w", &in_force, &expired, &ledger->err));
    return world_text(ledger->world, "%zu/%zu", in_force.count, expired.count);
}

static void a_grant_expires_on_time_and_that_is_recorded_once(void **state)
{
    struct ledger *ledger = *state;
    int64_t id = grant_at(ledger, START, HOUR);

    assert_string_equal(start_at(ledger, START + HOUR - 1), "1/0");
    pretended = START + HOUR;
    assert_int_equal(ledger_state(ledger, id), STATE_EXPIRED);
    assert_fails_with(ledger, grants_revoke(ledger->store, &id, 1, NULL, &ledger->err), "expired");
    assert_string_equal(start_at(ledger, START + HOUR), "0/1");
    assert_string_equal(start_at(ledger, START + HOUR), "0/0");
    assert_string_equal(start_at(ledger, START), "0/0");
    ledger_assert_sound(ledger);
}

static void a_grant_that_expires_during_a_start_is_stale(void **state)
{
    struct ledger *ledger = *state;
    int64_t id = grant_at(ledger, START, HOUR);
    struct run run = ledger_new_run(ledger, "/w");

    pretended = START + HOUR;
    assert_int_equal(run_start(ledger->store, &run, &id, 1, NULL, &ledger->err), START_STALE);
    ledger_ask(ledger, ledger_start(ledger, "/w", 0), "/a", SUBMIT_RECORDED);
}

static void an_expiry_that_no_start_recorded_survives_the_clock_going_back(void **state)
{
    struct ledger *ledger = *state;

    grant_at(ledger, START, MINUTE);
    pretended = START + MINUTE;
    ledger_start(ledger, "/other", 0);
    pretended = START + SECOND;
    ledger_start(ledger, "/other", 0);
    assert_string_equal(start_at(ledger, START + SECOND), "0/1");
    assert_string_equal(ledger_sql(ledger,
                                   "SELECT json_extract(detail, '$.clock_set_back') FROM events "
                                   "WHERE event = 'grant.expired'"),
                        "1\n");
}

static void a_grant_made_while_the_clock_was_ahead_does_not_last_until_then(void **state)
{
    struct ledger *ledger = *state;

    grant_at(ledger, START + 1000 * DAY, HOUR);
    assert_string_equal(start_at(ledger, START), "0/1");
}

static void a_clock_that_was_once_ahead_does_not_spoil_later_grants(void **state)
{
    struct ledger *ledger = *state;

    grant_at(ledger, START + 1000 * DAY, 0);
    grant_at(ledger, START, HOUR);
    assert_string_equal(start_at(ledger, START + MINUTE), "2/0");
    assert_string_equal(start_at(ledger, START + HOUR), "1/1");
    ledger_assert_sound(ledger);
}

static void a_small_step_back_costs_no_grant_and_a_large_one_gains_no_time(void **state)
{
    struct ledger *ledger = *state;

    grant_at(ledger, START, 7 * DAY);
    pretended = START + 6 * DAY;
    ledger_start(ledger, "/w", 0);
    assert_string_equal(start_at(ledger, START + 6 * DAY - MINUTE), "1/0");
    assert_string_equal(start_at(ledger, START + DAY), "0/1");
}

static void add_seq(void *seqs, const json_t *line)
{
    buffer_printf(seqs, "%d", (int)json_integer_value(json_object_get(line, "seq")));
}

static void since_goes_by_each_events_own_time(void **state)
{
    static const int hours[] = {0, 5, 1, 3, 2};
    struct ledger *ledger = *state;
    AUTO(buffer_free) struct buffer seqs = {0};
    int64_t position = 0;

    for (size_t i = 0; i < COUNT_OF(hours); i++)
        grant_at(ledger, START + hours[i] * HOUR, 0);
    assert_done(ledger,
                history_read(ledger->store, &(struct history_filter){.since = START + 3 * HOUR},
                             &position, add_seq, &seqs, &ledger->err));
    assert_string_equal(buffer_text(&seqs), "24");
    assert_int_equal(position, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(a_grant_expires_on_time_and_that_is_recorded_once),
        LEDGER_TEST(a_grant_that_expires_during_a_start_is_stale),
        LEDGER_TEST(an_expiry_that_no_start_recorded_survives_the_clock_going_back),
        LEDGER_TEST(a_grant_made_while_the_clock_was_ahead_does_not_last_until_then),
        LEDGER_TEST(a_clock_that_was_once_ahead_does_not_spoil_later_grants),
        LEDGER_TEST(a_small_step_back_costs_no_grant_and_a_large_one_gains_no_time),
        LEDGER_TEST(since_goes_by_each_events_own_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
