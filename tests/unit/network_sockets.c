/* Sockets that come from the monitor, whose answers the test sends in advance. */
#include "common/channel.h"
#include "common/platform.h"
#include "launcher/network/listeners.h"
#include "tests/support/world.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns the errno of listening, or 0. With `full`, no descriptor can be received. */
static int listen_after_answer(uint8_t answer, bool full)
{
    int ends[2];
    struct rlimit files;
    assert_true(socket_pair(ends));
    AUTO_CLOSE int source = ends[0];
    AUTO_CLOSE int monitor = ends[1];
    AUTO_CLOSE int sent = answer == 0 ? socket(AF_INET, SOCK_STREAM, 0) : -1;
    assert_true(channel_send(monitor, &answer, 1, sent));
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    const struct rlimit lowered = {full ? (rlim_t)source : files.rlim_cur, files.rlim_max};

    assert_int_equal(setrlimit(RLIMIT_NOFILE, &lowered), 0);
    AUTO_CLOSE int fd = socket_listen(source, &(struct host){.name = "127.0.0.1"});
    const int number = fd < 0 ? errno : 0;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
    return number;
}

static void the_monitors_errno_is_the_cause(void **state)
{
    (void)state;
    assert_int_equal(listen_after_answer(ENFILE, false), ENFILE);
    assert_int_equal(listen_after_answer(EAFNOSUPPORT, false), EAFNOSUPPORT);
}

static void a_socket_that_cannot_be_received_means_too_many_open_files(void **state)
{
    (void)state;
    assert_int_equal(listen_after_answer(0, false), 0);
    assert_int_equal(listen_after_answer(0, true), EMFILE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_monitors_errno_is_the_cause),
        cmocka_unit_test(a_socket_that_cannot_be_received_means_too_many_open_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
