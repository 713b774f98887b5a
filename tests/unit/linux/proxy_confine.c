/* What the proxy could do if a request took it over. Each act is tried unconfined too. */
#include "common/path.h"
#include "launcher/network/proxy/confine.h"
#include "tests/support/world.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SUCCEEDED = 0, FAILED = 10, NOT_CONFINED };

typedef bool act(const char *path);

static int attempt(act *action, const char *path, bool confined)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        struct error err = {0};
        if (confined && !proxy_confine(&err))
            _exit(NOT_CONFINED);
        _exit(action(path) ? SUCCEEDED : FAILED);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void assert_prevented(act *action, const char *path)
{
    assert_int_equal(attempt(action, path, true), FAILED);
    assert_int_equal(attempt(action, path, false), SUCCEEDED);
}

static bool read_it(const char *path)
{
    return open(path, O_RDONLY) >= 0;
}

static bool create_it(const char *path)
{
    return open(path, O_WRONLY | O_CREAT, 0600) >= 0;
}

static bool remove_it(const char *path)
{
    return unlink(path) == 0;
}

static bool change_its_mode(const char *path)
{
    return chmod(path, 0600) == 0;
}

static bool execute_it(const char *path)
{
    return execl(path, path, "-c", "exit 0", (char *)NULL) == 0;
}

static bool make_a_process(const char *unused)
{
    (void)unused;
    return fork() >= 0;
}

static bool signal_the_parent(const char *unused)
{
    (void)unused;
    return kill(getppid(), 0) == 0;
}

static bool make_a_unix_socket(const char *unused)
{
    (void)unused;
    return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static void *open_what_a_lookup_needs(void *done)
{
    *(bool *)done = read_it("/etc/hosts") && socket(AF_INET, SOCK_DGRAM, 0) >= 0;
    return NULL;
}

static bool prepare_a_lookup_in_a_thread(const char *unused)
{
    (void)unused;
    bool done = false;
    pthread_t thread;
    return pthread_create(&thread, NULL, open_what_a_lookup_needs, &done) == 0 &&
           pthread_join(thread, NULL) == 0 && done;
}

static void it_reads_neither_the_store_nor_the_home(void **state)
{
    struct world *world = *state;
    const char *store = world_text(world, "%s/.local/state/wicket/wicket.db", world->home);
    world_write(world, store, "rows");
    /* Readable by all, so that it is not the modes that stop a root proxy. */
    assert_int_equal(chmod(world->root, 0755), 0);
    assert_prevented(read_it, store);
    assert_prevented(read_it, world_text(world, "%s/.gitconfig", world->home));
    assert_prevented(read_it, world->home);
}

static void it_changes_no_file(void **state)
{
    struct world *world = *state;
    const char *path = world_text(world, "%s/file", world->outside);
    assert_prevented(create_it, path);
    assert_prevented(change_its_mode, path);
    assert_prevented(remove_it, path);
}

static void it_starts_and_signals_no_process(void **state)
{
    (void)state;
    assert_prevented(execute_it, "/bin/sh");
    assert_prevented(make_a_process, NULL);
    assert_prevented(signal_the_parent, NULL);
}

static void it_has_no_unix_sockets(void **state)
{
    (void)state;
    assert_prevented(make_a_unix_socket, NULL);
}

static void it_keeps_what_a_lookup_needs(void **state)
{
    (void)state;
    assert_int_equal(attempt(prepare_a_lookup_in_a_thread, NULL, true), SUCCEEDED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(it_reads_neither_the_store_nor_the_home),
        WORLD_TEST(it_changes_no_file),
        WORLD_TEST(it_starts_and_signals_no_process),
        WORLD_TEST(it_has_no_unix_sockets),
        WORLD_TEST(it_keeps_what_a_lookup_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
