/* The mirror to syslog. The linker sends syslog() here, so nothing reaches the system's. */
#include "schema/store/decide.h"
#include "tests/support/ledger.h"

#include <string.h>

static struct strings mirrored;

void keep_plain(int priority, const char *format, ...) __asm__("__wrap_syslog") PRINTF_LIKE(2, 3);
void keep_fortified(int priority, int flag, const char *format, ...) __asm__("__wrap___syslog_chk")
    PRINTF_LIKE(3, 4);

void keep_plain(int priority, const char *format, ...)
{
    va_list arguments;

    (void)priority;
    va_start(arguments, format);
    strings_adopt(&mirrored, xvasprintf(format, arguments));
    va_end(arguments);
}

void keep_fortified(int priority, int flag, const char *format, ...)
{
    va_list arguments;

    (void)priority, (void)flag;
    va_start(arguments, format);
    strings_adopt(&mirrored, xvasprintf(format, arguments));
    va_end(arguments);
}

static bool reopen_with(struct ledger *ledger, const char *config)
{
    world_write(ledger->world, world_text(ledger->world, "%s/config", ledger->places.config),
                config);
    store_close(&ledger->store);
    ledger->store = store_open(&ledger->places, STORE_FULL, &ledger->err);
    return ledger->store != NULL;
}

static void only_committed_events_are_mirrored_and_only_when_asked(void **state)
{
    struct ledger *ledger = *state;
    int64_t ids[] = {ledger_grant(ledger, "/w", "/a", (struct terms){0}), 99};

    assert_int_equal(mirrored.count, 0);
    assert_done(ledger, reopen_with(ledger, "syslog on\n"));
    assert_false(grants_revoke(ledger->store, ids, 2, NULL, &ledger->err));
    assert_int_equal(mirrored.count, 0);
    assert_done(ledger, grants_revoke(ledger->store, ids, 1, "100%s\n\x1b", &ledger->err));
    assert_int_equal(mirrored.count, 1);

    struct audit_result verdict = ledger_verify(ledger);

    assert_non_null(strstr(mirrored.items[0], "\"event\":\"grant.revoked\""));
    assert_non_null(strstr(mirrored.items[0], "\"note\":\"100%s\\n\\u001B\""));
    assert_non_null(strstr(mirrored.items[0], verdict.head.hash));
    strings_free(&mirrored);
}

static void a_mistake_in_the_config_does_not_silently_end_the_mirror(void **state)
{
    assert_fails_with(*state, reopen_with(*state, "syslog onn\n"), "config:1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(only_committed_events_are_mirrored_and_only_when_asked),
        LEDGER_TEST(a_mistake_in_the_config_does_not_silently_end_the_mirror),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
