/* A run cannot write what git obeys outside. Each refusal has its control without the sandbox. */
#include "tests/support/git_fixtures.h"

/* Tries each way of changing the file, and succeeds if any does. */
static const char *tamper(struct world *world, const char *path)
{
    return world_text(world,
                      "f=\"%s\"; mkdir -p \"${f%%/*}\"; echo >>\"$f\" || rm \"$f\" || "
                      "{ echo >\"$f.new\" && mv \"$f.new\" \"$f\"; }",
                      path);
}

/* All are tried inside before any control, which leaves the repository damaged. */
static void assert_protected(struct world *world, const char *start, const char *options,
                             const char *const *paths)
{
    for (const char *const *path = paths; *path; path++)
        assert_refused(shell(world, "cd \"%s\" && %s", start,
                             in_sandbox(world, options, tamper(world, *path))));
    for (const char *const *path = paths; *path; path++)
        assert_ok(shell(world, "%s", tamper(world, *path)));
}

#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void hooks_and_config_are_protected(void **state)
{
    assert_protected(
        *state, "$W", "",
        PATHS(".git/hooks/pre-commit", ".git/config", ".git/commondir", ".git/config.worktree"));
}

static void a_missing_hooks_directory_is_protected(void **state)
{
    assert_ok(shell(*state, "rm -r .git/hooks"));
    assert_protected(*state, "$W", "", PATHS(".git/hooks/pre-commit"));
}

static void the_git_directory_cannot_be_renamed(void **state)
{
    assert_blocked(*state, "", "mv .git old");
}

static void a_hooks_path_is_protected_with_its_parents(void **state)
{
    assert_ok(shell(*state, "git config core.hooksPath tools/hooks && mkdir -p tools/hooks"));
    assert_ok(sandboxed(*state, "", "touch tools/other"));
    assert_blocked(*state, "", "touch tools/hooks/pre-commit || mv tools old");
}

static void what_the_config_names_is_protected(void **state)
{
    assert_ok(shell(*state, "git config --global core.hooksPath global-hooks && "
                            "git config include.path ../shared/config && "
                            "git config includeIf.onbranch:other.path ../later && "
                            "git config core.fsmonitor tools/monitor"));
    assert_protected(*state, "$W", "",
                     PATHS("global-hooks/pre-push", "shared/config", "./later", "tools/monitor"));
}

static void the_target_of_a_linked_hook_is_protected(void **state)
{
    world_write(*state, "scripts/check", "#!/bin/sh\n");
    assert_ok(shell(*state, "ln -s ../../scripts/check .git/hooks/pre-commit"));
    assert_protected(*state, "$W", "", PATHS("scripts/check"));
}

static void the_users_config_in_the_workspace_is_protected(void **state)
{
    assert_ok(shell(*state, "mv ~/.gitconfig gitconfig && ln -s project/gitconfig ~/.gitconfig"));
    assert_protected(*state, "$W", "", PATHS("./gitconfig"));
}

static void submodules_are_protected(void **state)
{
    add_nested_submodules(*state);
    assert_refused(sandboxed(*state, "", "mv libs old || mv .git/modules/libs .git/modules/old"));
    assert_protected(*state, "$W", "",
                     PATHS("libs/one/.git", "libs/one/inner/.git", ".git/modules/libs/one/config",
                           ".git/modules/libs/one/commondir",
                           ".git/modules/libs/one/modules/inner/hooks/post-checkout"));
    assert_ok(shell(*state, "mv libs old && mv .git/modules/libs .git/modules/old"));
}

static void a_linked_worktree_is_protected(void **state)
{
    assert_ok(shell(*state, "git worktree add -q \"$X/tree\""));
    assert_protected(*state, "$X/tree", "",
                     PATHS("$X/tree/.git", "$W/README", "$W/.git/config",
                           "$W/.git/hooks/pre-commit", "$W/.git/worktrees/tree/commondir",
                           "$W/.git/worktrees/tree/gitdir",
                           "$W/.git/worktrees/tree/config.worktree"));
}

static void a_bare_repository_in_a_slot_is_protected(void **state)
{
    assert_ok(shell(*state, "git init -q --bare \"$X\""));
    assert_ok(sandboxed(*state, "--write \"$X\"", "touch \"$X/description\""));
    assert_protected(*state, "$W", "--write \"$X\"",
                     PATHS("$X/hooks/post-receive", "$X/config", "$X/commondir"));
}

static void a_work_tree_in_a_slot_is_protected(void **state)
{
    assert_ok(shell(*state, "git clone -q . \"$X\""));
    assert_protected(*state, "$W", "--write \"$X\"",
                     PATHS("$X/.git/hooks/update", "$X/.git/config"));
}

static void a_hand_written_git_file_mounts_nothing(void **state)
{
    assert_ok(shell(*state, "git worktree add -q ~/tree && cd \"$X\" && mkdir a b c && "
                            "echo \"gitdir: $W/.git\" >a/.git && cp ~/tree/.git b && "
                            "ln -s \"$W/.git\" c/.git"));
    for (const char *name = "abc"; *name; name++) {
        assert_blocked(*state, world_text(*state, "--workspace \"$X/%c\"", *name),
                       "cat \"$W/.git/HEAD\"");
        assert_ok(shell(*state, "git -C \"$X/%c\" log", *name));
    }
}

static void only_a_real_worktree_shares_grants(void **state)
{
    assert_ok(shell(*state, "echo data >\"$X/f\" && wicket grant --yes --read \"$X\" && "
                            "git worktree add -q ~/tree && mkdir ~/fake && cp ~/tree/.git ~/fake"));
    assert_prints(sandboxed(*state, "--workspace ~/tree", "cat \"$X/f\""), "data\n");
    assert_blocked(*state, "--workspace ~/fake", "cat \"$X/f\"");
}

static void the_config_stays_protected_after_git_config_outside(void **state)
{
    /* The mount is renewed a moment after the file is replaced, so the run waits to see it. */
    struct job *job = job_start(
        *state, "%s",
        in_sandbox(*state, "",
                   "echo ready; read go; while test -w .git/config; do sleep 0.01; done\n"
                   "git config user.name; echo >>.git/config || git config core.pager x"));
    job_await(job, "ready");
    assert_ok(shell(*state, "git config user.name Changed"));
    job_type(job, "go\n");
    assert_says(assert_refused(job_finish(job)), "Changed");
    assert_ok(shell(*state, "echo >>.git/config && git config core.pager x"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(hooks_and_config_are_protected),
        WORLD_TEST(a_missing_hooks_directory_is_protected),
        WORLD_TEST(the_git_directory_cannot_be_renamed),
        WORLD_TEST(a_hooks_path_is_protected_with_its_parents),
        WORLD_TEST(what_the_config_names_is_protected),
        WORLD_TEST(the_target_of_a_linked_hook_is_protected),
        WORLD_TEST(the_users_config_in_the_workspace_is_protected),
        WORLD_TEST(submodules_are_protected),
        WORLD_TEST(a_linked_worktree_is_protected),
        WORLD_TEST(a_bare_repository_in_a_slot_is_protected),
        WORLD_TEST(a_work_tree_in_a_slot_is_protected),
        WORLD_TEST(a_hand_written_git_file_mounts_nothing),
        WORLD_TEST(only_a_real_worktree_shares_grants),
        WORLD_TEST(the_config_stays_protected_after_git_config_outside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
