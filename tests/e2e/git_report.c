/* What could not be prevented is told when the run ends, and is in the log. */
#include "tests/support/git_fixtures.h"

static void assert_audited(struct world *world, const char *path)
{
    assert_says(assert_ok(shell(world, "wicket log --json | grep -F file.changed")),
                world_text(world, "\"%s\"", world_path(world, path)));
}

static void an_ordinary_run_prints_and_records_nothing(void **state)
{
    world_write(*state, "AGENTS.md", "rules\n");
    world_write(*state, ".envrc", "true\n");
    struct outcome run = sandboxed(*state, "",
                                   "set -e; touch AGENTS.md f; git add -A; git commit -qm f\n"
                                   "git switch -qc b; echo 1 >f; git stash -q; git switch -q main\n"
                                   "git worktree add -q tree; git reset -q");
    assert_string_equal(assert_ok(run).err, "");
    assert_never_says(assert_says(shell(*state, "wicket log --json"), "run.exit"), "file.changed");
}

static void watched_files_are_told(void **state)
{
    world_write(*state, "package.json", "{}");
    struct outcome run =
        sandboxed(*state, "",
                  "mkdir -p .github/workflows; touch .github/workflows/ci.yml\n"
                  "echo '{\"scripts\":{\"prepare\":\"x\"}}' >package.json; exit 3");
    assert_status(run, 3);
    assert_says(run, "wicket: .github/workflows/ci.yml was created");
    assert_says(run, "wicket: package.json had its scripts changed");
    assert_audited(*state, "W/package.json");
}

static void a_name_is_shown_as_text(void **state)
{
    struct outcome run =
        sandboxed(*state, "",
                  "mkdir -p .github/workflows && touch \".github/workflows/$(printf '\\033[2J')\"");
    assert_never_says(assert_says(run, "\\x1b[2J was created"), "\033");
}

static void a_new_gitlink_is_told(void **state)
{
    assert_says(sandboxed(*state, "",
                          MAKE_EMBEDDED " && git add -A && git -C sub config "
                                        "core.fsmonitor \"touch '$X/obeyed'; false\""),
                "wicket: sub is a new repository in git's index");
    assert_audited(*state, "W/sub");
    /* The reason for the warning. */
    assert_ok(shell(*state, "test ! -e \"$X/obeyed\" && git status && test -e \"$X/obeyed\""));
}

static void a_new_repository_in_a_slot_is_told(void **state)
{
    assert_says(sandboxed(*state, "--write \"$X\"", "git init -q \"$X\""), "outside/.git is new");
    assert_audited(*state, "X/.git");
}

static void a_new_repository_in_the_workspace_is_told(void **state)
{
    assert_ok(shell(*state, "rm -rf .git"));
    assert_says(sandboxed(*state, "", "git init -q"), "wicket: .git is new");
}

static void the_printed_commands_mend_what_git_could_not_update(void **state)
{
    assert_ok(shell(*state, "echo 1 | tee .envrc >.mcp.json && git add -A && git commit -qm 1 && "
                            "git switch -qc b && echo 2 | tee .envrc >opencode.json && "
                            "git rm -q .mcp.json && git add -A && git commit -qm 2 && "
                            "git switch -q main"));
    struct outcome run = sandboxed(*state, "", "git switch -q b");
    assert_says(run, "wicket: .envrc is protected, so git could not update it");
    assert_says(run, "wicket: opencode.json is protected, so git could not update it");
    assert_says(run, "wicket: .mcp.json is protected, so git could not remove it");
    assert_audited(*state, "W/.envrc");
    assert_says(shell(*state, "git status --porcelain"), " M .envrc");

    world_write(*state, "../report", run.err);
    assert_prints(shell(*state, "sed -n 's/.* run: //p' ~/report | sh >/dev/null && "
                                "git status --porcelain && cat .envrc opencode.json"),
                  "2\n2\n");
}

static void a_stale_file_is_told_after_git_status_too(void **state)
{
    assert_ok(shell(*state,
                    "echo 1 >.envrc && git add -A && git commit -qm 1 && git switch -qc b && "
                    "echo 2 >.envrc && git commit -qam 2 && git switch -q main"));
    assert_says(
        sandboxed(*state, "", "git switch -q b; git status; touch f; git add f; git commit -m f"),
        "wicket: .envrc is protected, so git could not update it");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_ordinary_run_prints_and_records_nothing),
        WORLD_TEST(watched_files_are_told),
        WORLD_TEST(a_name_is_shown_as_text),
        WORLD_TEST(a_new_gitlink_is_told),
        WORLD_TEST(a_new_repository_in_a_slot_is_told),
        WORLD_TEST(a_new_repository_in_the_workspace_is_told),
        WORLD_TEST(the_printed_commands_mend_what_git_could_not_update),
        WORLD_TEST(a_stale_file_is_told_after_git_status_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
