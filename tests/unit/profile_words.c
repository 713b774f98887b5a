/* The line syntax that profiles and the config file share. */
#include "common/words.h"
#include "tests/support/plans.h"

#include <string.h>

static bool collect(void *context, const struct strings *words, unsigned line, struct error *err)
{
    (void)err;
    buffer_printf(context, "%u", line);
    for (size_t i = 0; i < words->count; i++)
        buffer_printf(context, "<%s>", words->items[i]);
    return true;
}

static void assert_words(const char *text, const char *expected)
{
    AUTO(buffer_free) struct buffer seen = {0};
    struct error err = {0};
    if (!words_parse("f", text, strlen(text), collect, &seen, &err))
        fail_msg("%s", err.cause);
    assert_string_equal(buffer_text(&seen), expected);
}

static void assert_bytes_refused(const char *text, size_t length, const char *cause)
{
    AUTO(buffer_free) struct buffer seen = {0};
    struct error err = {0};
    assert_false(words_parse("f", text, length, collect, &seen, &err));
    assert_contains(err.cause, cause);
}

#define assert_text_refused(text, cause) assert_bytes_refused(text, sizeof(text) - 1, cause)

static void comments_and_blank_lines_are_skipped(void **state)
{
    (void)state;
    assert_words("# one\n\n a b # \"two\nc#d\n", "3<a><b>4<c#d>");
    assert_words("", "");
}

static void quotes_keep_spaces_and_escapes(void **state)
{
    (void)state;
    assert_words("\"a b\" x=\"# \\\"\\\\\"y \"\" a\\b", "1<a b><x=# \"\\y><><a\\b>");
}

static void every_line_ending_reads_the_same(void **state)
{
    (void)state;
    assert_words("a\r\n\r\nb \r\n", "1<a>3<b>");
    assert_words("a\r\rb", "1<a>3<b>");
}

static void a_byte_order_mark_is_ignored(void **state)
{
    (void)state;
    assert_words("\ufeff# c\n\ufeffa b", "2<a><b>");
}

static void tabs_and_no_break_spaces_are_blanks(void **state)
{
    (void)state;
    assert_words("\ta\u00a0b\u202fc\u3000\t \"d\u00a0e\"", "1<a><b><c><d\u00a0e>");
}

static void accents_and_apostrophes_are_text(void **state)
{
    (void)state;
    assert_words("/caf\u00e9/Ann's/Bo\u2019s", "1</caf\u00e9/Ann's/Bo\u2019s>");
}

static void a_comment_may_be_in_any_encoding(void **state)
{
    (void)state;
    assert_words("a # caf\xe9", "1<a>");
}

static void curly_quotes_are_refused(void **state)
{
    (void)state;
    assert_text_refused("\ndeny \u201ca\u201d", "f:2: \u201c does not quote");
    assert_text_refused("deny \u2018a\u2019", "does not quote");
}

static void single_quotes_are_refused(void **state)
{
    (void)state;
    assert_text_refused("deny '/a'", "' does not quote");
}

static void an_open_quote_is_refused(void **state)
{
    (void)state;
    assert_text_refused("a \"b\nc\"", "f:1: a quote is not closed");
}

static void an_unknown_escape_is_refused(void **state)
{
    (void)state;
    assert_text_refused("\"a\\n\"", "backslash");
    assert_text_refused("\"a\\", "backslash");
}

static void utf16_is_refused(void **state)
{
    (void)state;
    assert_text_refused("\xff\xfer\0e\0", "UTF-16");
}

static void latin1_is_refused(void **state)
{
    (void)state;
    assert_text_refused("deny /caf\xe9", "0xe9 is not UTF-8");
}

static void invisible_characters_are_refused(void **state)
{
    (void)state;
    assert_text_refused("deny /a\u200b", "U+200B");
    assert_text_refused("\x1b[0m", "U+001B");
}

static void a_line_has_a_limit(void **state)
{
    (void)state;
    char line[8193];
    memset(line, 'a', sizeof line);
    assert_bytes_refused(line, sizeof line, "longer than 8192 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_and_blank_lines_are_skipped),
        cmocka_unit_test(quotes_keep_spaces_and_escapes),
        cmocka_unit_test(every_line_ending_reads_the_same),
        cmocka_unit_test(a_byte_order_mark_is_ignored),
        cmocka_unit_test(tabs_and_no_break_spaces_are_blanks),
        cmocka_unit_test(accents_and_apostrophes_are_text),
        cmocka_unit_test(a_comment_may_be_in_any_encoding),
        cmocka_unit_test(curly_quotes_are_refused),
        cmocka_unit_test(single_quotes_are_refused),
        cmocka_unit_test(an_open_quote_is_refused),
        cmocka_unit_test(an_unknown_escape_is_refused),
        cmocka_unit_test(utf16_is_refused),
        cmocka_unit_test(latin1_is_refused),
        cmocka_unit_test(invisible_characters_are_refused),
        cmocka_unit_test(a_line_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
