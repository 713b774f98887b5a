/*
 * Usage: limits root|systemd|undelegated
 * Memory hogs and fork loops, for the virtual machine only. The argument says what this process
 * can get of cgroups: the root group, a scope from systemd, or nothing.
 */
#include "tests/support/kernels.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each would stop by itself, so a limit that fails is a failed test and not a dead machine. */
#define HOG "dd if=/dev/zero of=/dev/null bs=200M count=1"
#define FORK_LOOP "i=0; while [ $i -lt 60 ]; do sleep 600 & i=$((i + 1)); echo $i >started; done"
#define BUSY "i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done"
#define LIST_GROUPS "find /sys/fs/cgroup -name 'wicket-run.*'"

static const char *const backends[] = {"namespaces", "landlock"};

static int setup(void **state)
{
    const int status = world_setup(state);
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    struct world *world = *state;

    if (runtime != NULL)
        environment_set(&world->environment, "XDG_RUNTIME_DIR", runtime);
    return status;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, world_teardown)

static struct outcome limited(struct world *world, const char *backend, const char *limit,
                              const char *script)
{
    return sandboxed(world, world_text(world, "--backend %s --limit %s", backend, limit), script);
}

static struct outcome last_exit(struct world *world)
{
    return assert_ok(shell(world, "wicket log --json | grep run.exit | tail -n 1"));
}

static void a_memory_hog_is_killed(void **state)
{
    struct world *world = *state;

    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        const struct outcome run = limited(world, backends[i], "memory=64M", HOG "; echo on");
        assert_says(assert_status(run, 128 + SIGKILL), "memory limit of 64M");
        assert_says(last_exit(world), "\"limit\":\"memory\"");
    }
    assert_never_says(assert_ok(limited(world, backends[0], "memory=400M", HOG)), "limit");
    assert_never_says(last_exit(world), "\"limit\"");
    assert_prints(shell(world, LIST_GROUPS), "");
}

static void a_fork_loop_is_bounded(void **state)
{
    struct world *world = *state;

    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        assert_says(assert_refused(limited(world, backends[i], "processes=20", FORK_LOOP)),
                    "limit of 20 processes");
        assert_prints(shell(world, "cat started"), "19\n");
        assert_says(last_exit(world), "\"limit\":\"processes\"");
    }
    assert_ok(limited(world, backends[0], "processes=100", FORK_LOOP));
}

static void a_busy_run_is_slowed(void **state)
{
    struct world *world = *state;

    assert_says(assert_ok(limited(world, backends[0], "cpu=20%", BUSY)), "cpu limit of 20%");
    assert_says(last_exit(world), "\"limit\":\"cpu\"");
}

/* Its processes are all taken, and its request is still recorded. */
static void the_host_side_works_while_the_run_is_at_its_limit(void **state)
{
    struct world *world = *state;
    struct job *run = job_start(
        world, "%s",
        in_sandbox(
            world, "--limit processes=2",
            "wicket request --read $X --reason more; sleep 600 & echo full; read x; sleep 1"));

    job_await(run, "full");
    assert_ok(shell(world, "until wicket pending | grep more; do sleep 1; done"));
    assert_says(assert_refused(job_finish(run)), "limit of 2 processes");
}

static void a_fork_bomb_ends_with_the_run(void **state)
{
    struct world *world = *state;

    world_write(world, "bomb.py",
                "import os\nwhile True:\n    try: os.fork()\n    except OSError: pass\n");
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        assert_status(
            limited(world, backends[i], "processes=15 --limit time=5s", "python3 -IS bomb.py"),
            124);
        assert_prints(shell(world, "grep -ls '[b]omb.py' /proc/*/cmdline; " LIST_GROUPS), "");
    }
}

static void the_built_in_bound_applies(void **state)
{
    struct world *world = *state;
    struct job *run = job_start(world, "%s", in_sandbox(world, "", "echo up; read x"));

    job_await(run, "up");
    assert_prints(shell(world, "cat /sys/fs/cgroup/wicket-run.*/pids.max"), "4096\n");
    job_type(run, "\n");
    assert_ok(job_finish(run));
}

static void limits_hold_without_clone3(void **state)
{
    world_contain(*state);
    assert_status(limited(*state, backends[0], "memory=64M", HOG), 128 + SIGKILL);
}

static void the_group_of_a_killed_supervisor_is_removed_later(void **state)
{
    struct world *world = *state;
    struct job *run = job_start(world, "exec %s", in_sandbox(world, "", "echo up; read x"));

    job_await(run, "up");
    assert_int_equal(kill(job_pid(run), SIGKILL), 0);
    (void)job_finish(run);
    assert_says(shell(world, LIST_GROUPS), "wicket-run.");
    assert_ok(shell(world, "while grep -q 'populated 1' /sys/fs/cgroup/wicket-run.*/cgroup.events; "
                           "do :; done"));
    assert_ok(sandboxed(world, "", "true"));
    assert_prints(shell(world, LIST_GROUPS), "");
}

/* Starts the hog as an ordinary user in a new group that belongs to that user. */
static struct outcome hog_in_delegated_group(struct world *world, const char *name, const char *how)
{
    return shell(world,
                 "g=/sys/fs/cgroup/%s; mkdir $g && chown -R tester $ROOT && "
                 "chown tester $g $g/cgroup.procs $g/cgroup.subtree_control && "
                 "echo $$ >$g/cgroup.procs && %s setpriv --reuid=tester --regid=tester "
                 "--clear-groups %s; exit $?",
                 name, how, in_sandbox(world, "--limit memory=64M", HOG));
}

static void a_delegated_group_is_used(void **state)
{
    assert_says(hog_in_delegated_group(*state, "alone", "exec"), "memory limit of 64M");
}

static void a_delegated_group_that_is_shared_is_refused(void **state)
{
    assert_says(assert_status(hog_in_delegated_group(*state, "shared", ""), 125),
                "other processes");
}

static void a_limit_that_cannot_be_enforced_stops_the_start(void **state)
{
    struct world *world = *state;
    static const char *const names[] = {"memory", "cpu", "processes"};
    static const char *const limits[] = {"memory=64M", "cpu=50%", "processes=20"};

    for (size_t i = 0; i < COUNT_OF(limits); i++)
        assert_says(assert_status(limited(world, "landlock", limits[i], "touch ran"), 125),
                    world_text(world, "--limit %s=none", names[i]));
    assert_ok(shell(world, "test ! -e ran"));
}

static void a_fork_loop_is_bounded_without_a_cgroup(void **state)
{
    assert_refused(limited(*state, "namespaces", "processes=20", FORK_LOOP));
    assert_prints(shell(*state, "cat started"), "19\n");
}

int main(int count, char **words)
{
    const struct CMUnitTest with_cgroups[] = {
        TEST(a_memory_hog_is_killed),
        TEST(a_fork_loop_is_bounded),
        TEST(a_busy_run_is_slowed),
        TEST(the_host_side_works_while_the_run_is_at_its_limit),
    };
    const struct CMUnitTest as_root[] = {
        TEST(a_fork_bomb_ends_with_the_run),
        TEST(the_built_in_bound_applies),
        TEST(limits_hold_without_clone3),
        TEST(the_group_of_a_killed_supervisor_is_removed_later),
        TEST(a_delegated_group_is_used),
        TEST(a_delegated_group_that_is_shared_is_refused),
    };
    const struct CMUnitTest without_cgroups[] = {
        TEST(a_limit_that_cannot_be_enforced_stops_the_start),
        TEST(a_fork_loop_is_bounded_without_a_cgroup),
    };

    if (count != 2 || access("/tests/chosen", F_OK) != 0) {
        print_error("these tests run only in the virtual machine of `make test-vm`\n");
        return EXIT_FAILURE;
    }
    if (strcmp(words[1], "undelegated") == 0)
        return cmocka_run_group_tests(without_cgroups, NULL, NULL);
    const int failures = cmocka_run_group_tests(with_cgroups, NULL, NULL);
    return failures +
           (strcmp(words[1], "root") == 0 ? cmocka_run_group_tests(as_root, NULL, NULL) : 0);
}
