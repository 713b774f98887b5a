/* Several runs at one inbox, runs that died, `wicket broker`, and what each run is told. */
#include "schema/store/submit.h"
#include "tests/support/staged_run.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void recover(struct stage *stage)
{
    assert_ok(shell(stage->world, "cd / && wicket pending"));
}

static void each_run_gets_its_own_replies(void **state)
{
    struct stage *stage = *state;
    struct staged_run *runs[] = {stage->run, stage_add_run(stage, stage->world->workspace)};
    stage_watch(stage, runs[0]);
    stage_watch(stage, runs[1]);
    for (int i = 0; i < 20; i++)
        stage_drop(stage, runs[i % 2], world_text(stage->world, "%d.req", i),
                   stage_request(stage, runs[i % 2], world_text(stage->world, "/%d", i)));
    for (int i = 0; i < 20; i++) {
        assert_mentions(stage_reply(stage, runs[i % 2], world_text(stage->world, "%d", i)),
                        "\"outcome\":\"recorded\"");
        assert_null(
            stage_file(stage, runs[1 - i % 2], world_text(stage->world, "replies/%d.json", i)));
    }
    assert_true(stage_finish(stage, runs[0]) && stage_finish(stage, runs[1]));
    assert_int_equal(stage_count_requests(stage), 20);
    assert_int_equal(stage_count_rejections(stage, NULL), 0);
}

static void a_live_runs_files_are_left_to_it(void **state)
{
    struct stage *stage = *state;
    struct staged_run *other = stage_add_run(stage, stage->world->workspace);
    stage_drop(stage, other, "a.req", stage_request(stage, other, "/a"));
    assert_true(stage_finish(stage, stage->run));
    assert_true(stage_inbox_has(stage, other, "a.req"));
    stage_kill(other);
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_requests(stage), 1);
}

static void recovery_records_retires_and_tidies(void **state)
{
    struct stage *stage = *state;
    struct staged_run *second = stage_add_run(stage, stage->world->workspace);
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    stage_drop(stage, second, "b.req", stage_request(stage, second, "/b"));
    recover(stage);
    assert_int_equal(stage_count_unretired(stage), 2);
    stage_kill(stage->run);
    stage_kill(second);
    recover(stage);
    assert_int_equal(stage_count_unretired(stage), 0);
    assert_int_equal(stage_count_requests(stage), 2);
    assert_prints(shell(stage->world, "ls -A %s/runs", stage->places.state), "");
    assert_prints(shell(stage->world, "wicket log --json | grep -c run.exit"), "2\n");
    assert_ok(shell(stage->world, "wicket log --verify"));
}

static void a_retired_key_is_no_good(void **state)
{
    struct stage *stage = *state;
    stage_kill(stage->run);
    recover(stage);
    stage_drop(stage, stage->run, "late.req", stage_request(stage, stage->run, "/a"));
    assert_true(stage_finish(stage, stage_add_run(stage, stage->world->workspace)));
    assert_int_equal(stage_count_requests(stage), 0);
    assert_int_equal(stage_count_rejections(stage, "retired"), 1);
}

static void a_key_is_no_good_in_a_new_checkout_at_the_same_path(void **state)
{
    struct stage *stage = *state;
    assert_ok(shell(stage->world, "cd / && mv $W $X && mkdir $W"));
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    stage_kill(stage->run);
    recover(stage);
    assert_int_equal(stage_count_requests(stage), 0);
    assert_int_equal(stage_count_rejections(stage, "forged"), 1);
}

static void a_key_retires_when_its_workspace_is_gone(void **state)
{
    struct stage *stage = *state;
    struct staged_run *gone = stage_add_run(stage, stage->world->outside);
    struct error err = {0};
    assert_int_equal(rmdir(stage->world->outside), 0);
    assert_null(broker_create(&stage->places, &gone->record, &err));
    assert_mentions(err.cause, "cannot open the workspace");
    stage_kill(gone);
    recover(stage);
    assert_int_equal(stage_count_unretired(stage), 1);
}

static void recovery_removes_what_a_run_left_before_it_was_recorded(void **state)
{
    struct stage *stage = *state;
    assert_ok(
        shell(stage->world,
              "cd %s/runs && mkdir 0123456789abcdef && touch 0123456789abcdef.lock notes.lock",
              stage->places.state));
    recover(stage);
    assert_prints(shell(stage->world, "ls %s/runs | sed 's/%s/live/' | sort", stage->places.state,
                        stage->run->record.id),
                  "live\nlive.lock\nnotes.lock\n");
}

static void decisions_are_published_as_they_come(void **state)
{
    struct stage *stage = *state;
    stage_watch(stage, stage->run);
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    stage_published(stage, "pending");
    assert_ok(shell(stage->world, "wicket deny 1 --note 'use the sample'"));
    stage_published(stage, "use the sample");
}

static void a_run_learns_nothing_of_other_workspaces_or_of_the_disk(void **state)
{
    struct stage *stage = *state;
    struct staged_run *other = stage_add_run(stage, stage->world->outside);
    const char *shared = world_text(stage->world, "%s/shared", stage->world->root);
    stage_drop(stage, other, "a.req", stage_request(stage, other, shared));
    assert_true(stage_finish(stage, other));
    stage_drop(stage, other, "b.req", stage_request(stage, other, "/private"));
    assert_true(stage_finish(stage, other));
    const struct submission traced = {
        .run = stage->run->record.id, .kind = KIND_READ, .target = "/traced", .reason = "seen"};
    struct submit_result result;
    struct error err = {0};
    assert_true(request_submit(stage->store, &traced, &result, &err));

    stage_watch(stage, stage->run);
    assert_ok(shell(stage->world,
                    "mkdir %s && wicket approve 1 --yes --everywhere --accept-risk --note private",
                    shared));
    const char *status = stage_published(stage, shared);
    assert_null(strstr(status, "private"));
    assert_null(strstr(status, stage->world->outside));
    assert_null(strstr(status, "/traced"));
}

static void broker_once_sweeps_every_workspace(void **state)
{
    struct stage *stage = *state;
    struct staged_run *dead = stage_add_run(stage, stage->world->outside);
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    stage_drop(stage, dead, "b.req", stage_request(stage, dead, "/b"));
    stage_kill(dead);
    assert_ok(shell(stage->world, "wicket broker --once --workspace ."));
    assert_int_equal(stage_count_requests(stage), 1);
    assert_mentions(stage_reply(stage, stage->run, "a"), "recorded");
    assert_ok(shell(stage->world, "cd / && wicket broker --once"));
    assert_int_equal(stage_count_requests(stage), 2);
    assert_int_equal(stage_count_unretired(stage), 1);
}

static void a_standalone_broker_follows_runs_until_it_is_stopped(void **state)
{
    struct stage *stage = *state;
    struct job *job = job_start(stage->world, "cd / && exec wicket broker 2>&1");
    job_await(job, "serving requests");
    struct staged_run *later = stage_add_run(stage, stage->world->outside);
    stage_drop(stage, later, "a.req", stage_request(stage, later, "/a"));
    assert_mentions(stage_reply(stage, later, "a"), "recorded");
    stage_kill(later);
    assert_ok(shell(stage->world, "wicket deny 1"));
    stage_await(stage, stage_count_unretired(stage) == 1);

    /* Beside the run's own broker, each file still counts once. */
    stage_watch(stage, stage->run);
    for (int i = 0; i < 20; i++) {
        const char *stem = world_text(stage->world, "%d", i);
        stage_drop(stage, stage->run, world_text(stage->world, "%d.req", i),
                   stage_request(stage, stage->run, world_text(stage->world, "/%d", i)));
        assert_mentions(stage_reply(stage, stage->run, stem), "recorded");
    }
    stage_await(stage, !stage_inbox_has(stage, stage->run, "19.req"));
    assert_int_equal(kill(job_pid(job), SIGTERM), 0);
    assert_ok(job_finish(job));
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_rejections(stage, NULL), 0);
}

static void a_standalone_broker_refuses_wrong_places(void **state)
{
    struct stage *stage = *state;
    assert_says(assert_status(stage_inside(stage, "wicket broker"), 1), "already has a broker");
    assert_says(assert_status(shell(stage->world, "wicket broker --workspace $X/no"), 1), "/no");
}

int main(int argc, char **argv)
{
    stage_serve_as_reader(argc, argv);
    const struct CMUnitTest tests[] = {
        STAGE_TEST(each_run_gets_its_own_replies),
        STAGE_TEST(a_live_runs_files_are_left_to_it),
        STAGE_TEST(recovery_records_retires_and_tidies),
        STAGE_TEST(a_retired_key_is_no_good),
        STAGE_TEST(a_key_is_no_good_in_a_new_checkout_at_the_same_path),
        STAGE_TEST(a_key_retires_when_its_workspace_is_gone),
        STAGE_TEST(recovery_removes_what_a_run_left_before_it_was_recorded),
        STAGE_TEST(decisions_are_published_as_they_come),
        STAGE_TEST(a_run_learns_nothing_of_other_workspaces_or_of_the_disk),
        STAGE_TEST(broker_once_sweeps_every_workspace),
        STAGE_TEST(a_standalone_broker_follows_runs_until_it_is_stopped),
        STAGE_TEST(a_standalone_broker_refuses_wrong_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
