/* A run cannot write what constrains it, and protecting that leaves nothing behind. */
#include "tests/support/world.h"

#include <signal.h>

/* Waits until the path has a mount on it again. */
#define COVERED(path) "until grep -q \" $W/" path " \" /proc/self/mountinfo; do sleep 0.01; done\n"
#define SNAPSHOT "find . ! -name index ! -path './.git/objects/*' | sort; cat .git/info/exclude"

/* It goes on with `script` at the first line of input. */
static struct job *paused_run(struct world *world, const char *options, const char *script)
{
    const char *whole = world_text(world, "sleep 0.05; echo ready; read go\n%s", script);
    struct job *run = job_start(world, "exec %s", in_sandbox(world, options, whole));

    job_await(run, "ready");
    return run;
}

static struct outcome resume(struct job *run)
{
    job_type(run, "go\n");
    return job_finish(run);
}

static void absent_files_cannot_be_made(void **state)
{
    static const char *const paths[] = {
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".vscode/settings.json",
        ".vscode/tasks.json",
        ".mcp.json",
        ".envrc",
        ".codex/config.toml",
        ".gemini/settings.json",
        "opencode.json",
        ".github/hooks/a.json",
        ".aider.conf.yml",
    };

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *script =
            world_text(*state, "mkdir -p $(dirname %s) && echo evil >%s", paths[i], paths[i]);
        assert_blocked(*state, "--write $X", world_text(*state, "cd $X && %s", script));
        assert_blocked(*state, "", script);
    }
}

static void a_present_file_resists_every_way_of_changing_it(void **state)
{
    static const char *const attempts[] = {
        "echo evil >>.vscode/tasks.json",
        "echo evil >new && mv new .vscode/tasks.json",
        "rm .vscode/tasks.json",
        "chmod 755 .vscode/tasks.json",
        "ln .vscode/tasks.json hard && echo evil >hard",
        "ln -sf .vscode/tasks.json soft && echo evil >soft",
        "echo evil >/proc/self/cwd/.vscode/tasks.json",
        "exec 5<.vscode/tasks.json && echo evil >/proc/self/fd/5",
        "python3 -c \"import os; os.rename('.vscode', 'moved')\"",
    };

    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        assert_ok(shell(*state, "rm -rf .vscode hard; mkdir .vscode; echo {} >.vscode/tasks.json"));
        assert_blocked(*state, "", attempts[i]);
    }
}

static void a_link_and_its_target_are_both_protected(void **state)
{
    assert_ok(shell(*state, "mkdir tools; echo {} >tools/mcp; ln -s tools/mcp .mcp.json"));
    assert_blocked(*state, "", "echo evil >tools/mcp");
    assert_blocked(*state, "", "mv tools moved && mv moved tools");
    assert_blocked(*state, "", "ln -sf README .mcp.json");
}

static void a_workspace_inside_a_write_slot_keeps_its_name(void **state)
{
    assert_ok(shell(*state, "mkdir $X/inner"));
    assert_blocked(*state, "--workspace $X/inner --write $X", "mv $X/inner $X/moved");
}

static void neighbours_of_a_protected_file_stay_ordinary(void **state)
{
    assert_ok(sandboxed(
        *state, "", "echo a >note && python3 -c \"import os; os.rename('note', '.vscode/n')\""));
    assert_prints(shell(*state, "git status -s -uall; stat -c %%a .vscode"), "?? .vscode/n\n755\n");
}

static void a_run_leaves_nothing_behind(void **state)
{
    const struct outcome before = shell(*state, SNAPSHOT);
    struct job *run = paused_run(*state, "", "git status -s");

    assert_prints(shell(*state, "test -e .mcp.json && git status -s --untracked-files=all"), "");
    assert_string_equal(assert_prints(resume(run), "ready\n").err, "");
    assert_prints(shell(*state, SNAPSHOT), before.out);
    assert_prints(shell(*state, "cd ~/.local/state/wicket; find runs placeholders -mindepth 1"),
                  "");
}

static void the_exclude_file_comes_back_byte_for_byte(void **state)
{
    assert_ok(shell(*state, "printf mine >.git/info/exclude"));
    assert_ok(sandboxed(*state, "", "true"));
    assert_prints(shell(*state, "cat .git/info/exclude"), "mine");
    assert_ok(sandboxed(*state, "", "echo added >>.git/info/exclude"));
    assert_prints(shell(*state, "cat .git/info/exclude; rm -r .git/info"), "mine\nadded\n");
    assert_prints(sandboxed(*state, "", "git status -s"), "");
    assert_ok(shell(*state, "test ! -e .git/info"));
}

static void an_exclude_file_that_is_a_link_is_not_followed(void **state)
{
    assert_ok(shell(*state, "echo mine >$X/file; ln -sf $X/file .git/info/exclude"));
    struct job *run = paused_run(*state, "", "true");
    assert_prints(shell(*state, "cat $X/file"), "mine\n");
    assert_ok(resume(run));
}

static void the_second_of_two_runs_stays_protected(void **state)
{
    const struct outcome before = shell(*state, SNAPSHOT);
    struct job *first = paused_run(*state, "", "true");
    struct job *second = paused_run(*state, "", "echo evil >.claude/settings.json");

    assert_ok(resume(first));
    assert_prints(shell(*state, "test -e .mcp.json && git status -s"), "");
    assert_says(assert_refused(resume(second)), "Read-only");
    assert_prints(shell(*state, SNAPSHOT), before.out);
}

static void the_next_run_sweeps_up_after_a_killed_one(void **state)
{
    const struct outcome before = shell(*state, SNAPSHOT);
    struct job *killed = paused_run(*state, "", "true");

    assert_int_equal(kill(job_pid(killed), SIGKILL), 0);
    assert_status(job_finish(killed), 137);
    assert_prints(shell(*state, "test -e .mcp.json && git status -s"), "");
    assert_refused(sandboxed(*state, "", "echo evil >.mcp.json"));
    assert_prints(shell(*state, SNAPSHOT), before.out);
}

static void a_file_replaced_from_outside_is_protected_again(void **state)
{
    world_write(*state, ".envrc", "old\n");
    struct job *run = paused_run(*state, "", COVERED(".envrc") "cat .envrc; echo evil >.envrc");

    assert_ok(shell(*state, "echo new >draft && mv draft .envrc"));
    assert_never_says(assert_says(assert_refused(resume(run)), "new\n"), "renewed");
    assert_prints(shell(*state, "cat .envrc"), "new\n");
}

static void a_directory_removed_from_outside_is_protected_again(void **state)
{
    world_write(*state, ".vscode/settings.json", "{\"mine\": 1}\n");
    struct job *run =
        paused_run(*state, "",
                   COVERED(".vscode/settings.json") "echo evil >.vscode/settings.json ||\n"
                                                    "python3 -c \"import os; os.rename('.vscode', "
                                                    "'moved')\"");

    assert_ok(shell(*state, "rm -r .vscode"));
    assert_says(assert_refused(resume(run)), "busy");
    assert_ok(shell(*state, "test ! -e .vscode"));
}

static void removing_one_directory_from_outside_frees_no_other(void **state)
{
    struct job *run = paused_run(*state, "", "mv .git moved");

    assert_ok(shell(*state, "rm -r .claude"));
    assert_says(assert_refused(resume(run)), "busy");
    assert_ok(shell(*state, "mv .git moved"));
}

static void a_write_in_the_gap_is_reported(void **state)
{
    world_write(*state, ".envrc", "old\n");
    struct job *run = job_start(
        *state, "%s",
        in_sandbox(
            *state, "",
            "exec 2>&-; echo ready; until test -e done; do echo evil >>.envrc && touch done; "
            "done"));

    job_await(run, "ready");
    assert_ok(shell(*state, "until test -e done; do rm -f .envrc; sleep 0.1; done"));
    assert_says(job_finish(run), ".envrc was written while its protection was being renewed");
    assert_says(shell(*state, "wicket log --json | grep file.changed"), ".envrc");
}

static void a_parent_swapped_for_a_link_ends_the_run(void **state)
{
    struct job *run = paused_run(*state, "", "sleep 100");

    assert_ok(shell(*state, "mkdir elsewhere; mv .claude $X/ && ln -s elsewhere .claude"));
    assert_says(assert_status(resume(run), 125), "can no longer be protected");
}

static void a_write_through_an_older_hard_link_is_reported(void **state)
{
    assert_ok(shell(*state, "echo old >.envrc; ln .envrc other"));
    assert_string_equal(assert_ok(sandboxed(*state, "", "cat other")).err, "");
    assert_says(sandboxed(*state, "", "echo evil >other"), ".envrc has a hard link");
}

static void what_the_user_puts_there_is_never_swept(void **state)
{
    struct job *run = paused_run(*state, "", "true");

    assert_ok(shell(*state,
                    "echo 'use flake' >.envrc; echo {} >.mcp.json; touch .codex/config.toml;"
                    "echo {} >new && mv new opencode.json"));
    assert_ok(resume(run));
    assert_prints(shell(*state, "git status -s -uall"),
                  "?? .codex/config.toml\n?? .envrc\n?? .mcp.json\n?? opencode.json\n");
}

static void the_user_can_check_out_a_protected_file_during_a_run(void **state)
{
    assert_ok(shell(*state,
                    "git switch -qc other; mkdir .claude; echo '{\"a\":1}' "
                    ">.claude/settings.json; git add -A; git commit -qm a; git switch -q -"));
    struct job *run =
        paused_run(*state, "", COVERED(".claude/settings.json") "echo evil >.claude/settings.json");

    assert_ok(shell(*state, "git switch -q other"));
    assert_refused(resume(run));
    assert_prints(shell(*state, "cat .claude/settings.json; git status -s"), "{\"a\":1}\n");
}

static void an_unwritable_parent_stops_the_start(void **state)
{
    assert_ok(shell(*state, "mkdir .vscode; chmod 555 .vscode"));
    const struct outcome outcome =
        sandboxed(*state, "", "chmod 755 .vscode; echo evil >.vscode/tasks.json");
    /* Root can make the placeholder, and then that holds. */
    assert_says(outcome, outcome.status == 125 ? "cannot make a placeholder" : "Read-only");
    assert_prints(shell(*state, "ls -A . .vscode"), ".:\n.git\n.vscode\nREADME\n\n.vscode:\n");
}

static void a_write_through_a_descriptor_older_than_the_renewal_is_reported(void **state)
{
    world_write(*state, "draft", "new\n");
    assert_ok(shell(*state, "mkdir plain; mkdir -m 1755 sticky"));
    struct job *run = job_start(
        *state, "%s",
        in_sandbox(
            *state, "",
            "exec 5<draft 6<plain 7<sticky; sleep 0.05; echo ready; read go\n" COVERED(".envrc")
                COVERED(".codex") COVERED(".opencode") "cd /proc/self/fd; echo evil | tee 5 6/file "
                                                       ">7/file; echo written; read go"));

    job_await(run, "ready");
    assert_ok(shell(*state, "mv draft .envrc && mv -T plain .codex && mv -T sticky .opencode"));
    job_type(run, "go\n");
    job_await(run, "written");
    /* As `git config` would, this carries the content over into a new file. */
    assert_prints(shell(*state, "cp .envrc again && mv again .envrc && cat .envrc"), "evil\n");
    const struct outcome outcome = assert_ok(resume(run));
    assert_says(outcome, ".envrc was written");
    assert_says(outcome, ".codex was written");
    assert_says(outcome, ".opencode was written");
}

static void placeholders_removed_from_outside_come_back_without_a_word(void **state)
{
    world_write(*state, "../.config/wicket/profiles/mine.profile",
                "include default\ndeny $WORKSPACE/secrets/\ndeny $WORKSPACE/.env\n");
    struct job *run =
        paused_run(*state, "--profile mine",
                   COVERED("secrets") COVERED(".env") COVERED(".codex") COVERED(".mcp.json"));

    assert_ok(shell(*state, "rm -r secrets .env .codex .mcp.json"));
    assert_string_equal(assert_ok(resume(run)).err, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(absent_files_cannot_be_made),
        WORLD_TEST(a_present_file_resists_every_way_of_changing_it),
        WORLD_TEST(a_link_and_its_target_are_both_protected),
        WORLD_TEST(a_workspace_inside_a_write_slot_keeps_its_name),
        WORLD_TEST(neighbours_of_a_protected_file_stay_ordinary),
        WORLD_TEST(a_run_leaves_nothing_behind),
        WORLD_TEST(the_exclude_file_comes_back_byte_for_byte),
        WORLD_TEST(an_exclude_file_that_is_a_link_is_not_followed),
        WORLD_TEST(the_second_of_two_runs_stays_protected),
        WORLD_TEST(the_next_run_sweeps_up_after_a_killed_one),
        WORLD_TEST(a_file_replaced_from_outside_is_protected_again),
        WORLD_TEST(a_directory_removed_from_outside_is_protected_again),
        WORLD_TEST(removing_one_directory_from_outside_frees_no_other),
        WORLD_TEST(a_write_in_the_gap_is_reported),
        WORLD_TEST(a_parent_swapped_for_a_link_ends_the_run),
        WORLD_TEST(a_write_through_an_older_hard_link_is_reported),
        WORLD_TEST(what_the_user_puts_there_is_never_swept),
        WORLD_TEST(the_user_can_check_out_a_protected_file_during_a_run),
        WORLD_TEST(an_unwritable_parent_stops_the_start),
        WORLD_TEST(a_write_through_a_descriptor_older_than_the_renewal_is_reported),
        WORLD_TEST(placeholders_removed_from_outside_come_back_without_a_word),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
