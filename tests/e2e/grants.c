/* What a decision does to real runs. */
#include "tests/support/queue.h"

#include <signal.h>

#define READ_DATA "cat $X/data/rows.csv"

static void ask(struct world *world, const char *access)
{
    outside_directory(world, "data");
    assert_ok(sandboxed(world, "", world_text(world, "wicket request %s --reason test", access)));
}

static void ask_and_approve(struct world *world, const char *access, const char *options)
{
    ask(world, access);
    assert_ok(shell(world, "wicket approve 1 --yes %s", options));
}

static void assert_reads(struct world *world, const char *options)
{
    assert_prints(sandboxed(world, options, READ_DATA), "1,2\n");
}

/* It reads the data once for each line that it is sent. */
static struct job *start_reader(struct world *world)
{
    struct job *job = job_start(
        world, "exec %s",
        in_sandbox(world, "", "echo up; while read x; do " READ_DATA " || echo refused; done"));
    job_await(job, "up");
    return job;
}

static void a_grant_waits_for_the_next_start_of_its_workspace(void **state)
{
    struct world *world = *state;
    outside_directory(world, "other");
    ask(world, "--read $X/data");
    struct job *live = start_reader(world);
    assert_says(assert_ok(shell(world, "wicket approve 1 --yes")), "live now does not get it");
    job_type(live, "\n");
    job_await(live, "refused");
    assert_reads(world, "");
    assert_blocked(world, "", "touch $X/data/new");
    assert_blocked(world, "--workspace $X/other", READ_DATA);
}

static void once_is_used_up_by_one_start(void **state)
{
    struct world *world = *state;
    ask_and_approve(world, "--read $X/data", "--once");
    assert_ok(shell(world, "wicket run --dry-run -- true"));
    assert_reads(world, "");
    assert_state(world, 1, "used");
    assert_blocked(world, "", READ_DATA);
}

static void once_reaches_one_of_several_parallel_starts(void **state)
{
    struct world *world = *state;
    ask_and_approve(world, "--read $X/data", "--once");
    assert_prints(
        shell(world, "for i in 1 2 3 4; do %s & done; wait", in_sandbox(world, "", READ_DATA)),
        "1,2\n");
}

static void expiry_is_noted_at_the_next_start_only(void **state)
{
    struct world *world = *state;
    ask_and_approve(world, "--read $X/data", "--for 1s");
    assert_ok(shell(world, "until wicket show 1 --json | grep -q expired; do sleep 0.1; done"));
    assert_says(assert_ok(shell(world, "wicket run -- true")), "expired");
    assert_never_says(assert_ok(shell(world, "wicket run -- true")), "expired");
    assert_blocked(world, "", READ_DATA);
    assert_says(shell(world, "wicket log --json"), "grant.expired");
}

static void forever_has_no_expiry(void **state)
{
    struct world *world = *state;
    ask_and_approve(world, "--write $X/data", "--forever");
    assert_string_equal(request_field(world, 1, "expires_at"), "");
    assert_ok(sandboxed(world, "", "touch $X/data/new"));
    assert_ok(shell(world, "rm $X/data/new"));
    assert_reads(world, "");
}

static void read_only_and_path_narrow_what_the_run_gets(void **state)
{
    struct world *world = *state;
    outside_directory(world, "beside");
    ask_and_approve(world, "--write $X", "--read-only --path $X/data");
    assert_reads(world, "");
    assert_blocked(world, "", "touch $X/data/new");
    assert_blocked(world, "", "cat $X/beside/rows.csv");
}

static void everywhere_reaches_other_workspaces(void **state)
{
    struct world *world = *state;
    outside_directory(world, "other");
    ask_and_approve(world, "--read $X/data", "--everywhere");
    assert_reads(world, "--workspace $X/other");
    assert_says(shell(world, "wicket grants --workspace $X/other"), "in every workspace");
}

static void asking_again_gives_the_same_request_until_it_is_denied(void **state)
{
    struct world *world = *state;
    ask(world, "--read $X/data");
    ask(world, "--read $X/data/");
    assert_prints(shell(world, "wicket pending --all --json | grep -c ."), "1\n");
    assert_ok(shell(world, "wicket deny 1 --note 'use the samples'"));
    assert_says(sandboxed(world, "", "wicket status"), "use the samples");
    ask(world, "--read $X/data");
    assert_says(assert_ok(shell(world, "wicket approve 2 --yes")), "request 1 (read) was denied");
    ask(world, "--read $X/data");
    assert_prints(shell(world, "wicket pending --all --json | grep -c ."), "2\n");
}

static void a_link_swapped_in_after_approval_gets_nothing(void **state)
{
    struct world *world = *state;
    outside_directory(world, "secret/data");
    outside_directory(world, "above/data");
    ask_and_approve(world, "--read $X/data", "");
    assert_ok(shell(world, "wicket grant --yes --read $X/above/data && rm -r $X/data $X/above &&"
                           "ln -s $X/secret/data $X/data && ln -s $X/secret $X/above"));
    assert_says(assert_ok(shell(world, "wicket run -- true")), "link");
    assert_blocked(world, "", READ_DATA);
    assert_blocked(world, "", "cat $X/above/data/rows.csv");
    assert_blocked(world, "", "cat $X/secret/data/rows.csv");
}

static void a_new_checkout_at_the_same_path_inherits_nothing(void **state)
{
    struct world *world = *state;
    ask_and_approve(world, "--read $X/data", "");
    assert_reads(world, "");
    assert_ok(shell(world, "cd $X && rm -rf $W && git init -q $W"));
    assert_blocked(world, "", READ_DATA);
    assert_prints(shell(world, "wicket grants --workspace . --json"), "");
    assert_says(shell(world, "wicket grants"), "gone or was replaced");
}

static void linked_worktrees_share_grants(void **state)
{
    struct world *world = *state;
    outside_directory(world, "data");
    assert_ok(shell(world, "git worktree add -q $X/one && git worktree add -q $X/two"));
    assert_ok(sandboxed(world, "--workspace $X/one", "wicket request --read $X/data --reason x"));
    assert_ok(shell(world, "wicket approve 1 --yes"));
    assert_reads(world, "");
    assert_ok(shell(world, "git worktree remove --force $X/one"));
    assert_reads(world, "--workspace $X/two");
    assert_never_says(shell(world, "wicket grants"), "gone");
}

static void a_request_outlives_the_linked_worktree_that_asked(void **state)
{
    struct world *world = *state;
    outside_directory(world, "data");
    assert_ok(shell(world, "git worktree add -q $X/one"));
    assert_ok(sandboxed(world, "--workspace $X/one", "wicket request --read $X/data --reason x"));
    assert_ok(shell(world, "git worktree remove --force $X/one && wicket approve 1 --yes"));
    assert_reads(world, "");
}

static void wickets_files_stay_out_of_reach_under_a_broad_grant(void **state)
{
    struct world *world = *state;
    assert_says(assert_ok(shell(world, "wicket grant --write ~ --yes --accept-risk")),
                ".local/state/wicket");
    assert_ok(sandboxed(world, "", world_text(world, "touch %s/new", world->home)));
    assert_blocked(world, "", world_text(world, "cat %s/.local/state/wicket/head", world->home));
}

static void approving_from_inside_achieves_nothing(void **state)
{
    struct world *world = *state;
    ask(world, "--read $X/data");
    assert_says(assert_status(sandboxed(world, "", "wicket approve 1 --yes"), 1), "only outside");
    assert_refused(sandboxed(
        world, "", world_text(world, "WICKET_RUN= HOME=%s wicket approve 1 --yes", world->home)));
    assert_state(world, 1, "pending");
}

static void revoke_names_the_holder_and_stop_ends_only_that(void **state)
{
    struct world *world = *state;
    ask(world, "--read $X/data");
    struct job *bystander = start_reader(world);
    assert_ok(shell(world, "wicket approve 1 --yes"));
    struct job *holder = start_reader(world);
    struct outcome revoked = assert_ok(shell(world, "wicket revoke 1"));
    assert_says(revoked, world_text(world, "process %ld", (long)job_pid(holder)));
    assert_says(revoked, "wicket revoke 1 --stop");
    job_type(holder, "\n");
    job_await(holder, "1,2");
    assert_blocked(world, "", READ_DATA);

    assert_says(assert_ok(shell(world, "wicket revoke 1 --stop")), "stopped run");
    assert_status(job_finish(holder), STATUS_SIGNAL_BASE + SIGTERM);
    job_type(bystander, "\n");
    job_await(bystander, "refused");
    assert_ok(job_finish(bystander));
}

static void stop_reaches_the_holder_of_a_used_grant(void **state)
{
    struct world *world = *state;
    ask_and_approve(world, "--read $X/data", "--once");
    struct job *holder = start_reader(world);
    assert_says(shell(world, "wicket show 1"), "held by");
    assert_says(assert_status(shell(world, "wicket revoke 1"), 1), "wicket revoke 1 --stop");
    assert_ok(shell(world, "wicket revoke 1 --stop"));
    assert_status(job_finish(holder), STATUS_SIGNAL_BASE + SIGTERM);
}

static void a_thousand_slots_start_under_the_usual_descriptor_limit(void **state)
{
    struct world *world = *state;
    assert_ok(shell(world, "ulimit -n 1024; cd $X && mkdir $(seq 1001) && "
                           "touch $(seq 1001 | sed 's|$|/f|') && "
                           "wicket grant --workspace $W --yes --read $(seq 1000) >/dev/null"));
    const char *count = "n=0; for i in $(seq 1001); do true <$X/$i/f && n=$((n+1)); done; echo $n";
    assert_prints(shell(world, "ulimit -n 1024; %s", in_sandbox(world, "", count)), "1000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_grant_waits_for_the_next_start_of_its_workspace),
        WORLD_TEST(once_is_used_up_by_one_start),
        WORLD_TEST(once_reaches_one_of_several_parallel_starts),
        WORLD_TEST(expiry_is_noted_at_the_next_start_only),
        WORLD_TEST(forever_has_no_expiry),
        WORLD_TEST(read_only_and_path_narrow_what_the_run_gets),
        WORLD_TEST(everywhere_reaches_other_workspaces),
        WORLD_TEST(asking_again_gives_the_same_request_until_it_is_denied),
        WORLD_TEST(a_link_swapped_in_after_approval_gets_nothing),
        WORLD_TEST(a_new_checkout_at_the_same_path_inherits_nothing),
        WORLD_TEST(linked_worktrees_share_grants),
        WORLD_TEST(a_request_outlives_the_linked_worktree_that_asked),
        WORLD_TEST(wickets_files_stay_out_of_reach_under_a_broad_grant),
        WORLD_TEST(approving_from_inside_achieves_nothing),
        WORLD_TEST(revoke_names_the_holder_and_stop_ends_only_that),
        WORLD_TEST(stop_reaches_the_holder_of_a_used_grant),
        WORLD_TEST(a_thousand_slots_start_under_the_usual_descriptor_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
