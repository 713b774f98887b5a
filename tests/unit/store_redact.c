#include "common/text.h"
#include "schema/store/redact.h"
#include "tests/support/world.h"

#include <string.h>

#define R REDACTED

/* Checks the second of two arguments. */
static void check(const char *previous, const char *argument, const char *expected)
{
    AUTO(strings_free) struct strings command = {0};
    AUTO(strings_free) struct strings kept = {0};

    strings_add(&command, previous);
    strings_add(&command, argument);
    assert_true(redact_command(&command, &kept));
    assert_int_equal(kept.count, 2);
    assert_string_equal(kept.items[1], expected);
}

static void the_value_of_a_secret_name_is_hidden(void **state)
{
    (void)state;
    check("--api-key", "two words", R);
    check("tool", "--password=two words", "--password=" R);
    check("env", "AWS_SECRET_ACCESS_KEY=a/b+c", "AWS_SECRET_ACCESS_KEY=" R);
    check("env", "PGPASSWORD=x", "PGPASSWORD=" R);
    check("tool", "--apiKey=x", "--apiKey=" R);
    check("-u", "me:hunter2", "me:" R);
}

static void secrets_within_an_argument_are_hidden_and_the_rest_stays(void **state)
{
    (void)state;
    check("-c", "TOKEN=abc make && ls", "TOKEN=" R " make && ls");
    check("-c", "x --token 'a b'; y --pass=\"c d\" z", "x --token '" R "'; y --pass=\"" R "\" z");
    check("-H", "Authorization: Basic abc==", "Authorization: " R);
    check("-c", "echo Bearer abc def", "echo Bearer " R " def");
    check("-d", "{\"password\": \"a,b\", \"n\": 1}", "{\"password\": \"" R "\", \"n\": 1}");
    check("curl", "https://me:p@ss@example.com:8/a?token=b&c=d",
          "https://me:" R "@example.com:8/a?token=" R "&c=d");
}

static void a_token_is_known_by_its_looks(void **state)
{
    (void)state;
    check("tool", "use sk-test-0000000000000000 here", "use " R " here");
    check("git", "https://ghp_0000000000000000@example.com/r", "https://" R "@example.com/r");
    check("tool", "eyJ0000000000000000.e30.c2ln", R);
    check("tool", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF", R);
}

static void ordinary_arguments_stay(void **state)
{
    static const char *const plain[] = {
        "",
        "--max-tokens=100",
        "monkey=1",
        "--bypass",
        "fix the token parser: it drops a key",
        "http://localhost:8080/a@b",
        "0123456789abcdef0123456789abcdef01234567",
        "123e4567-e89b-12d3-a456-426614174000",
        "/srv/sk-learn/npm_config_registry",
        "not UTF-8 \xff",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        check("tool", plain[i], plain[i]);
    check("--no-auth", "--verbose", "--verbose");
    check("--user", "1000:1000", "1000:1000");
}

static void what_is_cut_is_counted(void **state)
{
    AUTO(strings_free) struct strings command = {0};
    AUTO(strings_free) struct strings kept = {0};

    (void)state;
    for (int i = 0; i < 10; i++)
        strings_adopt(&command, xasprintf("%0*d", REDACT_ARGUMENT_LIMIT + 5, 0));
    assert_false(redact_command(&command, &kept));
    assert_int_equal(kept.count, 9);
    assert_true(text_ends_with(kept.items[0], "000[cut: 5 more bytes]"));
    assert_string_equal(kept.items[8], "[cut: 2 more arguments]");
}

/* Under the sanitizers this also finds a read past the end of an argument that stops short. */
static void every_prefix_of_a_tricky_argument_keeps_its_secret(void **state)
{
    static const char tricky[] = "a://u:ZZ@h --key \"ZZ\" 'token': 'ZZ' bearer ZZ pass='ZZ";
    size_t first = (size_t)(strchr(tricky, '@') - tricky);

    (void)state;
    for (size_t length = 0; length < sizeof tricky; length++) {
        AUTO(strings_free) struct strings command = {0};
        AUTO(strings_free) struct strings kept = {0};

        strings_adopt(&command, xstrndup(tricky, length));
        assert_true(redact_command(&command, &kept));
        if (length > first)
            assert_null(strchr(kept.items[0], 'Z'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_value_of_a_secret_name_is_hidden),
        cmocka_unit_test(secrets_within_an_argument_are_hidden_and_the_rest_stays),
        cmocka_unit_test(a_token_is_known_by_its_looks),
        cmocka_unit_test(ordinary_arguments_stay),
        cmocka_unit_test(what_is_cut_is_counted),
        cmocka_unit_test(every_prefix_of_a_tricky_argument_keeps_its_secret),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
