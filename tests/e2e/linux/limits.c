/* Limits on any Linux host. Hogs, and all that needs cgroups, are in tests/vm/limits.c. */
#include "launcher/sandbox/limits/limits.h"
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>

/* It stops by itself. */
#define FORK_LOOP "i=0; while [ $i -lt 30 ]; do sleep 600 & i=$((i + 1)); echo $i >started; done"

/* Either it is enforced, as the survey for `doctor` says, or the command does not start. */
static bool starts_if_supported(struct world *world, const char *name, const char *value,
                                const char *script)
{
    struct limit_support support[LIMIT_SUPPORT_COUNT];
    const struct outcome run =
        sandboxed(world, world_text(world, "--limit %s=%s", name, value), script);
    bool is_supported = false;

    limits_survey(true, support);
    for (size_t i = 0; i < COUNT_OF(support); i++)
        is_supported |= strcmp(support[i].name, name) == 0 && support[i].means != NULL;
    assert_status(shell(world, "test -e started"), is_supported ? 0 : 1);
    if (!is_supported)
        assert_says(assert_status(run, 125), world_text(world, "--limit %s=none", name));
    return is_supported;
}

/* The survey and the run must have the same way to the user's systemd. */
static int setup(void **state)
{
    const int status = world_setup(state);

    return status | unsetenv("XDG_RUNTIME_DIR") | unsetenv("DBUS_SESSION_BUS_ADDRESS");
}

static void a_limit_on_processes_holds_or_stops_the_start(void **state)
{
    struct world *world = *state;

    if (starts_if_supported(world, "processes", "10", FORK_LOOP))
        assert_prints(shell(world, "cat started"), "9\n");
    assert_prints(sandboxed(world, "--limit processes=none", FORK_LOOP "; cat started"), "30\n");
}

static void a_limit_on_memory_applies_or_stops_the_start(void **state)
{
    (void)starts_if_supported(*state, "memory", "1G", "touch started");
}

static void a_limit_on_cpu_applies_or_stops_the_start(void **state)
{
    (void)starts_if_supported(*state, "cpu", "100%", "touch started");
}

static void the_built_in_bound_is_as_the_survey_says(void **state)
{
    struct limit_support support[LIMIT_SUPPORT_COUNT];
    const struct outcome run = sandboxed(*state, "", "prlimit --nproc --noheadings --raw -o HARD");

    limits_survey(true, support);
    if (support[0].means != NULL && strcmp(support[0].means, "RLIMIT_NPROC") == 0)
        assert_prints(run, "4097\n");
    else
        assert_prints(run, shell(*state, "prlimit --nproc --noheadings --raw -o HARD").out);
}

static void a_size_for_tmp_needs_a_tmp_of_its_own(void **state)
{
    assert_says(assert_status(sandboxed(*state, "--backend landlock --limit tmp=1G", "true"), 125),
                "--limit tmp=none");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, world_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        /* First: a survey may move this process to where more is possible. */
        TEST(the_built_in_bound_is_as_the_survey_says),
        TEST(a_limit_on_processes_holds_or_stops_the_start),
        TEST(a_limit_on_memory_applies_or_stops_the_start),
        TEST(a_limit_on_cpu_applies_or_stops_the_start),
        TEST(a_size_for_tmp_needs_a_tmp_of_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
