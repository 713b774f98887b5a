/* The proxy's limits on time and on connections. */
#include "tests/support/internet.h"

#define ECHO WITH_CLIENT "--host example.com:7"

static void a_head_has_ten_seconds_and_a_stream_has_for_ever(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, ECHO, CLIENT " drip example.com:7"),
                  "HTTP/1.1 408 Request Timeout (wicket: a request's head must arrive within 10 "
                  "seconds)\nstill here\nbye\n");
}

static void a_run_has_512_connections_at_a_time(void **state)
{
    struct world *world = *state;
    internet_start(world);
    assert_prints(sandboxed(world, ECHO, CLIENT " crowd example.com:7"), "503 admitted\n");
}

int main(int count, char **words)
{
    (void)count;
    internet_enter(words[0]);
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_head_has_ten_seconds_and_a_stream_has_for_ever),
        WORLD_TEST(a_run_has_512_connections_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
