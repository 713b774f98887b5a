/* The broker in real runs. */
#include "tests/support/port.h"
#include "tests/support/world.h"

#include <signal.h>

static void a_run_asks_and_the_next_holds_it(void **state)
{
    struct world *world = *state;
    assert_says(assert_ok(sandboxed(world, "", "wicket request --read $X --reason fixtures")),
                "request 1 is pending");
    assert_ok(shell(world, "wicket approve 1 --yes --once"));
    const unsigned port = reserve_port();
    struct outcome next =
        assert_ok(sandboxed(world, world_text(world, "--port %u", port), "wicket status"));
    assert_says(next, "request 1 is used, but active until this run ends");
    assert_says(next, world_text(world, "slot 1: read %s\n", world->outside));
    assert_says(next, world_text(world, "flag: port %u\n", port));
    assert_says(sandboxed(world, "", "wicket status 1 --json"), "\"active\":false");
    assert_prints(shell(world, "git status --porcelain; ls ~/.local/state/wicket/runs"), "");
}

static void asking_for_what_the_run_holds_says_so(void **state)
{
    struct world *world = *state;
    assert_ok(shell(world, "wicket grant --read $X --yes"));
    assert_prints(sandboxed(world, "", "wicket request --read $X --reason r"),
                  "request 1 is approved already, and this run holds it\n");
    assert_prints(sandboxed(world, "", "wicket status --slots --json"),
                  world_text(world,
                             "{\"id\":1,\"kind\":\"read\",\"target\":\"%s\",\"active\":true}\n",
                             world->outside));
}

static void a_path_in_the_private_home_means_the_real_one(void **state)
{
    struct world *world = *state;
    assert_says(assert_ok(sandboxed(world, "", "wicket request --json --read ~/notes --reason r")),
                world_text(world, "\"target\":\"%s/notes\"", world->home));
}

static void a_run_cannot_forge_its_replies(void **state)
{
    struct world *world = *state;
    assert_prints(sandboxed(world, "",
                            "wicket request --read /a --reason r >/dev/null; cd $WICKET_RUN_DIR; "
                            "for file in status.json replies/*.json; do "
                            "[ -s $file ] && ! (: >>$file) 2>/dev/null && echo kept; done"),
                  "kept\nkept\n");
}

static void parallel_runs_all_get_through(void **state)
{
    struct world *world = *state;
    struct job *jobs[8];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = job_start(
            world, "%s",
            in_sandbox(
                world, "",
                "for n in 1 2 3; do wicket request --read /$WICKET_RUN/$n --reason r; done"));
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_never_says(assert_never_says(job_finish(jobs[i]), "refused"), "locked");
    assert_prints(shell(world, "wicket pending --json | grep -c pending"), "24\n");
    assert_never_says(assert_ok(shell(world, "wicket log --verify && wicket log")), "rejected");
}

static void pending_sweeps_up_after_a_killed_run(void **state)
{
    struct world *world = *state;
    struct job *job = job_start(
        world, "exec %s",
        in_sandbox(world, "", "echo ready; read -r _; wicket request --json --read /a --reason r"));
    job_await(job, "ready");
    assert_int_equal(kill(job_pid(job), SIGSTOP), 0);
    job_type(job, "\n");
    job_await(job, "queued");
    assert_int_equal(kill(job_pid(job), SIGKILL), 0);
    assert_status(job_finish(job), 128 + SIGKILL);
    assert_says(assert_ok(shell(world, "wicket pending --json")), "\"target\":\"/a\"");
    assert_prints(shell(world, "ls .wicket/inbox"), "");
}

/* Codex starts its MCP servers so. */
static void path_alone_is_enough_to_ask(void **state)
{
    assert_says(assert_ok(sandboxed(*state, "",
                                    "env -i PATH=\"$PATH\" wicket request --read $X --reason x")),
                "request 1 is pending");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(path_alone_is_enough_to_ask),
        WORLD_TEST(a_run_asks_and_the_next_holds_it),
        WORLD_TEST(asking_for_what_the_run_holds_says_so),
        WORLD_TEST(a_path_in_the_private_home_means_the_real_one),
        WORLD_TEST(a_run_cannot_forge_its_replies),
        WORLD_TEST(parallel_runs_all_get_through),
        WORLD_TEST(pending_sweeps_up_after_a_killed_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
