/* An open stream has no timer, and so may last for hours. Both ends are this test's, on loopback.
 */
#include "common/file.h"
#include "launcher/proxy/connection.h"
#include "launcher/proxy/sockets.h"
#include "tests/support/world.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#define NO_TIMER (-1)
#define PATIENCE_MILLISECONDS 60000

struct scene {
    uv_loop_t loop;
    struct proxy proxy;
    struct host address; /* of `listener`, and the only rule */
    int listener;
    int client;
    int server;
};

/* Runs the proxy until `fd` is readable. */
static void await(struct scene *scene, int fd)
{
    struct pollfd watched[] = {{fd, POLLIN, 0}, {uv_backend_fd(&scene->loop), POLLIN, 0}};
    do {
        (void)uv_run(&scene->loop, UV_RUN_NOWAIT);
        /* Changes of what it watches take effect only in the next turn. */
        (void)uv_run(&scene->loop, UV_RUN_NOWAIT);
        assert_true(poll(watched, COUNT_OF(watched), PATIENCE_MILLISECONDS) > 0);
    } while (watched[0].revents == 0);
}

static int take_connection(struct scene *scene)
{
    await(scene, scene->listener);
    int fd = accept(scene->listener, NULL, NULL);
    assert_true(fd >= 0);
    return fd;
}

static void say(int fd, const char *text)
{
    assert_true(write_all(fd, text, strlen(text)));
}

static int next_timer(struct scene *scene)
{
    (void)uv_run(&scene->loop, UV_RUN_NOWAIT);
    (void)uv_run(&scene->loop, UV_RUN_NOWAIT);
    return uv_backend_timeout(&scene->loop);
}

static int scene_setup(void **state)
{
    struct scene *scene = *state = xcalloc(1, sizeof *scene);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    scene->listener = socket_listen(OWN_NETWORK, &(struct host){.name = "127.0.0.1"});
    assert_int_equal(getsockname(scene->listener, (struct sockaddr *)&bound, &size), 0);
    assert_true(socket_address_to_host((struct sockaddr *)&bound, &scene->address));
    assert_int_equal(uv_loop_init(&scene->loop), 0);
    scene->proxy =
        (struct proxy){.loop = &scene->loop, .policy = {&scene->address, 1}, .connection_limit = 1};
    scene->client = socket_connect(OWN_NETWORK, &scene->address);
    return 0;
}

static int scene_teardown(void **state)
{
    AUTO_FREE struct scene *scene = *state;
    close_indirect(&scene->client);
    close_indirect(&scene->server);
    close_indirect(&scene->listener);
    (void)uv_run(&scene->loop, UV_RUN_DEFAULT);
    assert_int_equal(scene->proxy.connection_count, 0);
    return uv_loop_close(&scene->loop);
}

/* The control is the timer that runs until the head has come. */
static void request(struct scene *scene, const char *before, const char *after)
{
    AUTO_FREE char *target = host_format(&scene->address);
    AUTO_FREE char *head = xasprintf("%s%s%s\r\n\r\n", before, target, after);
    connection_start(&scene->proxy, &(struct listener_settings){.role = LISTEN_PROXY},
                     take_connection(scene));
    assert_true(next_timer(scene) > 0);
    say(scene->client, head);
    scene->server = take_connection(scene);
}

static void a_tunnel_has_no_timer(void **state)
{
    struct scene *scene = *state;
    request(scene, "CONNECT ", " HTTP/1.1");
    await(scene, scene->client);
    assert_int_equal(next_timer(scene), NO_TIMER);
}

static void a_response_has_no_timer_before_or_after_its_head(void **state)
{
    struct scene *scene = *state;
    request(scene, "GET http://", "/events HTTP/1.1");
    await(scene, scene->server);
    assert_int_equal(next_timer(scene), NO_TIMER);
    say(scene->server, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    await(scene, scene->client);
    assert_int_equal(next_timer(scene), NO_TIMER);
}

static void a_forwarded_port_has_no_timer(void **state)
{
    struct scene *scene = *state;
    connection_start(&scene->proxy, &(struct listener_settings){LISTEN_FORWARD, scene->address},
                     take_connection(scene));
    scene->server = take_connection(scene);
    say(scene->client, "query");
    await(scene, scene->server);
    assert_int_equal(next_timer(scene), NO_TIMER);
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_tunnel_has_no_timer),
        SCENE_TEST(a_response_has_no_timer_before_or_after_its_head),
        SCENE_TEST(a_forwarded_port_has_no_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
