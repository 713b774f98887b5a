/* `doctor`, `verify` and docs/platforms.md give the same list of what the backend cannot keep. */
#include "common/linux/landlock.h"
#include "launcher/sandbox/landlock/backend.h"
#include "tests/support/world.h"

struct landlock_rights __wrap_landlock_supported(void);

struct landlock_rights __wrap_landlock_supported(void)
{
    return (struct landlock_rights){.files = mock()};
}

static size_t count_shortfalls(uint64_t rights)
{
    AUTO(strings_free) struct strings sentences = {0};

    will_return(__wrap_landlock_supported, rights);
    landlock_backend.shortfalls(&sentences);
    return sentences.count;
}

static void the_docs_have_the_oldest_kernels_list(void **state)
{
    AUTO(strings_free) struct strings sentences = {0};
    AUTO(buffer_free) struct buffer expected = {0};

    will_return(__wrap_landlock_supported, LANDLOCK_REFER - 1);
    landlock_backend.shortfalls(&sentences);
    for (size_t i = 0; i < sentences.count; i++)
        buffer_printf(&expected, "- %s\n", sentences.items[i]);
    assert_prints(shell(*state, "sed -n '/^### What it cannot keep/,/^## /p' "
                                "\"$FIXTURES/platforms.md\" | grep '^- '"),
                  buffer_text(&expected));
}

static void newer_kernels_fall_short_less(void **state)
{
    const size_t newest = count_shortfalls(LANDLOCK_ALL_FILES);

    (void)state;
    assert_int_equal(count_shortfalls(LANDLOCK_RESOLVE_UNIX - 1), newest + 1);
    assert_int_equal(count_shortfalls(LANDLOCK_REFER - 1), newest + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_docs_have_the_oldest_kernels_list),
        cmocka_unit_test(newer_kernels_fall_short_less),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
