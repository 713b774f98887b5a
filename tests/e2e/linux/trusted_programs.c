/* What wicket executes outside, and what it mounts for an agent, is never a run's choice. */
#include "tests/support/plans.h"

#define UNIT "$HOME/.config/systemd/user/wicket-web.service"
#define PLANT "printf '#!/bin/sh\\ntouch %s/planted-ran\\n' $ROOT >p; chmod +x p; mv p "

static int setup(void **state)
{
    world_setup(state);
    assert_ok(shell(*state, "mkdir $ROOT/bin $ROOT/early $HOME/other && "
                            "cp $FIXTURES/service/manager $ROOT/bin/systemctl"));
    return 0;
}

/* With `entries` in front of PATH, a shell runs the planted systemctl, and wicket the user's. */
static void check_passed_over(struct world *world, const char *entries)
{
    const char *path = world_text(world, "PATH=%s:$ROOT/bin:$PATH", entries);

    assert_says(assert_ok(shell(world, "%s; wicket service install web -- true", path)),
                "passing over");
    assert_ok(shell(world, "grep -q restart $ROOT/calls && rm $ROOT/calls"));
    assert_says(assert_ok(shell(world, "%s; wicket service remove web", path)), "passing over");
    assert_ok(shell(world, "grep -q disable $ROOT/calls && test ! -e $ROOT/planted-ran"));
    assert_ok(shell(world, "%s; systemctl && rm $ROOT/planted-ran", path));
}

static void a_program_in_the_workspace_is_passed_over(void **state)
{
    assert_ok(sandboxed(*state, "", "mkdir -p .venv/bin;" PLANT ".venv/bin/systemctl"));
    check_passed_over(*state, "$W/.venv/bin");
}

static void a_program_in_another_workspace_is_passed_over(void **state)
{
    assert_ok(sandboxed(*state, "--workspace $HOME/other", PLANT "systemctl"));
    check_passed_over(*state, "$HOME/other");
    /* The user's own later change to it proves nothing about its content. */
    assert_ok(shell(*state, "cd ~/other && cp systemctl new && mv new systemctl"));
    check_passed_over(*state, "$HOME/other");
}

static void a_program_in_a_past_write_slot_is_passed_over(void **state)
{
    assert_ok(sandboxed(*state, "--write $X", PLANT "$X/systemctl"));
    check_passed_over(*state, "$X");
}

static void a_program_in_a_private_home_is_passed_over(void **state)
{
    assert_ok(sandboxed(*state, "", PLANT "$HOME/systemctl"));
    check_passed_over(*state, "$(echo $HOME/.local/share/wicket/homes/*/)");
}

static void relative_and_empty_entries_are_passed_over(void **state)
{
    assert_ok(shell(*state, "mkdir bin; %s", PLANT "systemctl; cp systemctl bin"));
    check_passed_over(*state, "bin");
    check_passed_over(*state, "");
}

static void a_link_into_a_workspace_is_passed_over(void **state)
{
    assert_ok(sandboxed(*state, "", PLANT "systemctl"));
    assert_ok(shell(*state, "ln -s $W/systemctl $ROOT/early; ln -s $W $ROOT/linked"));
    check_passed_over(*state, "$ROOT/early");
    check_passed_over(*state, "$ROOT/linked");
}

static void a_link_out_of_a_workspace_is_passed_over(void **state)
{
    assert_ok(shell(*state, "%s", PLANT "$X/dangerous"));
    assert_ok(sandboxed(*state, "", "ln -s $X/dangerous systemctl"));
    check_passed_over(*state, "$W");
}

static void a_script_whose_interpreter_a_run_wrote_is_passed_over(void **state)
{
    assert_ok(sandboxed(*state, "", PLANT "python"));
    assert_ok(shell(*state, "cd $ROOT/early; echo \"#!$W/python\" >systemctl; chmod +x systemctl"));
    check_passed_over(*state, "$ROOT/early");
    assert_ok(shell(*state, "cd $ROOT/early; echo '#!/usr/bin/env snake' >systemctl; "
                            "ln -s $W/python snake"));
    check_passed_over(*state, "$ROOT/early");
}

static void a_trusted_program_gets_no_writable_directory_on_its_path(void **state)
{
    assert_ok(sandboxed(*state, "", PLANT "basename"));
    assert_ok(shell(*state, "PATH=$W:$ROOT/bin:$PATH; wicket service install web -- true && "
                            "grep -q ^systemctl $ROOT/calls && test ! -e $ROOT/planted-ran"));
    assert_ok(shell(*state, "PATH=$W:$ROOT/bin:$PATH; systemctl; test -e $ROOT/planted-ran"));
}

static void without_a_trusted_program_nothing_is_executed(void **state)
{
    assert_ok(sandboxed(*state, "", PLANT "systemctl"));
    const struct outcome outcome =
        shell(*state, "w=$(command -v wicket); PATH=$W $w service install web -- /bin/sh");
    assert_says(assert_status(outcome, 1), "a run could have written");
    assert_ok(shell(*state, "test -f " UNIT " && test ! -e $ROOT/planted-ran"));
}

static void a_unit_starts_no_wicket_that_a_run_could_write(void **state)
{
    const char *install = "service install web --no-start -- true";

    assert_ok(shell(*state, "cp $(command -v wicket) $X; $X/wicket %s && rm " UNIT, install));
    assert_ok(sandboxed(*state, "--write $X", "true"));
    assert_says(assert_status(shell(*state, "$X/wicket %s", install), 1), "could have written");
    assert_says(assert_ok(shell(*state, "$X/wicket service print web -- true")), "do not install");
    assert_ok(shell(*state, "test ! -e " UNIT));
}

static void a_service_cannot_have_its_wicket_in_its_workspace(void **state)
{
    const struct outcome outcome =
        shell(*state, "cp $(command -v wicket) .; "
                      "./wicket service install web --backend namespaces --no-start -- true");

    assert_says(assert_status(outcome, 1), "the service could replace");
}

static struct outcome plan_for_agent(struct world *world, const char *directory)
{
    write_profile(world, "agent", "include default\ncommand agent\n");
    return assert_ok(shell(world, "PATH=%s:$PATH wicket run --dry-run -- agent", directory));
}

static void a_run_elsewhere_chooses_no_install_to_mount(void **state)
{
    const char *mounted = world_paths(*state, "@X/node_modules");

    assert_ok(shell(*state, "mkdir $X/node_modules; cp /bin/sh $X/node_modules/tool; "
                            "echo \"#!$X/node_modules/tool\" >$ROOT/early/agent; "
                            "chmod +x $ROOT/early/agent"));
    assert_says(plan_for_agent(*state, "$ROOT/early"), mounted);

    assert_ok(sandboxed(*state, "--workspace $HOME/other",
                        "mkdir link script; ln -s $X/node_modules/tool link/agent; "
                        "echo \"#!$X/node_modules/tool\" >script/agent; chmod +x script/agent"));
    assert_never_says(assert_says(plan_for_agent(*state, "~/other/link"), "stays closed"), mounted);
    assert_never_says(assert_says(plan_for_agent(*state, "~/other/script"), "stays closed"),
                      mounted);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, world_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_program_in_the_workspace_is_passed_over),
        TEST(a_program_in_another_workspace_is_passed_over),
        TEST(a_program_in_a_past_write_slot_is_passed_over),
        TEST(a_program_in_a_private_home_is_passed_over),
        TEST(relative_and_empty_entries_are_passed_over),
        TEST(a_link_into_a_workspace_is_passed_over),
        TEST(a_link_out_of_a_workspace_is_passed_over),
        TEST(a_script_whose_interpreter_a_run_wrote_is_passed_over),
        TEST(a_trusted_program_gets_no_writable_directory_on_its_path),
        TEST(without_a_trusted_program_nothing_is_executed),
        TEST(a_unit_starts_no_wicket_that_a_run_could_write),
        TEST(a_service_cannot_have_its_wicket_in_its_workspace),
        TEST(a_run_elsewhere_chooses_no_install_to_mount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
