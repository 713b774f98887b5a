/* The control socket reaches a run from any PID namespace, and no run can reach it. */
#include "tests/support/world.h"

#include <signal.h>

#define OWN_PIDS "exec unshare --map-current-user --pid --fork --mount-proc --kill-child "

static struct job *start_holder(struct world *world, const char *prefix)
{
    assert_ok(shell(world, "wicket grant --read $X --yes"));
    struct job *job = job_start(
        world, "%s sh -c 'wicket run -- sh -c \"echo ready; exec sleep 100\"; echo status $?'",
        prefix);
    job_await(job, "ready");
    return job;
}

static void stop_ends_a_run_in_another_pid_namespace_and_nothing_else(void **state)
{
    struct job *holder = start_holder(*state, OWN_PIDS);

    /* The supervisor is process 2 in its namespace, as the bystander is in this one. */
    assert_says(shell(*state, "wicket log --json"), "\"pid\":2,");
    assert_prints(shell(*state, OWN_PIDS "sh -c 'sleep 100 & wicket revoke 1 --stop >&2; "
                                         "kill $!; wait $!; echo $! $?'"),
                  "2 143\n");
    assert_says(assert_says(job_finish(holder), "status 143"), "ended by `wicket revoke --stop`");
}

static void stop_wakes_a_suspended_run(void **state)
{
    assert_ok(shell(*state, "wicket grant --read $X --yes"));
    struct job *job = job_start(*state, "exec wicket run -- sh -c 'echo ready; exec sleep 100'");

    job_await(job, "ready");
    assert_int_equal(kill(job_pid(job), SIGSTOP), 0);
    assert_says(assert_ok(shell(*state, "wicket revoke 1 --stop")), "stopped run");
    assert_status(job_finish(job), 128 + SIGTERM);
}

/* Continued in the background, it stops again as soon as it touches the terminal. */
static void stop_ends_a_suspended_full_screen_program(void **state)
{
    world_write(*state, "screen",
                "trap 'stty sane' TERM CONT; echo re''ady; while :; do read x; done\n");
    assert_ok(shell(*state, "wicket grant --read $X --yes"));
    struct job *job = job_start_on_terminal(*state, "exec bash --norc --noediting -i");

    job_type(job, "wicket run -- sh screen\n");
    job_await(job, "ready");
    job_type(job, "\032");
    job_await(job, "Stopped");
    assert_says(assert_ok(shell(*state, "wicket revoke 1 --stop")), "stopped run");
}

static void no_run_reaches_a_control_socket(void **state)
{
    struct world *world = *state;
    struct job *holder = start_holder(world, "exec");
    const char *directory =
        assert_ok(shell(world, "printf %%s ~/.local/state/wicket/runs/*.private")).out;
    const char *send =
        world_text(world,
                   "python3 -c 'import os, socket; os.chdir(\"%s\"); "
                   "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b\"s\", \"control\")'",
                   directory);

    assert_refused(sandboxed(world, "--backend landlock", send));
    assert_refused(sandboxed(world, "--read ~/.local", send));
    assert_never_says(assert_ok(shell(world, "wicket log --json")), "stopped");
    assert_ok(shell(world, "%s", send));
    job_await(holder, "status 143");
}

static void a_run_without_a_socket_is_not_signalled(void **state)
{
    (void)start_holder(*state, "exec");
    assert_ok(shell(*state, "rm ~/.local/state/wicket/runs/*.private/control"));
    assert_says(assert_status(shell(*state, "wicket revoke 1 --stop"), 1), "has no control socket");
    assert_never_says(assert_ok(shell(*state, "wicket log --json")), "run.exit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(stop_ends_a_run_in_another_pid_namespace_and_nothing_else),
        WORLD_TEST(stop_wakes_a_suspended_run),
        WORLD_TEST(stop_ends_a_suspended_full_screen_program),
        WORLD_TEST(no_run_reaches_a_control_socket),
        WORLD_TEST(a_run_without_a_socket_is_not_signalled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
