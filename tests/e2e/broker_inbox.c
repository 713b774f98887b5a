/* One broker and whatever may turn up in its inbox. */
#include "broker/replies.h"
#include "broker/sweep.h"
#include "common/file.h"
#include "schema/store/submit.h"
#include "tests/support/staged_run.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void assert_still_serves(struct stage *stage)
{
    size_t before = stage_count_requests(stage);
    const char *stem = world_text(stage->world, "honest-%zu", before);
    stage_drop(stage, stage->run, world_text(stage->world, "%s.req", stem),
               stage_request(stage, stage->run, world_text(stage->world, "/%s", stem)));
    assert_mentions(stage_reply(stage, stage->run, stem), "\"outcome\":\"recorded\"");
    assert_int_equal(stage_count_requests(stage), before + 1);
}

static void assert_counted(struct stage *stage, const char *cause, int64_t count)
{
    assert_still_serves(stage);
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_rejections(stage, cause), count);
    assert_int_equal(stage_count_rejections(stage, NULL), count);
    assert_prints(shell(stage->world, "ls .wicket/inbox | grep -c '[.]req$'; :"), "0\n");
}

static const char *reply_to(struct stage *stage, const char *stem, const char *file)
{
    if (!stage->run->broker)
        stage_watch(stage, stage->run);
    stage_drop(stage, stage->run, world_text(stage->world, "%s.req", stem), file);
    return stage_reply(stage, stage->run, stem);
}

static void a_request_is_recorded_receipted_and_removed(void **state)
{
    struct stage *stage = *state;
    const char *reply = reply_to(stage, "a", stage_request(stage, stage->run, "/srv/data"));
    assert_mentions(reply, "\"id\":1,\"state\":\"pending\",\"kind\":\"read\"");
    assert_mentions(stage_file(stage, stage->run, "status.json"), "/srv/data");
    stage_await(stage, !stage_inbox_has(stage, stage->run, "a.req"));
    assert_ok(shell(stage->world, "wicket log --verify"));
}

static void a_broker_leaves_no_trace_in_the_workspace(void **state)
{
    struct stage *stage = *state;
    stage_watch(stage, stage->run);
    assert_true(stage_finish(stage, stage->run));
    assert_prints(shell(stage->world, "ls -A"), ".git\nREADME\n");
}

static void the_last_sweep_needs_no_watch(void **state)
{
    struct stage *stage = *state;
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    stage_drop(stage, stage->run, "unfinished.tmp", "half");
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_requests(stage), 1);
    assert_true(stage_inbox_has(stage, stage->run, "unfinished.tmp"));
}

static void asking_twice_gives_the_same_id(void **state)
{
    struct stage *stage = *state;
    reply_to(stage, "a", stage_request(stage, stage->run, "/a"));
    const char *reply = reply_to(stage, "b", stage_request(stage, stage->run, "/a/"));
    assert_mentions(reply, "\"id\":1,");
    assert_mentions(reply, "\"outcome\":\"duplicate\"");
    assert_counted(stage, NULL, 0);
}

static void a_replay_does_not_revive_a_denied_request(void **state)
{
    struct stage *stage = *state;
    const char *file = stage_request(stage, stage->run, "/a");
    reply_to(stage, "a", file);
    assert_ok(shell(stage->world, "wicket deny 1"));
    assert_mentions(reply_to(stage, "b", file), "\"id\":1,\"state\":\"denied\"");
    assert_counted(stage, "replayed", 1);
}

static void a_forged_file_is_rejected(void **state)
{
    struct stage *stage = *state;
    struct staged_run forger = *stage->run;
    forger.seed[0] ^= 1;
    assert_mentions(reply_to(stage, "a", stage_request(stage, &forger, "/a")), "does not verify");
    memset(forger.record.id, '0', RUN_ID_LENGTH);
    stage_drop(stage, stage->run, "unknown-run.req", stage_request(stage, &forger, "/a"));
    assert_counted(stage, "forged", 2);
    assert_int_equal(stage_count_requests(stage), 1);
}

static void a_key_of_another_workspace_is_no_good(void **state)
{
    struct stage *stage = *state;
    struct staged_run *other = stage_add_run(stage, stage->world->outside);
    stage_watch(stage, stage->run);
    stage_drop(stage, stage->run, "a.req", stage_request(stage, other, "/a"));
    assert_counted(stage, "forged", 1);
    assert_null(stage_file(stage, other, "replies/a.json"));
}

static void malformed_files_are_rejected(void **state)
{
    struct stage *stage = *state;
    assert_mentions(reply_to(stage, "a", "junk"), "the first line is not");
    assert_mentions(reply_to(stage, "b", stage_sign(stage, stage->run, "{")), "JSON is not valid");
    assert_mentions(reply_to(stage, "c", stage_request(stage, stage->run, "a")), "absolute");
    stage_drop(stage, stage->run, "empty.req", "");
    assert_counted(stage, "malformed", 4);
}

static void oversized_files_are_told_the_limit(void **state)
{
    struct stage *stage = *state;
    const char *long_path = world_text(stage->world, "/%020000d", 0);
    assert_mentions(reply_to(stage, "a", stage_request(stage, stage->run, long_path)), "16384");
    long_path = world_text(stage->world, "/%05000d", 0);
    assert_mentions(reply_to(stage, "b", stage_request(stage, stage->run, long_path)), "4095");
    assert_ok(shell(stage->world, "dd of=giant bs=1 count=0 seek=100000000000 </dev/null && "
                                  "mv giant .wicket/inbox/giant.req"));
    assert_counted(stage, "oversized", 3);
}

static void only_regular_files_are_read(void **state)
{
    struct stage *stage = *state;
    stage_watch(stage, stage->run);
    world_write(stage->world, "../kept.req", stage_request(stage, stage->run, "/linked"));
    assert_ok(shell(stage->world, "mkdir -p .wicket/inbox && cd .wicket/inbox && mkfifo fifo.req &&"
                                  "ln -s ~/kept.req link.req && ln -s $X directory-link.req &&"
                                  "mkdir empty.req full && touch full/kept $X/kept.req &&"
                                  "mv full full.req"));
    bool has_device = shell(stage->world, "mknod .wicket/inbox/null.req c 1 3").status == 0;
    stage_await(stage, !stage_inbox_has(stage, stage->run, "fifo.req"));
    assert_counted(stage, "unreadable", 5 + has_device);
    assert_int_equal(stage_count_requests(stage), 1);
    assert_ok(shell(stage->world, "ls ~/kept.req $X/kept.req .wicket/inbox/rejected-*/kept"));
}

static void a_file_written_in_place_is_taken_when_closed(void **state)
{
    struct stage *stage = *state;
    stage_watch(stage, stage->run);
    assert_still_serves(stage);
    const char *file = stage_request(stage, stage->run, "/a");
    world_write(stage->world, ".wicket/inbox/a.req", file);
    assert_mentions(stage_reply(stage, stage->run, "a"), "recorded");
}

static void a_name_too_long_for_a_reply_is_still_recorded(void **state)
{
    struct stage *stage = *state;
    world_write(stage->world, world_text(stage->world, ".wicket/inbox/%0251d.req", 0),
                stage_request(stage, stage->run, "/a"));
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_requests(stage), 1);
}

static void the_inbox_may_be_deleted_or_swapped(void **state)
{
    static const char *const changes[] = {
        "rm -r .wicket/inbox", "rm -r .wicket", "mv .wicket/inbox .wicket/old", "mv .wicket old",
        "mkdir -p new/inbox && mv .wicket older && mv new .wicket"};
    struct stage *stage = *state;
    stage_watch(stage, stage->run);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        assert_still_serves(stage);
        /* An open directory outlives its name, and the kernel keeps quiet about it. */
        AUTO_CLOSE int held = open(stage->run->inbox, O_RDONLY | O_CLOEXEC);
        assert_true(held >= 0);
        assert_ok(stage_inside(stage, changes[i]));
        assert_still_serves(stage);
    }
}

static void a_link_in_place_of_the_inbox_is_not_followed(void **state)
{
    static const char *const links[] = {"ln -s $X .wicket", "mkdir .wicket; ln -s $X/inbox .wicket",
                                        "mkfifo .wicket", "mkdir .wicket; mkfifo .wicket/inbox"};
    struct stage *stage = *state;
    world_write(stage->world, "../../outside/inbox/a.req", stage_request(stage, stage->run, "/a"));
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        stage_watch(stage, stage->run);
        assert_ok(stage_inside(stage, world_text(stage->world, "rm -rf .wicket; %s", links[i])));
        assert_true(stage_finish(stage, stage->run));
        assert_int_equal(stage_count_requests(stage), 0);
    }
    assert_ok(shell(stage->world, "rm -r .wicket && cp -R $X .wicket"));
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_requests(stage), 1);
}

static void an_unreadable_inbox_is_served_once_it_is_readable(void **state)
{
    static const char *const places[] = {".wicket", ".wicket/inbox"};
    struct stage *stage = *state;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *stem = i == 0 ? "a" : "b";
        stage_drop(stage, stage->run, world_text(stage->world, "%s.req", stem),
                   stage_request(stage, stage->run, world_text(stage->world, "/%s", stem)));
        assert_ok(shell(stage->world, "chmod 0 %s", places[i]));
        stage_watch(stage, stage->run);
        assert_ok(stage_inside(stage, world_text(stage->world, "chmod 700 %s", places[i])));
        assert_mentions(stage_reply(stage, stage->run, stem), "recorded");
        assert_ok(stage_inside(stage, world_text(stage->world, "chmod 0 %s", places[i])));
        /* Else an agent could keep its key alive. */
        assert_true(stage_finish(stage, stage->run));
        assert_ok(shell(stage->world, "chmod 700 %s && rm -f .wicket/inbox/*", places[i]));
    }
}

static void the_queue_and_the_replies_are_bounded(void **state)
{
    struct stage *stage = *state;
    for (int i = 0; i < PENDING_LIMIT + 100; i++) {
        /* On a slow disk, recording these would use up the sweep's patience with the rest. */
        if (i == PENDING_LIMIT)
            assert_true(stage_finish(stage, stage->run));
        stage_drop(stage, stage->run, world_text(stage->world, "%d.req", i),
                   stage_request(stage, stage->run, world_text(stage->world, "/%d", i)));
    }
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_requests(stage), PENDING_LIMIT);
    assert_int_equal(stage_count_rejections(stage, "queue_full"), 100);
    assert_mentions(reply_to(stage, "more", stage_request(stage, stage->run, "/more")),
                    "limit of 200 pending");
    assert_ok(shell(stage->world, "[ $(ls %s/replies | wc -l) -le %d ]", stage->run->directory,
                    REPLIES_LIMIT));
}

static size_t count_junk(const struct stage *stage)
{
    AUTO_CLOSE int inbox = open(stage->run->inbox, O_RDONLY | O_CLOEXEC);
    AUTO(strings_free) struct strings names = {0};
    assert_true(list_directory(inbox, SIZE_MAX, &names));
    return names.count;
}

static void an_honest_request_overtakes_a_flood(void **state)
{
    enum { JUNK = 20000 };
    struct stage *stage = *state;
    stage_drop(stage, stage->run, "junk", "junk");
    AUTO_CLOSE int inbox = open(stage->run->inbox, O_RDONLY | O_CLOEXEC);
    for (int i = 0; i < JUNK; i++) {
        AUTO_FREE char *name = xasprintf("%d.req", i);
        assert_int_equal(linkat(inbox, "junk", inbox, name, 0), 0);
    }
    stage_watch(stage, stage->run);
    assert_still_serves(stage);
    assert_true(count_junk(stage) > JUNK / 2);
    stage_await(stage, count_junk(stage) == 1);
    assert_counted(stage, "malformed", JUNK);
    assert_ok(shell(stage->world, "[ $(wicket log --json | grep -c request.rejected) -le 3 ]"));
    assert_mentions(stage_reply(stage, stage->run, "honest-0"), "recorded");
}

static void a_sweep_out_of_patience_leaves_only_junk(void **state)
{
    struct stage *stage = *state;
    for (int i = 0; i < 10; i++) {
        stage_drop(stage, stage->run, world_text(stage->world, "junk-%d.req", i), "junk");
        stage_drop(stage, stage->run, world_text(stage->world, "%d.req", i),
                   stage_request(stage, stage->run, world_text(stage->world, "/%d", i)));
    }
    AUTO(recorder_close) struct recorder recorder;
    struct error err = {0};
    assert_true(recorder_open(&recorder, &stage->places, stage->world->workspace,
                              &stage->run->record, &err));
    assert_true(sweep_in_full(&recorder, 0, &err));
    assert_int_equal(stage_count_requests(stage), 10);
    assert_in_range(count_junk(stage), 9, 10);
    assert_true(stage_finish(stage, stage->run));
    assert_int_equal(stage_count_rejections(stage, "malformed"), 10);
}

static void a_trickle_of_junk_makes_few_events(void **state)
{
    struct stage *stage = *state;
    stage_watch(stage, stage->run);
    for (int i = 0; i < 100; i++) {
        stage_drop(stage, stage->run, "junk.req", "junk");
        stage_await(stage, !stage_inbox_has(stage, stage->run, "junk.req"));
    }
    assert_in_range(stage_count_rejections(stage, NULL), 32, 100);
    assert_counted(stage, "malformed", 100);
    assert_ok(shell(stage->world, "[ $(wicket log --json | grep -c request.rejected) -le 8 ]"));
}

int main(int argc, char **argv)
{
    stage_serve_as_reader(argc, argv);
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_request_is_recorded_receipted_and_removed),
        STAGE_TEST(a_broker_leaves_no_trace_in_the_workspace),
        STAGE_TEST(the_last_sweep_needs_no_watch),
        STAGE_TEST(asking_twice_gives_the_same_id),
        STAGE_TEST(a_replay_does_not_revive_a_denied_request),
        STAGE_TEST(a_forged_file_is_rejected),
        STAGE_TEST(a_key_of_another_workspace_is_no_good),
        STAGE_TEST(malformed_files_are_rejected),
        STAGE_TEST(oversized_files_are_told_the_limit),
        STAGE_TEST(only_regular_files_are_read),
        STAGE_TEST(a_file_written_in_place_is_taken_when_closed),
        STAGE_TEST(a_name_too_long_for_a_reply_is_still_recorded),
        STAGE_TEST(the_inbox_may_be_deleted_or_swapped),
        STAGE_TEST(a_link_in_place_of_the_inbox_is_not_followed),
        STAGE_TEST(an_unreadable_inbox_is_served_once_it_is_readable),
        STAGE_TEST(the_queue_and_the_replies_are_bounded),
        STAGE_TEST(an_honest_request_overtakes_a_flood),
        STAGE_TEST(a_sweep_out_of_patience_leaves_only_junk),
        STAGE_TEST(a_trickle_of_junk_makes_few_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
