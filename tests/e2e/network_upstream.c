/* The proxy behind the user's own proxy. */
#include "tests/support/internet.h"

#define ALLOWED WITH_CLIENT "--host '*.example.com' --host missing.example.net"

static void start_behind(struct world *world, const char *url)
{
    internet_start(world);
    environment_set(&world->environment, "HTTPS_PROXY", url);
    environment_set(&world->environment, "http_proxy", url);
}

static void start(struct world *world)
{
    start_behind(world, "http://alice:s3cr%40t@private.example.org:3128");
}

static void tunnels_and_plain_requests_go_through_it(void **state)
{
    struct world *world = *state;
    start(world);
    internet_certify(world);
    assert_prints(sandboxed(world, ALLOWED,
                            "curl -sS https://missing.example.com/ http://missing.example.net/a"),
                  "hello\nhello from upstream\n");
    struct outcome seen = internet_seen(world);
    assert_says(seen, "upstream CONNECT missing.example.com:443");
    assert_says(seen, "upstream GET http://missing.example.net/a");
    assert_never_says(seen, "Proxy-");
}

static void an_upgrade_is_tunnelled(void **state)
{
    struct world *world = *state;
    start(world);
    assert_prints(sandboxed(world, ALLOWED, CLIENT " websocket a.example.com"), "welcome\nframe\n");
    assert_says(internet_seen(world), "upstream CONNECT a.example.com:80");
    assert_never_says(internet_seen(world), "Proxy-");
}

static void it_never_hears_of_a_refused_host(void **state)
{
    struct world *world = *state;
    start(world);
    assert_prints(sandboxed(world, ALLOWED, CLIENT " status example.org:80 mixed.example.com:80"),
                  "403 403 ");
    assert_never_says(internet_seen(world), "upstream");
}

static void its_credentials_stay_outside(void **state)
{
    struct world *world = *state;
    start(world);
    const char *search = "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -aq 's3c[r]' || "
                         "grep -rq 's3c[r]' \"$WICKET_RUN_DIR\"";
    assert_blocked(world, ALLOWED, world_text(world, "curl -s a.example.com; %s", search));
}

static void its_error_page_is_not_shown_to_the_run(void **state)
{
    struct world *world = *state;
    start_behind(world, "alice:wrong@127.0.0.1:3128");
    assert_says(shell(world, "curl -s a.example.com"), "Proxy-Authorization");
    struct outcome inside =
        sandboxed(world, ALLOWED, "curl -si a.example.com; wicket connect a.example.com 443");
    assert_says(inside, "502 Bad Gateway (wicket: the upstream proxy answered with status 407)");
    assert_never_says(inside, "Proxy-Authorization");
}

static void no_proxy_and_loopback_go_direct(void **state)
{
    struct world *world = *state;
    start(world);
    environment_set(&world->environment, "NO_PROXY", "direct.example.com");
    assert_prints(sandboxed(world, ALLOWED " --host localhost:7",
                            "curl -sS direct.example.com; " CLIENT " status localhost:7"),
                  "hello\n200 ");
    assert_never_says(internet_seen(world), "upstream");
}

static void one_that_cannot_be_used_is_not_bypassed(void **state)
{
    struct world *world = *state;
    start_behind(world, "socks5://alice:s3cret@127.0.0.1:1080");
    struct outcome outcome = assert_refused(sandboxed(world, ALLOWED, "curl -fs a.example.com"));
    assert_says(outcome, "wicket: cannot use the proxy in http_proxy: only an http:// proxy");
    assert_never_says(outcome, "s3cret");
    assert_prints(internet_seen(world), "start\n");
}

int main(int count, char **words)
{
    (void)count;
    internet_enter(words[0]);
    const struct CMUnitTest tests[] = {
        WORLD_TEST(tunnels_and_plain_requests_go_through_it),
        WORLD_TEST(an_upgrade_is_tunnelled),
        WORLD_TEST(it_never_hears_of_a_refused_host),
        WORLD_TEST(its_credentials_stay_outside),
        WORLD_TEST(its_error_page_is_not_shown_to_the_run),
        WORLD_TEST(no_proxy_and_loopback_go_direct),
        WORLD_TEST(one_that_cannot_be_used_is_not_bypassed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
