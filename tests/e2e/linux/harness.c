/* The suite cannot pass without testing: its assertions, its runner and its look at the host. */
#include "common/file.h"
#include "tests/support/world.h"

#include <fcntl.h>
#include <unistd.h>

#define LACKS_NAMESPACES "PATH=$X:$PATH $FIXTURES/source/packaging/lacks-namespaces"
#define RUNNER "$FIXTURES/source/tests/run $X/wicket $X/wicket-on-landlock --"
#define PASSES "echo '[ RUN      ] a'; echo '[       OK ] a'"

/* The assertion's report of the script is dropped, so that a passing log shows no failure. */
#define assert_fails(assertion)                                                                    \
    do {                                                                                           \
        const int saved = silence_stderr();                                                        \
        expect_assert_failure(assertion);                                                          \
        restore_stderr(saved);                                                                     \
    } while (0)

static int silence_stderr(void)
{
    const int saved = dup(STDERR_FILENO);
    AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

    assert_true(saved >= 0 && null >= 0 && dup2(null, STDERR_FILENO) >= 0);
    return saved;
}

static void restore_stderr(int saved)
{
    assert_true(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0);
}

static void write_program(struct world *world, const char *name, const char *script)
{
    world_write(world, world_text(world, "%s/%s", world->outside, name),
                world_text(world, "#!/bin/sh\n%s\n", script));
    assert_ok(shell(world, "chmod +x $X/%s", name));
}

static void assert_no_refusal(struct outcome outcome)
{
    assert_fails(assert_refused(outcome));
}

static void assert_not_blocked(struct world *world, const char *options, const char *script)
{
    assert_fails(assert_blocked(world, options, script));
}

static void assert_silence_proves_nothing(struct outcome outcome)
{
    assert_fails(assert_never_says(outcome, "secret"));
}

static void a_real_refusal_passes_and_shows_no_mark(void **state)
{
    assert_blocked(*state, "", "touch $X/new");
    assert_blocked(*state, "", "python3 -c \"open('$X/new', 'w')\"");
    assert_string_equal(assert_refused(sandboxed(*state, "", "echo no >&2; exit 1")).err, "no\n");
    assert_prints(shell(*state, "%s 2>&1", in_sandbox(*state, "", "echo one")), "one\n");
}

static void a_broken_probe_is_no_refusal(void **state)
{
    static const char *const probes[] = {
        "true",
        "kill -SEGV $$",
        "kill -KILL $$",
        "sh -c 'kill -SEGV $$' || false",
        "exit 124",
        "./README",
        "no-such-command",
        "no-such-command || false",
        "if then",
        "true\nif then",
        "cat --no-such-option",
        "python3 -c 'no_such_name'",
        "python3 -c 'import no_such_module'",
        "python3 -c '('",
    };

    for (size_t i = 0; i < COUNT_OF(probes); i++)
        assert_no_refusal(sandboxed(*state, "", probes[i]));
}

static void a_run_that_never_starts_is_no_refusal(void **state)
{
    struct world *world = *state;
    const char *run = in_sandbox(world, "", "false");

    assert_refused(shell(world, "%s", run));
    assert_no_refusal(sandboxed(world, "--profile missing", "false"));
    assert_no_refusal(shell(world, "cd missing && %s", run));
    assert_no_refusal(shell(world, "%s <missing", run));
    assert_no_refusal(shell(world, "%s; false", in_sandbox(world, "--dry-run", "false")));
    assert_no_refusal(shell(world, "%s", marked(world, "false")));
    write_program(world, "wicket", "exit 1");
    assert_no_refusal(shell(world, "PATH=$X:$PATH %s", run));
}

static void a_block_needs_a_refusal_and_a_control(void **state)
{
    assert_not_blocked(*state, "", "test -z \"$WICKET_RUN\" || kill -SEGV $$");
    assert_not_blocked(*state, "--no-such-option", "true");
    assert_not_blocked(*state, "", "false");
}

static void silence_counts_only_from_a_script_that_ran(void **state)
{
    assert_silence_proves_nothing(sandboxed(*state, "--profile missing", "true"));
    assert_silence_proves_nothing(shell(*state, "kill -SEGV $$"));
    assert_silence_proves_nothing(shell(*state, "printf 'a\\0secret'"));
    assert_never_says(shell(*state, "true"), "secret");
    assert_never_says(assert_status(shell(*state, "false"), 1), "secret");
}

static void only_the_hosts_refusal_of_namespaces_counts(void **state)
{
    static const char *const no_answers[] = {
        "exit 0",
        "kill -SEGV $$",
        "echo 'unshare: failed to execute true' >&2; exit 127",
        "echo 'unshare: unrecognized option\nTry unshare --help' >&2; exit 1",
    };
    struct world *world = *state;

    write_program(world, "wicket", "echo 'wicket: try --backend landlock' >&2; exit 125");
    for (size_t i = 0; i < COUNT_OF(no_answers); i++) {
        write_program(world, "unshare", no_answers[i]);
        assert_status(shell(world, LACKS_NAMESPACES), 1);
    }
    /* As under AppArmor's restriction, where a profile names only the installed path. */
    write_program(world, "unshare",
                  "test $0 = $X/unshare || { echo 'unshare: not permitted' >&2; exit 1; }");
    assert_prints(shell(world, LACKS_NAMESPACES), "unshare: not permitted\n");
    write_program(world, "uname", "echo Darwin");
    assert_status(shell(world, LACKS_NAMESPACES), 1);
}

static int setup_runner(void **state)
{
    const int status = world_setup(state);

    write_program(*state, "wicket", "echo 'wicket: try --backend landlock' >&2; exit 125");
    write_program(*state, "wicket-on-landlock", "exit 0");
    write_program(*state, "unshare", "exit 0");
    return status;
}

static void a_broken_wicket_leaves_no_test_out(void **state)
{
    write_program(*state, "tests/unit/a", "test -z \"$WICKET_TEST_LEFT_OUT\" || exit; " PASSES);
    assert_says(assert_ok(shell(*state, "PATH=$X:$PATH " RUNNER " $X/tests/unit/a")), "1 passed");
}

/* Each waits for the other between its two lines. */
static void programs_run_side_by_side_and_print_in_one_piece(void **state)
{
    write_program(*state, "tests/unit/a",
                  "echo a1; touch $X/a; until test -e $X/b; do sleep 0.01; done; echo a2; " PASSES);
    write_program(*state, "tests/unit/b",
                  "echo b1; touch $X/b; until test -e $X/a; do sleep 0.01; done; echo b2; " PASSES);
    const struct outcome run = assert_ok(shell(*state, "JOBS=2 " RUNNER " $X/tests/unit/?"));

    assert_says(assert_says(run, "a1\na2\n"), "b1\nb2\n");
    assert_says(run, "2 passed, 0 failed, 0 skipped\n");
    assert_says(assert_status(shell(*state, "JOBS=0 " RUNNER " $X/tests/unit/?"), 2), "JOBS=1");
}

static void a_program_that_crashes_or_is_missing_fails_the_suite(void **state)
{
    write_program(*state, "tests/unit/good", PASSES);
    write_program(*state, "tests/unit/crashes", "echo '[ RUN      ] a'; kill -SEGV $$");
    const struct outcome run =
        assert_status(shell(*state, RUNNER " $X/tests/unit/* $X/tests/unit/missing"), 1);

    assert_says(run, "1 passed, 1 failed, 0 skipped\n");
    assert_says(assert_says(run, "\n  unit/crashes as "), "\n  unit/missing as ");
    assert_never_says(run, "\n  unit/good");
}

#define RUNNER_TEST(test) cmocka_unit_test_setup_teardown(test, setup_runner, world_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_real_refusal_passes_and_shows_no_mark),
        WORLD_TEST(a_broken_probe_is_no_refusal),
        WORLD_TEST(a_run_that_never_starts_is_no_refusal),
        WORLD_TEST(a_block_needs_a_refusal_and_a_control),
        WORLD_TEST(silence_counts_only_from_a_script_that_ran),
        WORLD_TEST(only_the_hosts_refusal_of_namespaces_counts),
        RUNNER_TEST(a_broken_wicket_leaves_no_test_out),
        RUNNER_TEST(programs_run_side_by_side_and_print_in_one_piece),
        RUNNER_TEST(a_program_that_crashes_or_is_missing_fails_the_suite),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
