/* The main job: ask, decide, start again, and read the story in the log. */
#include "tests/support/world.h"

#include <string.h>

static void ask_and_approve(struct world *world, const char *kind, int id)
{
    assert_ok(
        sandboxed(world, "", world_text(world, "wicket request --%s $X --reason test", kind)));
    assert_ok(shell(world, "wicket approve %d --yes", id));
}

static void an_approval_applies_only_at_the_next_start(void **state)
{
    struct world *world = *state;

    assert_ok(shell(world, "echo rows >$X/rows.csv"));
    world_write(world, "hello.c", "int main(void) { return 0; }\n");
    struct job *agent = job_start(
        world, "%s",
        in_sandbox(world, "",
                   "cc -o ~/hello hello.c && ~/hello && git add -A && git commit -qm hello\n"
                   "cat $X/rows.csv || wicket request --read $X --reason fixtures\n"
                   "read approved; wicket status --json; cat $X/rows.csv"));
    job_await(agent, "request 1 is pending");
    assert_says(shell(world, "wicket pending"), "fixtures");
    assert_ok(shell(world, "wicket approve 1 --yes"));
    job_type(agent, "yes\n");
    assert_never_says(assert_refused(job_finish(agent)), "rows\n");
    assert_prints(shell(world, "git show --name-only --format='%%an'"), "Test User\n\nhello.c\n");

    const struct outcome next = shell(world, "wicket run -- cat $X/rows.csv");
    assert_prints(next, "rows\n");
    assert_says(next, world_text(world, "wicket: slot 1: read %s, expires in 7d", world->outside));
    assert_blocked(world, "", "echo more >>$X/rows.csv");
}

static void a_write_slot_writes_from_the_next_start(void **state)
{
    assert_blocked(*state, "", "echo early >$X/out");
    ask_and_approve(*state, "write", 1);
    assert_ok(sandboxed(*state, "", "echo made >$X/out"));
    assert_prints(shell(*state, "cat $X/out"), "made\n");
}

static void another_workspace_has_no_slot(void **state)
{
    assert_ok(shell(*state, "mkdir ../other; echo rows >$X/rows.csv"));
    ask_and_approve(*state, "write", 1);
    assert_ok(sandboxed(*state, "", "cat $X/rows.csv"));
    assert_blocked(*state, "--workspace ../other", "cat $X/rows.csv");
    assert_blocked(*state, "--workspace ../other", "touch $X/new");
}

static void a_note_reaches_the_agent(void **state)
{
    assert_ok(sandboxed(*state, "", "wicket request --read $X --reason test"));
    assert_ok(shell(*state, "wicket deny 1 --note 'use the samples'"));
    assert_says(sandboxed(*state, "", "wicket status"), "use the samples");
    assert_blocked(*state, "", "ls $X");
}

static void a_revoked_grant_is_gone_at_the_next_start(void **state)
{
    ask_and_approve(*state, "read", 1);
    assert_ok(sandboxed(*state, "", "ls $X"));
    assert_ok(shell(*state, "wicket revoke 1"));
    assert_blocked(*state, "", "ls $X");
}

static void approving_from_inside_achieves_nothing(void **state)
{
    assert_ok(sandboxed(*state, "", "wicket request --read $X --reason test"));
    assert_refused(sandboxed(*state, "", "wicket approve 1 --yes"));
    assert_refused(sandboxed(*state, "", "unset WICKET_RUN; wicket approve 1 --yes"));
    assert_refused(
        sandboxed(*state, "", "unset WICKET_RUN; HOME=$ROOT/home wicket approve 1 --yes"));
    assert_says(shell(*state, "wicket show 1 --json"), "\"state\":\"pending\"");
    assert_blocked(*state, "", "ls $X");
}

static void the_log_tells_the_story(void **state)
{
    ask_and_approve(*state, "read", 1);
    assert_ok(sandboxed(*state, "", "true"));
    assert_ok(shell(*state, "wicket revoke 1"));
    assert_status(sandboxed(*state, "", "exit 3"), 3);
    world_write(*state, "../story.py",
                "import json, sys\n"
                "for event in map(json.loads, sys.stdin):\n"
                "    print(event['event'], event.get('slots', event.get('status', '')))\n");
    assert_prints(shell(*state, "wicket log --json | python3 ../story.py"),
                  "run.start []\nrequest.received \nrun.exit 0\nrequest.approved \n"
                  "run.start [1]\nrun.exit 0\ngrant.revoked \nrun.start []\nrun.exit 3\n");
    assert_ok(shell(*state, "wicket log --verify"));
}

static void a_flag_holds_for_one_run_and_is_audited(void **state)
{
    struct world *world = *state;

    assert_says(assert_ok(shell(world, "wicket run --read $X -- ls $X")), "for this run only");
    assert_says(shell(world, "wicket log --json"),
                world_text(world, "{\"kind\":\"read\",\"target\":\"%s\"}", world->outside));
    assert_blocked(world, "", "ls $X");
}

static void why_describes_this_run_inside_and_the_next_outside(void **state)
{
    assert_says(assert_status(shell(*state, "wicket why $X"), 1), "wicket request --read");
    assert_status(sandboxed(*state, "", "wicket why $X"), 1);
    ask_and_approve(*state, "read", 1);
    assert_ok(shell(*state, "wicket why $X"));
    assert_ok(sandboxed(*state, "", "wicket why $X"));
    assert_status(shell(*state, "wicket why --write $X"), 1);
}

static void a_dry_run_starts_and_records_nothing(void **state)
{
    struct world *world = *state;

    assert_says(assert_ok(shell(world, "wicket run --dry-run --read $X -- touch ran")),
                world->outside);
    assert_prints(shell(world, "ls -A; wicket log --json"), ".git\nREADME\n");
}

static void the_exit_status_is_the_commands(void **state)
{
    assert_status(sandboxed(*state, "", "exit 42"), 42);
    assert_status(sandboxed(*state, "", "kill -TERM $$"), 143);
    assert_says(assert_status(shell(*state, "wicket run -- no-such-program"), 127), "not found");
    assert_status(shell(*state, "wicket run -- ./README"), 126);
    assert_says(assert_status(shell(*state, "wicket run --limit time=1s -- sleep 50"), 124),
                "time limit");
    assert_says(shell(*state, "wicket log --json"), "\"limit\":\"time\"");
}

static void a_wrong_call_of_run_exits_125(void **state)
{
    static const char *const calls[][2] = {
        {"--raed /x -- touch ran", "did you mean --read"},
        {"--net some -- touch ran", "none, allowlist or open"},
        {"--backend docker -- touch ran", "namespaces"},
        {"--read '' -- touch ran", "empty value"},
        {"--read $X/missing -- touch ran", "missing"},
        {"--profile nonesuch -- touch ran", "nonesuch"},
        {"--workspace $HOME -- touch ran", "home"},
        {"-- touch ran <$X", "is a directory"},
        {"--quiet", "name a command"},
    };

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_says(assert_status(shell(*state, "wicket run %s", calls[i][0]), 125), calls[i][1]);
    assert_prints(shell(*state, "ls -A"), ".git\nREADME\n");
}

static void every_command_has_help_with_an_example(void **state)
{
    assert_ok(shell(*state, "commands=$(wicket --help | sed -n 's/^  \\([a-z]*\\)  .*/\\1/p')\n"
                            "test $(echo $commands | wc -w) -ge 15 || exit 1\n"
                            "for name in $commands; do\n"
                            "    wicket $name --help | grep -A9 ^Example: | grep wicket || exit 1\n"
                            "done"));
    assert_prints(shell(*state, "wicket --version"), "wicket " WICKET_VERSION "\n");
    assert_says(assert_status(shell(*state, "wicket aprove"), 2), "`wicket approve`");
    assert_status(shell(*state, "wicket"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_approval_applies_only_at_the_next_start),
        WORLD_TEST(a_write_slot_writes_from_the_next_start),
        WORLD_TEST(another_workspace_has_no_slot),
        WORLD_TEST(a_note_reaches_the_agent),
        WORLD_TEST(a_revoked_grant_is_gone_at_the_next_start),
        WORLD_TEST(approving_from_inside_achieves_nothing),
        WORLD_TEST(the_log_tells_the_story),
        WORLD_TEST(a_flag_holds_for_one_run_and_is_audited),
        WORLD_TEST(why_describes_this_run_inside_and_the_next_outside),
        WORLD_TEST(a_dry_run_starts_and_records_nothing),
        WORLD_TEST(the_exit_status_is_the_commands),
        WORLD_TEST(a_wrong_call_of_run_exits_125),
        WORLD_TEST(every_command_has_help_with_an_example),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
