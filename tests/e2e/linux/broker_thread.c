/* The broker's thread sleeps while idle, takes no signal, and is gone before the next fork. */
#include "tests/support/staged_run.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A field of /proc's status for each thread of this process but the first. */
static const char *thread_field(struct stage *stage, const char *name)
{
    return assert_ok(shell(stage->world,
                           "cd /proc/%d/task; for t in *; do [ $t = %d ] || "
                           "sed -n 's/^%s:[[:space:]]*//p' $t/status; done",
                           getpid(), getpid(), name))
        .out;
}

static long count_wakeups(struct stage *stage)
{
    return strtol(thread_field(stage, "voluntary_ctxt_switches"), NULL, 10);
}

/* Longer than the period of a broker that polls. */
static bool wakes_during(struct stage *stage, const char *script)
{
    long before = count_wakeups(stage);
    assert_ok(shell(stage->world, "%s; sleep 0.6", script));
    return count_wakeups(stage) != before;
}

static void assert_sleeps_through(struct stage *stage, const char *script)
{
    stage_await(stage, thread_field(stage, "State")[0] == 'S' && !wakes_during(stage, "true"));
    assert_false(wakes_during(stage, script));
    assert_false(uv_loop_alive(&stage->loop));
}

static void work_elsewhere_wakes_nothing(void **state)
{
    struct stage *stage = *state;
    assert_ok(shell(stage->world, "mkdir src"));
    stage_watch(stage, stage->run);
    assert_sleeps_through(stage, "echo more >>README; chmod +x README; touch src/new");
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    assert_mentions(stage_reply(stage, stage->run, "a"), "recorded");
    assert_sleeps_through(stage, "touch new; rm README; git add -A; git commit -qm second");
    long before = count_wakeups(stage);
    stage_drop(stage, stage->run, "control.req", "");
    stage_await(stage, count_wakeups(stage) != before);
}

static void it_takes_no_signal_and_ends_with_the_broker(void **state)
{
    struct stage *stage = *state;
    const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGCHLD, SIGTSTP, SIGWINCH};
    stage_watch(stage, stage->run);
    uintmax_t blocked = strtoumax(thread_field(stage, "SigBlk"), NULL, 16);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        assert_true(blocked >> (signals[i] - 1) & 1);
    assert_true(stage_finish(stage, stage->run));
    stage_await(stage, thread_field(stage, "State")[0] == '\0');
}

int main(int argc, char **argv)
{
    stage_serve_as_reader(argc, argv);
    const struct CMUnitTest tests[] = {
        STAGE_TEST(work_elsewhere_wakes_nothing),
        STAGE_TEST(it_takes_no_signal_and_ends_with_the_broker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
