#include "launcher/verify/child.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/platform.h"
#include "common/text.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a machine that is all but stopped comes near it. */
#define PATIENCE 120000

static _Noreturn void become_wicket(const struct fixture *fixture, const struct strings *words,
                                    bool (*prepare)(void), int terminal, int output)
{
    struct strings command = {0};

    strings_add(&command, fixture->wicket);
    strings_add_all(&command, words);
    if (setsid() >= 0 && ioctl(terminal, TIOCSCTTY, 0) == 0 && dup2(terminal, 0) == 0 &&
        dup2(output, 1) == 1 && dup2(output, 2) == 2 && close_descriptors_except(NULL, 0) &&
        dup2(0, LEAKED_DESCRIPTOR) >= 0 && chdir(fixture->workspace) == 0 &&
        (prepare == NULL || prepare()))
        (void)execve(fixture->wicket, command.items, fixture->environment.items);
    _exit(STATUS_NOT_FOUND);
}

bool child_start(const struct fixture *fixture, const struct strings *words, bool (*prepare)(void),
                 struct child *child)
{
    AUTO_CLOSE int near_side = posix_openpt(O_RDWR | O_NOCTTY);
    const char *name = near_side >= 0 && grantpt(near_side) == 0 && unlockpt(near_side) == 0
                           ? ptsname(near_side)
                           : NULL;
    AUTO_CLOSE int far_side = name != NULL ? open(name, O_RDWR | O_NOCTTY) : -1;
    int ends[2];

    if (far_side < 0 || pipe(ends) != 0)
        return false;
    AUTO_CLOSE int reading = ends[0];
    AUTO_CLOSE int writing = ends[1];
    const pid_t pid = fork();
    if (pid == 0)
        become_wicket(fixture, words, prepare, far_side, writing);
    if (pid < 0)
        return false;
    *child = (struct child){pid, take_fd(&near_side), take_fd(&reading), {0}};
    buffer_add_text(&child->said, "");
    return true;
}

/* Returns the number of bytes read: 0 at the end, and -1 at the deadline. */
static ssize_t listen_until(struct child *child, int64_t deadline)
{
    struct pollfd output = {child->output, POLLIN, 0};
    const int64_t left = deadline - clock_steady();
    char block[4096];

    if (left < 0 || poll(&output, 1, (int)left) <= 0)
        return -1;
    const ssize_t count = read(child->output, block, sizeof block);
    if (count > 0)
        buffer_add(&child->said, block, (size_t)count);
    return count;
}

bool child_await_done(struct child *child)
{
    const int64_t deadline = clock_steady() + PATIENCE;

    while (listen_until(child, deadline) > 0) {
        if (text_ends_with(buffer_text(&child->said), "done\n"))
            return true;
    }
    return false;
}

bool child_go_on(const struct child *child)
{
    return write_all(child->terminal, "\n", 1);
}

bool child_await_silence(struct child *child, int milliseconds)
{
    const int64_t deadline = clock_steady() + milliseconds;
    ssize_t count = 0;

    while ((count = listen_until(child, deadline)) > 0)
        continue;
    return count == 0;
}

int child_wait(struct child *child)
{
    int status = 0;

    if (!child_await_silence(child, PATIENCE) || waitpid(child->pid, &status, 0) != child->pid)
        return -1;
    child->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void child_free(struct child *child)
{
    if (child->said.data == NULL)
        return;
    close_indirect(&child->terminal);
    close_indirect(&child->output);
    if (child->pid > 0 && kill(child->pid, SIGKILL) == 0)
        (void)waitpid(child->pid, NULL, 0);
    buffer_free(&child->said);
}
