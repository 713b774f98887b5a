/* Which directory is the workspace, and whose grants it gets. */
#include "profiles/plan/workspace.h"
#include "tests/support/git_fixtures.h"

#include <string.h>
#include <unistd.h>

/* The texts last as long as the world; `path` is the cause if it was refused. */
struct found {
    const char *path;
    const char *scope;
};

static struct found find(struct world *world, const char *current, const char *flag)
{
    AUTO(places_free) struct places places = {0};
    AUTO(workspace_free) struct workspace workspace = {0};
    struct error err = {0};
    assert_true(places_find(&places, &err));
    assert_int_equal(chdir(world_path(world, current)), 0);
    bool accepted =
        workspace_find(&places, NULL, flag ? world_path(world, flag) : NULL, &workspace, &err);
    assert_int_equal(chdir("/"), 0);
    return (struct found){world_text(world, "%s", accepted ? workspace.path : err.cause),
                          accepted ? world_text(world, "%s", workspace.scope) : NULL};
}

static const char *scope_of(struct world *world, const char *directory)
{
    const char *scope = find(world, directory, NULL).scope;
    assert_non_null(scope);
    return scope;
}

static void the_default_is_the_enclosing_work_tree(void **state)
{
    assert_ok(shell(*state, "mkdir -p a/b"));
    assert_string_equal(find(*state, "W/a/b", NULL).path, world_path(*state, "W"));
    assert_string_equal(find(*state, "X", NULL).path, world_path(*state, "X"));
}

static void the_flag_is_taken_as_given(void **state)
{
    assert_ok(shell(*state, "mkdir a && ln -s \"$W/a\" \"$X/link\""));
    assert_string_equal(find(*state, "X", "link").path, world_path(*state, "W/a"));
    assert_string_not_equal(find(*state, "X", "link").scope, scope_of(*state, "W"));
}

static void a_repository_in_the_home_is_passed_over(void **state)
{
    assert_ok(shell(*state, "git init -q ~ && mkdir ~/notes"));
    assert_string_equal(find(*state, "~/notes", NULL).path, world_path(*state, "~/notes"));
}

static void the_home_and_above_are_refused(void **state)
{
    assert_non_null(strstr(find(*state, "~", NULL).path, "is your home"));
    assert_non_null(strstr(find(*state, "W", "../..").path, "contains your home"));
    assert_non_null(strstr(find(*state, "/", NULL).path, "contains your home"));
}

static void wickets_own_places_are_refused_through_links(void **state)
{
    assert_ok(shell(*state, "mkdir -p \"$X/wicket/profiles\" && ln -s \"$X\" ~/.config"));
    assert_non_null(strstr(find(*state, "X/wicket/profiles", NULL).path, "its own files"));
}

static void what_is_no_directory_is_refused(void **state)
{
    assert_non_null(strstr(find(*state, "W", "missing").path, "No such file"));
    assert_non_null(strstr(find(*state, "W", "README").path, "Not a directory"));
}

static void linked_worktrees_share_the_scope(void **state)
{
    assert_ok(shell(*state, "git worktree add -q \"$X/tree\""));
    assert_string_equal(scope_of(*state, "X/tree"), scope_of(*state, "W"));
}

static void worktrees_of_a_bare_repository_share_a_scope(void **state)
{
    assert_ok(shell(*state,
                    "cd \"$X\" && git clone -q --bare \"$W\" r.git && "
                    "git -C r.git worktree add -q ../a && git -C r.git worktree add -q ../b"));
    assert_string_equal(scope_of(*state, "X/a"), scope_of(*state, "X/b"));
    assert_string_not_equal(scope_of(*state, "X/a"), scope_of(*state, "W"));
}

static void a_copied_git_file_shares_nothing(void **state)
{
    assert_ok(shell(*state, "git worktree add -q ~/tree && cp ~/tree/.git \"$X\""));
    assert_string_not_equal(scope_of(*state, "X"), scope_of(*state, "W"));
}

/* A run in the outer directory can write both ends. */
static void a_repository_inside_the_workspace_shares_nothing(void **state)
{
    assert_ok(shell(*state, "cd \"$X\" && git clone -q \"$W\" inner && "
                            "git -C inner worktree add -q ../t && mv t/.git . && "
                            "echo \"$X/.git\" >inner/.git/worktrees/t/gitdir && git log"));
    assert_string_not_equal(scope_of(*state, "X"), scope_of(*state, "X/inner"));
}

static void a_new_checkout_at_the_same_path_has_a_new_scope(void **state)
{
    assert_ok(shell(*state, "git clone -q . \"$X/c\""));
    const char *first = scope_of(*state, "X/c");
    assert_string_equal(scope_of(*state, "X/c"), first);
    assert_ok(shell(*state, "rm -rf \"$X/c\" && git clone -q . \"$X/c\""));
    assert_string_not_equal(scope_of(*state, "X/c"), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_default_is_the_enclosing_work_tree),
        WORLD_TEST(the_flag_is_taken_as_given),
        WORLD_TEST(a_repository_in_the_home_is_passed_over),
        WORLD_TEST(the_home_and_above_are_refused),
        WORLD_TEST(wickets_own_places_are_refused_through_links),
        WORLD_TEST(what_is_no_directory_is_refused),
        WORLD_TEST(linked_worktrees_share_the_scope),
        WORLD_TEST(worktrees_of_a_bare_repository_share_a_scope),
        WORLD_TEST(a_copied_git_file_shares_nothing),
        WORLD_TEST(a_repository_inside_the_workspace_shares_nothing),
        WORLD_TEST(a_new_checkout_at_the_same_path_has_a_new_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
