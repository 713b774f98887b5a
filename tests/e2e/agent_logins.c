/* Logins that a profile's private homes share. */
#include "tests/support/plans.h"

#include <signal.h>

#define WHOLE "include default\nshare $STATE/.bot/login\n"
#define MEMBERS "include default\nshare $STATE/state.json token account\n"
#define AWAIT(condition) "until " condition "; do sleep 0.05; done; "

static const char *script_in(struct world *world, const char *workspace, const char *script)
{
    return world_text(world, "mkdir -p ~/%s && cd ~/%s && exec %s", workspace, workspace,
                      in_sandbox(world, "--profile bot", script));
}

static struct outcome run_in(struct world *world, const char *workspace, const char *script)
{
    return shell(world, "%s", script_in(world, workspace, script));
}

static void a_login_reaches_other_workspaces_and_a_logout_too(void **state)
{
    write_profile(*state, "bot", WHOLE);
    assert_refused(run_in(*state, "b", "cat ~/.bot/login"));
    assert_ok(run_in(*state, "a", "echo one >~/.bot/login; echo mine >~/.bot/history"));
    assert_prints(run_in(*state, "b", "cat ~/.bot/*"), "one\n");
    assert_ok(run_in(*state, "b", "echo two >~/.bot/new && mv ~/.bot/new ~/.bot/login"));
    assert_prints(run_in(*state, "a", "cat ~/.bot/login"), "two\n");
    assert_ok(run_in(*state, "a", "rm ~/.bot/login"));
    assert_refused(run_in(*state, "b", "cat ~/.bot/login"));
}

static void the_login_used_outside_is_neither_read_nor_written(void **state)
{
    write_profile(*state, "bot", WHOLE);
    world_write(*state, "../.bot/login", "outside\n");
    assert_refused(run_in(*state, "a", "cat ~/.bot/login"));
    assert_ok(run_in(*state, "a", "echo inside >~/.bot/login"));
    assert_prints(shell(*state, "cat ~/.bot/login"), "outside\n");
}

static void other_profiles_do_not_find_it(void **state)
{
    write_profile(*state, "bot", WHOLE);
    write_profile(*state, "other", WHOLE);
    write_profile(*state, "wider", "include bot\n");
    assert_ok(run_in(*state, "project", "echo one >~/.bot/login"));
    assert_refused(sandboxed(*state, "", "cat ~/.bot/login"));
    assert_refused(sandboxed(*state, "--profile other", "cat ~/.bot/login"));
    assert_prints(sandboxed(*state, "--profile wider", "cat ~/.bot/login"), "one\n");
    assert_blocked(*state, "--profile bot", "cat $ROOT/home/.local/share/wicket/logins/bot/.bot*");
}

/* A refresh token works once, so a run that kept the old one would be logged out. */
static void a_renewed_token_reaches_a_live_run(void **state)
{
    struct world *world = *state;

    write_profile(world, "bot", WHOLE);
    assert_ok(run_in(world, "a", "echo old >~/.bot/login"));
    struct job *waiting = job_start(
        world, "%s", script_in(world, "b", "cat ~/.bot/login; " AWAIT("grep new ~/.bot/login")));
    job_await(waiting, "old");
    struct job *renewing =
        job_start(world, "%s", script_in(world, "a", "echo new >~/.bot/login; cat"));
    assert_prints(job_finish(waiting), "old\nnew\n");
    assert_ok(job_finish(renewing));
}

static void the_end_of_one_run_leaves_another_logged_in(void **state)
{
    struct world *world = *state;

    write_profile(world, "bot", WHOLE);
    struct job *longer = job_start(
        world, "%s",
        script_in(world, "a", "echo one >~/.bot/login; echo ready; cat; cat ~/.bot/login"));
    job_await(longer, "ready");
    assert_ok(run_in(world, "a", "true"));
    assert_prints(job_finish(longer), "ready\none\n");
}

static void a_link_or_a_pipe_carries_nothing(void **state)
{
    static const char *const tricks[] = {
        "ln -sf $X/login ~/.bot/login", "rm ~/.bot/login; mkfifo ~/.bot/login",
        "head -c 2000000 /dev/zero >~/big; mv ~/big ~/.bot/login", "rm -r ~/.bot; ln -s $X ~/.bot"};

    write_profile(*state, "bot", WHOLE);
    assert_ok(shell(*state, "echo secret >$X/login"));
    assert_ok(run_in(*state, "b", "echo good >~/.bot/login"));
    for (size_t i = 0; i < COUNT_OF(tricks); i++) {
        assert_ok(run_in(*state, "a", tricks[i]));
        assert_prints(run_in(*state, "b", "cat ~/.bot/login"), "good\n");
    }
    assert_says(assert_ok(run_in(*state, "a", "true")), "cannot share the login");
    assert_prints(shell(*state, "cat $X/*"), "secret\n");
}

static void only_the_named_members_are_shared(void **state)
{
    static const char show[] = "tr -d ' \\n' <~/state.json";

    write_profile(*state, "bot", MEMBERS);
    assert_ok(run_in(*state, "b", "printf '// Mine.\\n{\"theme\":1}' >~/state.json"));
    assert_ok(run_in(*state, "a", "echo '{\"hook\":2,\"token\":[3]}' >~/state.json"));
    assert_prints(run_in(*state, "b", show), "//Mine.{\"theme\":1,\"token\":[3]}");
    assert_prints(run_in(*state, "c", show), "{\"token\":[3]}");
    assert_prints(sandboxed(*state, "--workspace ../a", show), "{\"hook\":2}");
    assert_ok(run_in(*state, "c", "echo {} >~/state.json"));
    assert_prints(run_in(*state, "b", show), "//Mine.{\"theme\":1}");
}

static void a_broken_file_is_kept_and_logs_nobody_out(void **state)
{
    write_profile(*state, "bot", MEMBERS);
    assert_ok(run_in(*state, "a", "echo '{\"token\":1}' >~/state.json"));
    assert_ok(run_in(*state, "a", "echo '{\"tok' >~/state.json"));
    assert_says(assert_prints(run_in(*state, "a", "cat ~/state.json"), "{\"tok\n"),
                "not a JSON object");
    assert_says(run_in(*state, "b", "cat ~/state.json"), "token");
}

/* The stale copy has the later change time, since the agent wrote another member of the file. */
static void a_start_beside_a_stale_copy_does_not_bring_it_back(void **state)
{
    struct world *world = *state;

    write_profile(world, "bot", MEMBERS);
    assert_ok(run_in(world, "a", "echo '{\"token\":\"old\"}' >~/state.json"));
    struct job *slow = job_start(
        world, "%s",
        script_in(world, "b",
                  "echo ready; read go; sed -i 's/{/{\"n\":1,/' ~/state.json; echo set; cat"));
    job_await(slow, "ready");
    assert_int_equal(kill(job_pid(slow), SIGSTOP), 0);
    assert_ok(run_in(world, "a", "echo '{\"token\":\"new\"}' >~/state.json"));
    job_type(slow, "\n");
    job_await(slow, "set");
    assert_says(run_in(world, "b", "cat ~/state.json"), "new");
    assert_int_equal(kill(job_pid(slow), SIGCONT), 0);
    assert_ok(job_finish(slow));
    assert_says(run_in(world, "a", "cat ~/state.json"), "new");
}

/* Each refresh reads the token first, so one that came back would be counted twice. */
static void the_newest_token_wins_while_runs_start_and_end(void **state)
{
    struct world *world = *state;

    write_profile(world, "bot", WHOLE);
    assert_ok(run_in(world, "a", "echo 0 >~/.bot/login"));
    const char *loop = world_text(world, "until test -e ~/done; do (%s) || exit; done",
                                  script_in(world, "b", "true"));
    struct job *others[] = {job_start(world, "%s", loop), job_start(world, "%s", loop)};
    assert_ok(run_in(world, "a",
                     "cd ~/.bot; for i in $(seq 0 99); do test $(cat login) = $i || exit\n"
                     "echo $((i + 1)) >new; mv new login; sleep 0.02; done"));
    assert_ok(shell(world, "touch ~/done"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_ok(job_finish(others[i]));
    assert_prints(run_in(world, "b", "cat ~/.bot/login"), "100\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_login_reaches_other_workspaces_and_a_logout_too),
        WORLD_TEST(the_login_used_outside_is_neither_read_nor_written),
        WORLD_TEST(other_profiles_do_not_find_it),
        WORLD_TEST(a_renewed_token_reaches_a_live_run),
        WORLD_TEST(the_end_of_one_run_leaves_another_logged_in),
        WORLD_TEST(a_start_beside_a_stale_copy_does_not_bring_it_back),
        WORLD_TEST(the_newest_token_wins_while_runs_start_and_end),
        WORLD_TEST(a_link_or_a_pipe_carries_nothing),
        WORLD_TEST(only_the_named_members_are_shared),
        WORLD_TEST(a_broken_file_is_kept_and_logs_nobody_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
