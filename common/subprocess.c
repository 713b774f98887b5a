#include "common/subprocess.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* These return an errno value, as posix_spawn() does. */

static int set_streams(posix_spawn_file_actions_t *actions, int channel)
{
    int number = posix_spawn_file_actions_adddup2(actions, channel, STDIN_FILENO);

    if (number == 0)
        number = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    return number != 0 ? number
                       : posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
}

static int set_session(posix_spawnattr_t *attributes)
{
    sigset_t none;
    const int number =
        sigemptyset(&none) == 0 ? posix_spawnattr_setsigmask(attributes, &none) : errno;

    return number != 0
               ? number
               : posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
}

static int spawn(pid_t *pid, const char *program, char *const *words, char *const *environment,
                 int channel)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int number = posix_spawn_file_actions_init(&actions);

    if (number != 0)
        return number;
    if ((number = posix_spawnattr_init(&attributes)) == 0) {
        if ((number = set_streams(&actions, channel)) == 0 &&
            (number = set_session(&attributes)) == 0)
            number = posix_spawn(pid, program, &actions, &attributes, words, environment);
        (void)posix_spawnattr_destroy(&attributes);
    }
    (void)posix_spawn_file_actions_destroy(&actions);
    return number;
}

bool subprocess_start(struct subprocess *child, const char *subcommand, char *const *environment,
                      struct error *err)
{
    AUTO_FREE char *program = self_program();
    AUTO_FREE char *argument = xstrdup(subcommand);
    char name[] = "wicket";
    char *const words[] = {name, argument, NULL};
    char *const empty[] = {NULL};
    int ends[2];
    pid_t pid = 0;

    *child = (struct subprocess){.channel = -1};
    if (program == NULL || !socket_pair(ends))
        return FAIL_ERRNO(err, "cannot start `wicket %s`", subcommand);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    errno = spawn(&pid, program, words, environment != NULL ? environment : empty, theirs);
    if (errno != 0)
        return FAIL_ERRNO(err, "cannot start `wicket %s`", subcommand);
    *child = (struct subprocess){pid, take_fd(&ours)};
    return true;
}

bool subprocess_read(const struct subprocess *child, int64_t milliseconds, size_t limit,
                     struct buffer *output)
{
    const int64_t deadline = clock_steady() + milliseconds;
    struct pollfd ready = {child->channel, POLLIN, 0};
    char block[16384];

    for (int64_t left = milliseconds; left > 0 && output->length <= limit;
         left = deadline - clock_steady()) {
        if (poll(&ready, 1, (int)left) <= 0)
            continue;
        const ssize_t count = read(child->channel, block, sizeof block);
        if (count <= 0)
            return count == 0;
        buffer_add(output, block, (size_t)count);
    }
    errno = output->length > limit ? EFBIG : ETIMEDOUT;
    return false;
}

void subprocess_kill(struct subprocess *child)
{
    /* The id is safe to signal only while the process is our child and not yet reaped. */
    if (child->pid > 0 && waitpid(child->pid, NULL, WNOHANG) == 0 &&
        kill(child->pid, SIGKILL) == 0) {
        while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    child->pid = 0;
}

void subprocess_stop(struct subprocess *child)
{
    subprocess_kill(child);
    close_indirect(&child->channel);
}

bool subprocess_enter(struct error *err)
{
    const struct rlimit no_core = {0};

    return (close_descriptors_except(NULL, 0) && chdir("/") == 0 &&
            setrlimit(RLIMIT_CORE, &no_core) == 0) ||
           FAIL_ERRNO(err, "cannot drop what it inherited");
}
