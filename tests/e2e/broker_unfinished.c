/* What a killed `wicket request` leaves in the inbox is removed, but no live writer's file is. */
#include "tests/support/staged_run.h"

/* The limit on file size kills the client with SIGXFSZ at its first write. */
static void kill_a_request_mid_write(struct stage *stage, const struct staged_run *run)
{
    world_write(stage->world, ".wicket/.gitignore", "*\n");
    assert_prints(shell(stage->world,
                        "%s; (ulimit -c 0; ulimit -f 0; exec wicket request --read /a --reason a)"
                        " >/dev/null 2>&1; ls .wicket/inbox | grep -c '^%s-.*[.]new$'",
                        run->variables, run->record.id),
                  "1\n");
}

static void assert_files_left(struct stage *stage, const char *count)
{
    assert_prints(shell(stage->world, "echo $(ls -A .wicket/inbox | wc -l)"), count);
}

static void the_end_of_the_run_removes_it(void **state)
{
    struct stage *stage = *state;
    kill_a_request_mid_write(stage, stage->run);
    stage_watch(stage, stage->run);
    assert_ok(stage_inside(stage, "wicket request --read /b --reason b"));
    stage_await(stage, shell(stage->world, "ls .wicket/inbox/*.req").status != 0);
    assert_files_left(stage, "1\n");
    assert_true(stage_finish(stage, stage->run));
    assert_files_left(stage, "0\n");
    assert_int_equal(stage_count_requests(stage), 1);
}

static void recovery_removes_it(void **state)
{
    struct stage *stage = *state;
    kill_a_request_mid_write(stage, stage->run);
    assert_ok(shell(stage->world, "wicket broker --once"));
    assert_files_left(stage, "1\n");
    stage_kill(stage->run);
    assert_ok(shell(stage->world, "wicket broker --once"));
    assert_files_left(stage, "0\n");
}

static void what_another_live_run_may_be_writing_stays(void **state)
{
    struct stage *stage = *state;
    struct staged_run *other = stage_add_run(stage, stage->world->workspace);
    kill_a_request_mid_write(stage, stage->run);
    kill_a_request_mid_write(stage, other);
    stage_drop(stage, other, "unnamed.new", "half");
    assert_true(stage_finish(stage, stage->run));
    assert_files_left(stage, "2\n");
    assert_ok(shell(stage->world, "ls .wicket/inbox/%s-*.new", other->record.id));
    stage_kill(stage->run);
    assert_true(stage_finish(stage, other));
    assert_files_left(stage, "0\n");
}

static void a_link_is_removed_and_not_followed(void **state)
{
    struct stage *stage = *state;
    assert_ok(shell(stage->world, "mkdir -p .wicket/inbox; touch $X/kept; "
                                  "ln -s $X .wicket/inbox/link.new"));
    assert_true(stage_finish(stage, stage->run));
    assert_files_left(stage, "0\n");
    assert_ok(shell(stage->world, "ls $X/kept"));
}

int main(int argc, char **argv)
{
    stage_serve_as_reader(argc, argv);
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_end_of_the_run_removes_it),
        STAGE_TEST(recovery_removes_it),
        STAGE_TEST(what_another_live_run_may_be_writing_stays),
        STAGE_TEST(a_link_is_removed_and_not_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
