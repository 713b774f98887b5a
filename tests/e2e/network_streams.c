/* Bytes through the proxy, and the life of the proxy process. */
#include "broker/reader_link.h"
#include "tests/support/internet.h"

#include <signal.h>

#define ANY WITH_CLIENT "--host '*' --host '*:7' --host '*:9' --host '*:19'"

static struct job *start_run(struct world *world, const char *script)
{
    return job_start(world, "exec %s", in_sandbox(world, ANY, script));
}

static void large_bodies_arrive_unchanged_in_both_directions(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_ok(shell(world, "mkdir $ROOT/site && head -c 30000000 /dev/urandom | "
                           "tee big $ROOT/site/big | sha256sum >sum"));
    const char *const transfers[] = {
        "curl -sS http://example.com/big | sha256sum",
        "curl -sS --proxytunnel http://example.com/big | sha256sum",
        "curl -sS --data-binary @big -H 'Expect: 100-continue' http://example.com/",
        "curl -sS --data-binary @big -H 'Transfer-Encoding: chunked' http://example.com/",
        "wicket connect example.com 7 <big | head -c 30000000 | sha256sum",
    };
    for (size_t i = 0; i < COUNT_OF(transfers); i++)
        assert_ok(sandboxed(world, ANY, world_text(world, "%s | diff - sum", transfers[i])));
    assert_prints(sandboxed(world, ANY, "curl -sS http://example.com/chunks | wc -c"), "3000000\n");
}

static void a_half_close_passes_through(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, ANY, "echo hi | wicket connect example.com 7"), "hi\nbye\n");
    assert_prints(sandboxed(world, ANY, CLIENT " eager example.com:7"), "early\nbye\n");
}

static void a_reset_is_not_passed_off_as_an_end(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, ANY, CLIENT " reset example.com:9"), "reset\n");
}

static void a_websocket_works_over_plain_http(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, ANY, CLIENT " websocket example.com"), "welcome\nframe\n");
    assert_says(sandboxed(world, ANY, "curl -s http://example.com/socket"), "protocols unasked");
}

static void a_client_that_does_not_read_holds_the_server_up(void **state)
{
    struct world *world = *state;
    struct job *servers = internet_start(world);
    struct job *run = start_run(world, CLIENT " hold example.com:19");
    job_await(servers, "held up");
    job_await(servers, "flood over");
    /* The kernel's buffers take some tens of the 512 MB that the server has to send. */
    assert_ok(shell(world, "test $(sed -n 's/^flood //p' $ROOT/seen) -lt 128"));
    assert_ok(job_finish(run));
}

static void the_proxy_starts_on_first_use_and_sleeps_while_idle(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run = start_run(world, "echo up; read -r go; " CLIENT " hold example.com:7");
    job_await(run, "up");
    assert_status(shell(world, "pgrep -P %d -xf 'wicket proxy'", (int)job_pid(run)), 1);
    job_type(run, "go\n");
    job_await(run, "holding");
    /* Once it has settled, its count of context switches stands still. */
    assert_ok(shell(world,
                    "count() { cat /proc/%d/task/*/status | grep ctxt_switches; }; "
                    "until before=$(count) && sleep 1.5 && test \"$before\" = \"$(count)\"; do "
                    "test -n \"$before\" || exit; done",
                    (int)proxy_of(world, run)));
    assert_ok(job_finish(run));
}

static void the_running_proxy_is_confined(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run = start_run(world, CLIENT " hold example.com:7");
    job_await(run, "holding");
    assert_prints(shell(world,
                        "grep -hE '^(Seccomp|NoNewPrivs|CapPrm):' /proc/%d/task/*/status | sort -u",
                        (int)proxy_of(world, run)),
                  "CapPrm:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n");
}

static void the_proxy_ends_with_a_killed_supervisor(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run = start_run(world, CLIENT " hold example.com:7");
    job_await(run, "holding");
    pid_t proxy = proxy_of(world, run);
    assert_int_equal(kill(job_pid(run), SIGKILL), 0);
    assert_ok(
        shell(world, "while ps -o state= -p %d | grep -qv Z; do sleep 0.05; done", (int)proxy));
}

static void when_the_proxy_dies_the_run_has_no_network_and_the_user_is_told(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run = start_run(world, "curl -sS example.com; read -r go; curl -sS example.com");
    job_await(run, "hello");
    assert_int_equal(kill(proxy_of(world, run), SIGKILL), 0);
    assert_ok(shell(world, "until wicket log --json | grep -q net.failed; do sleep 0.05; done"));
    struct outcome outcome = job_finish(run);
    assert_status(outcome, 7); /* curl could not connect */
    assert_says(outcome, "wicket: the proxy failed (it died), so this run has no network");
}

/* The workspace holds the binary, so the run can make the name that Linux gives a deleted one. */
static void the_helpers_start_after_the_binary_was_replaced(void **state)
{
    struct world *world = *state;
    internet_start(world);
    world_write(world, "other", "#!/bin/sh\n: >\"${0%/*}/wrong\"\n");
    assert_ok(shell(world, "chmod +x other && cp other 'wicket (deleted)' && "
                           "cp $(command -v wicket) . && cp wicket client"));
    struct job *run =
        job_start(world, "exec ./%s",
                  in_sandbox(world, ANY,
                             "echo up; read -r go; curl -sS example.com; "
                             "timeout 20 ./client request --port 3000 --reason 'dev server'"));
    job_await(run, "up");
    assert_ok(shell(world, "mv other wicket"));
    struct outcome outcome = job_finish(run);
    assert_status(shell(world, "test -e wrong"), 1);
    assert_says(assert_ok(outcome), "hello");
    assert_says(shell(world, "wicket pending"), "3000");
}

static void assert_serving(struct job *terminal, const char *word)
{
    job_type(terminal, word);
    job_type(terminal, "\n");
    job_await(terminal, "echoed and asked");
}

static void a_stream_and_the_helpers_outlive_ctrl_c_and_ctrl_z(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *terminal = job_start_on_terminal(world, "PS1='user> ' exec bash --norc -i");
    /* In a pipeline the terminal stays with wicket's own process group at first. */
    const char *const endings[] = {"", " | (trap '' INT; cat)"};
    const char *helpers = "pgrep -P $(cat $ROOT/supervisor) -f 'wicket (proxy|" READER_COMMAND_NAME
                          ")$' | xargs | grep ' '";
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        world_write(world, world_text(world, "%s/start", world->root),
                    world_text(world, "echo $$ >$ROOT/supervisor; exec %s",
                               in_sandbox(world, ANY " --no-review",
                                          "exec " CLIENT " converse example.com:7")));
        job_await(terminal, "user> ");
        job_type(terminal, world_text(world, "sh $ROOT/start%s\n", endings[i]));
        job_await(terminal, "connected");
        assert_serving(terminal, "3000");
        const char *before = assert_ok(shell(world, "%s", helpers)).out;
        job_type(terminal, "\003");
        job_await(terminal, "interrupted");
        assert_serving(terminal, "3001");
        job_type(terminal, "\032");
        job_await(terminal, "Stopped");
        job_await(terminal, "user> ");
        job_type(terminal, "fg\n");
        job_await(terminal, "continued");
        assert_serving(terminal, "3002");
        assert_prints(shell(world, "%s", helpers), before);
        job_type(terminal, "\004");
    }
}

static void too_few_descriptors_are_named_as_the_cause(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_says(shell(world, "ulimit -n 128; %s", in_sandbox(world, ANY, "curl -s example.com")),
                "the limit on open files (ulimit -n) is too low");
}

static void the_commands_explain_a_wrong_call(void **state)
{
    struct world *world = *state;
    assert_says(assert_status(shell(world, "wicket proxy"), 2), "only `wicket run`");
    assert_says(assert_status(shell(world, "wicket connect example.com"), 2), "a host and a port");
    assert_says(assert_status(shell(world, "wicket connect example.com ssh"), 2), "not a port");
}

int main(int count, char **words)
{
    (void)count;
    internet_enter(words[0]);
    const struct CMUnitTest tests[] = {
        WORLD_TEST(large_bodies_arrive_unchanged_in_both_directions),
        WORLD_TEST(a_half_close_passes_through),
        WORLD_TEST(a_reset_is_not_passed_off_as_an_end),
        WORLD_TEST(a_websocket_works_over_plain_http),
        WORLD_TEST(a_client_that_does_not_read_holds_the_server_up),
        WORLD_TEST(the_proxy_starts_on_first_use_and_sleeps_while_idle),
        WORLD_TEST(the_running_proxy_is_confined),
        WORLD_TEST(the_proxy_ends_with_a_killed_supervisor),
        WORLD_TEST(when_the_proxy_dies_the_run_has_no_network_and_the_user_is_told),
        WORLD_TEST(the_helpers_start_after_the_binary_was_replaced),
        WORLD_TEST(a_stream_and_the_helpers_outlive_ctrl_c_and_ctrl_z),
        WORLD_TEST(too_few_descriptors_are_named_as_the_cause),
        WORLD_TEST(the_commands_explain_a_wrong_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
