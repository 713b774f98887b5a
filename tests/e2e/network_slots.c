/* No way out but the proxy; and hosts and ports through the queue. */
#include "tests/support/internet.h"

#define DIRECT "curl -sS --noproxy '*' "
#define SERVE PYTHON " -u -m http.server "
#define LOG_QUERY "wicket log --json | grep net.denied | "

static const char *const twice = "curl -s a.example.com; curl -s a.example.com; "
                                 "curl -s https://b.example.com; true";

static void tcp_udp_and_dns_have_no_way_out(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *const attempts[] = {
        DIRECT "http://11.0.0.7/",
        DIRECT "'http://[2600:1::7]/'",
        DIRECT "http://127.0.0.1/",
        "getent hosts secret.example.com",
        PYTHON " -c 'from socket import *; s = socket(type=SOCK_DGRAM); "
               "s.connect((\"127.0.0.53\", 53)); s.send(bytes(12) + b\"\\3udp\\0\\0\\1\\0\\1\"); "
               "s.recv(512)'",
    };
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        assert_refused(sandboxed(world, "--host '*'", attempts[i]));
    assert_prints(internet_seen(world), "start\n");
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        assert_ok(shell(world, "%s", attempts[i]));
}

static void net_none_has_no_proxy_and_net_open_needs_none(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *script =
        "test -z \"$http_proxy\" && { curl -sS example.com || curl -sS localhost; }";
    assert_status(sandboxed(world, "--net none", script), 7);
    assert_prints(sandboxed(world, "--net open", script), "hello\n");
    assert_prints(sandboxed(world, "--net open", "wicket connect example.com 7"), "bye\n");
}

static void a_host_is_reached_from_the_start_after_its_approval(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run = job_start(
        world, "%s",
        in_sandbox(world, "",
                   "eval \"$(curl -s example.com | sed 's/.*run: //')\" && echo asked; read -r go; "
                   "curl -fs example.com"));
    job_await(run, "asked");
    assert_ok(shell(world, "wicket approve 1 --yes"));
    assert_refused(job_finish(run));
    assert_prints(sandboxed(world, "", "curl -fsS example.com"), "hello\n");
    assert_ok(shell(world, "wicket revoke 1"));
    assert_refused(sandboxed(world, "", "curl -fsS example.com"));
}

static void network_grants_expire_and_are_in_the_log(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_ok(shell(world, PYTHON " -c 'from socket import *; socket(AF_UNIX).bind(\"'$X/s'\")'"));
    const char *ask = "wicket request --host example.com --port 3128 --socket $X/s --reason why";
    const char *use = "curl -fs example.com; test -S $X/s && echo socket";
    /* The port is busy, so a run that holds its grant says so. */
    const char *port = "cannot publish port 3128";

    assert_ok(sandboxed(world, "--no-review", ask));
    assert_ok(shell(world, "wicket approve 1 2 3 --yes --accept-risk --for 1s && for id in 1 2 3; "
                           "do until wicket show $id --json | grep -q expired; do sleep 0.1; done; "
                           "done"));
    struct outcome expired = assert_refused(sandboxed(world, "--no-review", use));
    assert_string_equal(expired.out, "");
    assert_never_says(expired, port);
    assert_prints(shell(world, "wicket log --json | grep -c grant.expired"), "3\n");

    assert_ok(sandboxed(world, "--no-review", ask));
    assert_ok(shell(world, "wicket approve 4 5 6 --yes --accept-risk"));
    assert_says(assert_prints(sandboxed(world, "", use), "hello\nsocket\n"), port);
}

static void refusals_are_counted_in_status_and_the_log(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct outcome outcome = assert_ok(sandboxed(
        world, "",
        world_text(world,
                   "%s; until wicket status | grep b.example.com:443; do sleep 0.05; done; "
                   "cat \"$WICKET_RUN_DIR/refused.json\"",
                   twice)));
    assert_says(outcome, "[{\"host\":\"a.example.com:80\",\"count\":2},"
                         "{\"host\":\"b.example.com:443\",\"count\":1}]");
    assert_says(outcome, "wicket: refused connections to a.example.com:80, b.example.com:443");
    assert_prints(shell(world, LOG_QUERY "wc -l"), "2\n");
    assert_says(shell(world, LOG_QUERY "grep a.example.com:80"), "\"count\":2");
    assert_ok(shell(world, "wicket log --verify"));
}

static void a_flood_of_refusals_makes_few_rows(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_ok(sandboxed(world, "", "curl -s 'http://h[1-500].example.com/' >/dev/null"));
    assert_prints(shell(world, LOG_QUERY "wc -l"), "65\n");
    assert_says(shell(world, LOG_QUERY "tail -n 1"), "\"count\":436");
}

static void one_review_and_restart_mend_all_refusals(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run = job_start_on_terminal(
        world, "%s", in_sandbox(world, "", "curl -fs a.example.com b.example.com"));
    job_await(run, "2 refusals");
    job_await(run, "> ");
    job_type(run, "a");
    job_await(run, "start again?");
    job_await(run, "> ");
    job_type(run, "r");
    assert_says(assert_ok(job_finish(run)), "hello\r\nhello");
}

static void a_refusal_is_not_queued_after_a_denial_or_without_review(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_ok(sandboxed(world, "--no-review", twice));
    assert_prints(shell(world, "wicket pending --json"), "");
    assert_ok(sandboxed(world, "", twice));
    assert_ok(shell(world, "wicket deny 1 2"));
    assert_ok(sandboxed(world, "", twice));
    assert_prints(shell(world, "wicket pending --json"), "");
}

static void refusals_leave_half_of_the_queue_to_the_agent(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_ok(sandboxed(world, "", "curl -s 'http://a[1-60].example.com/'"));
    assert_says(sandboxed(world, "", "curl -s 'http://b[1-60].example.com/' >/dev/null"),
                "not every refused host is offered");
    assert_prints(shell(world, "wicket pending --json | wc -l"), "100\n");
}

static void a_granted_local_service_needs_no_proxy_in_its_client(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *script = PYTHON " -c 'import socket\nfor address in \"127.0.0.1\", \"::1\":\n"
                                "  s = socket.create_connection((address, 7)); s.shutdown(1); "
                                "print(s.recv(3).decode())'";
    assert_refused(sandboxed(world, "", script));
    assert_ok(sandboxed(world, "", "wicket request --host localhost:7 --reason database"));
    assert_says(assert_status(shell(world, "wicket approve 1 --yes"), 1), "--accept-risk");
    assert_ok(shell(world, "wicket approve 1 --yes --accept-risk"));
    assert_prints(sandboxed(world, "--host 127.0.0.1:7", script), "bye\nbye\n");
    assert_refused(sandboxed(world, "", "curl -fsS localhost || curl -fsS --noproxy '' localhost"));
}

static void the_runs_own_loopback_is_direct_and_private(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run =
        job_start(world, "%s",
                  in_sandbox(world, "", SERVE "8000 & read -r go; curl -sS localhost:8000/README"));
    job_await(run, "Serving");
    assert_status(shell(world, "curl -sS localhost:8000/README"), 7);
    assert_says(assert_ok(job_finish(run)), "a project");
}

static void a_granted_port_is_published_on_loopback_alone(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_ok(sandboxed(world, "", "wicket request --port 8000 --reason 'dev server'"));
    assert_ok(shell(world, "wicket approve 1 --yes"));
    struct job *run = job_start(
        world, "%s", in_sandbox(world, "", "echo up; read -r go; exec " SERVE "-b ::1 8000"));
    job_await(run, "up");
    /* The connection is accepted and closed; curl's status depends on when it sees that. */
    assert_ok(shell(world, "curl -sS 127.0.0.1:8000/README; echo $? | grep -xE '52|55|56'"));
    job_type(run, "go\n");
    job_await(run, "Serving");
    assert_prints(shell(world, "curl -sS 127.0.0.1:8000/README '[::1]:8000/README'"),
                  "a project\na project\n");
    assert_status(shell(world, "curl -sS 11.0.0.1:8000/README"), 7);
    assert_says(assert_ok(sandboxed(world, "", "true")),
                "cannot publish port 8000 on the host's loopback: Address already in use");
}

static void a_port_flag_that_cannot_be_kept_stops_the_start(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_says(assert_status(sandboxed(world, "--port 3128", "touch ran"), 125),
                "stop what listens there");
    assert_says(assert_status(sandboxed(world, "--port 81 --host localhost:81", "touch ran"), 125),
                "is forwarded in");
    assert_status(shell(world, "test -e ran"), 1);
}

static void the_proxy_makes_way_for_a_slot_on_its_port(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, "--host localhost:31280 --port 31281 --host example.com",
                            "echo $http_proxy; curl -sS example.com"),
                  "http://127.0.0.1:31282\nhello\n");
}

static void on_the_hosts_loopback_the_proxy_demands_the_runs_credential(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct job *run =
        job_start(world, "%s",
                  in_sandbox(world, "--backend landlock --host example.com --host example.com:7",
                             "echo ${http_proxy#*@} >address; curl -sS example.com; "
                             "wicket connect example.com 7 </dev/null; read -r go"));
    job_await(run, "hello\nbye\n");
    assert_prints(shell(world, "for user in '' wicket:00000000000000000000000000000000@; do "
                               "curl -so /dev/null -w '%%{http_code} ' -x $user$(cat address) "
                               "example.com; done"),
                  "407 407 ");
}

int main(int count, char **words)
{
    (void)count;
    internet_enter(words[0]);
    const struct CMUnitTest tests[] = {
        WORLD_TEST(tcp_udp_and_dns_have_no_way_out),
        WORLD_TEST(net_none_has_no_proxy_and_net_open_needs_none),
        WORLD_TEST(a_host_is_reached_from_the_start_after_its_approval),
        WORLD_TEST(network_grants_expire_and_are_in_the_log),
        WORLD_TEST(refusals_are_counted_in_status_and_the_log),
        WORLD_TEST(a_flood_of_refusals_makes_few_rows),
        WORLD_TEST(one_review_and_restart_mend_all_refusals),
        WORLD_TEST(a_refusal_is_not_queued_after_a_denial_or_without_review),
        WORLD_TEST(refusals_leave_half_of_the_queue_to_the_agent),
        WORLD_TEST(a_granted_local_service_needs_no_proxy_in_its_client),
        WORLD_TEST(the_runs_own_loopback_is_direct_and_private),
        WORLD_TEST(a_granted_port_is_published_on_loopback_alone),
        WORLD_TEST(a_port_flag_that_cannot_be_kept_stops_the_start),
        WORLD_TEST(the_proxy_makes_way_for_a_slot_on_its_port),
        WORLD_TEST(on_the_hosts_loopback_the_proxy_demands_the_runs_credential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
