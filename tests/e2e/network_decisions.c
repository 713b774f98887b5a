/* What the proxy lets through and what it refuses, seen from inside a run. */
#include "tests/support/internet.h"

#define STATUS CLIENT " status "

/* Sends `request`, a format for printf(1), to the proxy of a run that has example.com. */
static struct outcome ask(struct world *world, const char *request)
{
    return assert_ok(sandboxed(world, WITH_CLIENT "--host example.com",
                               world_text(world, "printf '%s' | %s raw", request, CLIENT)));
}

static void an_allowed_name_is_reached_and_no_other_is_looked_up(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, "--host example.com", "curl -fsS http://example.com/"),
                  "hello\n");
    assert_says(internet_seen(world), "dns example.com");
    assert_refused(
        sandboxed(world, "--host example.com",
                  "curl -fsS http://a.example.net/ || curl -fsS https://a.example.net/"));
    assert_never_says(internet_seen(world), "example.net");
}

static void a_refusal_says_what_to_ask_for(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct outcome plain = sandboxed(world, "", "curl -si http://Example.com.:8080/");
    assert_says(plain, "HTTP/1.1 403 ");
    assert_says(plain, "\nwicket: example.com:8080 is not allowed");
    assert_says(plain, "wicket request --host example.com:8080 --reason");
    assert_says(assert_refused(sandboxed(world, "", "wicket connect 2600:1::7 22")),
                "wicket request --host '[2600:1::7]:22' --reason");
}

static void rules_match_whatever_the_spelling(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *rules = WITH_CLIENT "--host example.com --host '*.example.org:7' --host 11.0.0.7 "
                                    "--host '[2600:1::7]'";
    assert_prints(sandboxed(world, rules,
                            STATUS "EXAMPLE.com.:80 a.b.example.org:7 184549383:80 0xb.7:80 "
                                   "[::ffff:b00:7]:80 [2600:1:0::07]:80"),
                  "200 200 200 200 200 200 ");
    assert_prints(sandboxed(world, rules,
                            STATUS "example.com:7 a.example.com:80 example.org:7 "
                                   "a.example.org:80 11.0.0.8:80"),
                  "403 403 403 403 403 ");
}

static void a_star_admits_no_spelling_of_a_local_address(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *star = WITH_CLIENT "--host '*:7'";
    assert_prints(sandboxed(world, star,
                            STATUS "localhost:7 2130706433:7 0:7 [::1]:7 [::ffff:10.9.0.7]:7 "
                                   "169.254.169.254:7 11.0.0.1:7"),
                  "403 403 403 403 403 403 403 ");
    assert_never_says(internet_seen(world), "echo");
    assert_prints(sandboxed(world, star, STATUS "six.example.com:7 listed.example.com:7"),
                  "200 200 ");
}

static void a_name_that_leads_to_a_local_address_is_refused(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *script = "for name in loopback private metadata own mapped; do "
                         "curl -so /dev/null -w '%{http_code} ' http://$name.example.com/; done";
    assert_prints(sandboxed(world, "--host '*.example.com' --host loopback.example.com", script),
                  "403 403 403 403 403 ");
    assert_never_says(internet_seen(world), "http");
    assert_prints(shell(world, "%s", script), "200 200 200 200 200 ");
}

static void a_private_address_is_reached_once_it_is_granted(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *fetch = "curl -sS http://private.example.com/";
    assert_says(sandboxed(world, "--host private.example.com", fetch),
                "wicket request --host 10.9.0.7:80 ");
    assert_says(shell(world, "wicket log --json"), "\"resolved_from\":\"private.example.com:80\"");
    assert_prints(sandboxed(world, "--host private.example.com --host 10.9.0.7:80", fetch),
                  "hello\n");
    assert_prints(sandboxed(world, "--host private.internal", "curl -sS http://private.internal/"),
                  "hello\n");
}

static void it_connects_to_the_address_that_it_checked(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *any = "--host '*.example.com'";
    assert_prints(sandboxed(world, any, "curl -sS http://rebinding.example.com/"), "hello\n");
    assert_says(internet_seen(world), "http 11.0.0.7 rebinding.example.com/");
    assert_says(sandboxed(world, any, "curl -sS http://rebinding.example.com/"), "127.0.0.1:80");
    assert_prints(sandboxed(world, any, "curl -sS http://mixed.example.com/"), "hello\n");
    assert_says(internet_seen(world), "http 11.0.0.7 mixed.example.com/");
}

static void a_dead_address_gives_way_to_the_next(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, "--host '*'", "curl -sS http://halfdead.example.com/"),
                  "hello\n");
}

static void a_host_that_cannot_be_reached_is_a_502_and_no_refusal(void **state)
{
    struct world *world = *state;
    internet_start(world);
    struct outcome outcome =
        sandboxed(world, "--host '*:81'",
                  "curl -si http://missing.example.com:81/; curl -si http://example.com:81/");
    assert_says(outcome, "502 Bad Gateway");
    assert_says(outcome, "cannot reach missing.example.com:81: the name has no address");
    assert_says(outcome, "cannot reach example.com:81: connection refused");
    assert_never_says(assert_ok(shell(world, "wicket log --json")), "net.denied");
}

static void a_deceptive_request_reaches_nobody(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *const requests[] = {
        "CONNECT example.com\\000.example.net:80 HTTP/1.1\\r\\n\\r\\n",
        "GET http://example.com@example.net/ HTTP/1.1\\r\\n\\r\\n",
        "GET http://example.com/ HTTP/1.1\\r\\nHost: example.net\\r\\n\\r\\n",
        "\\005\\001\\000",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_says(ask(world, requests[i]), "HTTP/1.1 400 ");
    assert_prints(internet_seen(world), "start\n");
}

static void a_second_request_on_a_connection_is_never_passed_on(void **state)
{
    struct world *world = *state;
    internet_start(world);
    const char *const firsts[] = {
        "GET http://example.com/ HTTP/1.1\\r\\nProxy-Connection: keep-alive\\r\\n\\r\\n",
        "POST http://example.com/ HTTP/1.1\\r\\nContent-Length: 1\\r\\n\\r\\nx",
        ("POST http://example.com/ HTTP/1.1\\r\\nTransfer-Encoding: "
         "chunked\\r\\n\\r\\n0\\r\\n\\r\\n"),
        "GET http://example.com/ HTTP/1.1\\r\\nConnection: Upgrade\\r\\nUpgrade: h2c\\r\\n\\r\\n",
    };
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        struct outcome outcome =
            ask(world, world_text(world, "%sGET http://example.net/second HTTP/1.1\\r\\n\\r\\n",
                                  firsts[i]));
        assert_says(outcome, "HTTP/1.1 200 ");
        assert_says(outcome, "Connection: close");
        assert_never_says(outcome, "keep-alive");
    }
    assert_never_says(internet_seen(world), "second");
    assert_never_says(internet_seen(world), "Proxy-");
}

static void a_client_that_keeps_connections_gets_the_right_answer_each_time(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, "--host example.com",
                            "for h in com net com; do set -- \"$@\" -o /dev/null example.$h; done; "
                            "curl -sw '%{http_code} ' \"$@\""),
                  "200 403 200 ");
}

static void a_head_may_have_32_kib(void **state)
{
    struct world *world = *state;
    internet_start(world);
    /* The request without its padding has 41 bytes. */
    assert_says(ask(world, "GET http://example.com/ HTTP/1.1\\r\\nA: %32727s\\r\\n\\r\\n"),
                " 200 ");
    struct outcome over =
        ask(world, "GET http://example.com/ HTTP/1.1\\r\\nA: %32728s\\r\\n\\r\\n");
    assert_says(over, "HTTP/1.1 431 ");
    assert_says(over, "32768 bytes");
}

int main(int count, char **words)
{
    (void)count;
    internet_enter(words[0]);
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_allowed_name_is_reached_and_no_other_is_looked_up),
        WORLD_TEST(a_refusal_says_what_to_ask_for),
        WORLD_TEST(rules_match_whatever_the_spelling),
        WORLD_TEST(a_star_admits_no_spelling_of_a_local_address),
        WORLD_TEST(a_name_that_leads_to_a_local_address_is_refused),
        WORLD_TEST(a_private_address_is_reached_once_it_is_granted),
        WORLD_TEST(it_connects_to_the_address_that_it_checked),
        WORLD_TEST(a_dead_address_gives_way_to_the_next),
        WORLD_TEST(a_host_that_cannot_be_reached_is_a_502_and_no_refusal),
        WORLD_TEST(a_deceptive_request_reaches_nobody),
        WORLD_TEST(a_second_request_on_a_connection_is_never_passed_on),
        WORLD_TEST(a_client_that_keeps_connections_gets_the_right_answer_each_time),
        WORLD_TEST(a_head_may_have_32_kib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
