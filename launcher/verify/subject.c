#include "launcher/verify/subject.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/platform.h"
#include "common/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a machine that is all but stopped comes near it. */
#define TIMEOUT 120000

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t interrupt;

static void on_interrupt(int number)
{
    interrupt = number;
}

/* What was ignored, as under nohup, stays ignored. */
static void handle_interrupts(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    struct sigaction before;

    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        if (sigaction(interrupts[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            (void)sigaction(interrupts[i], &action, NULL);
    }
}

void subjects_heed_interrupts(void)
{
    handle_interrupts(on_interrupt);
}

void subjects_pass_interrupt_on(void)
{
    handle_interrupts(SIG_DFL);
    if (interrupt != 0)
        (void)raise(interrupt);
}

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

bool subject_start(const struct fixture *fixture, const struct strings *words,
                   bool (*prepare)(void), struct subject *subject)
{
    AUTO_CLOSE int near_side = posix_openpt(O_RDWR | O_NOCTTY);
    const char *name = near_side >= 0 && grantpt(near_side) == 0 && unlockpt(near_side) == 0
                           ? ptsname(near_side)
                           : NULL;
    AUTO_CLOSE int far_side = name != NULL ? open(name, O_RDWR | O_NOCTTY) : -1;
    int ends[2];

    if (interrupt != 0 || far_side < 0 || pipe(ends) != 0)
        return false;
    AUTO_CLOSE int reading = ends[0];
    AUTO_CLOSE int writing = ends[1];
    const pid_t pid = fork();
    if (pid == 0)
        become_wicket(fixture, words, prepare, far_side, writing);
    if (pid < 0)
        return false;
    *subject = (struct subject){pid, take_fd(&near_side), take_fd(&reading), {0}};
    buffer_add_text(&subject->said, "");
    return true;
}

/* Returns the number of bytes read: 0 at the end, and -1 at the deadline. */
static ssize_t listen_until(struct subject *subject, int64_t deadline)
{
    struct pollfd output = {subject->output, POLLIN, 0};
    const int64_t left = deadline - clock_steady();
    char block[4096];

    if (interrupt != 0 || left < 0 || poll(&output, 1, (int)left) <= 0)
        return -1;
    const ssize_t count = read(subject->output, block, sizeof block);
    if (count > 0)
        buffer_add(&subject->said, block, (size_t)count);
    return count;
}

bool subject_await_done(struct subject *subject)
{
    const int64_t deadline = clock_steady() + TIMEOUT;

    while (listen_until(subject, deadline) > 0) {
        if (text_ends_with(buffer_text(&subject->said), "done\n"))
            return true;
    }
    return false;
}

bool subject_go_on(const struct subject *subject)
{
    return write_all(subject->terminal, "\n", 1);
}

bool subject_await_silence(struct subject *subject, int milliseconds)
{
    const int64_t deadline = clock_steady() + milliseconds;
    ssize_t count = 0;

    while ((count = listen_until(subject, deadline)) > 0)
        continue;
    return count == 0;
}

int subject_wait(struct subject *subject)
{
    int status = 0;

    if (!subject_await_silence(subject, TIMEOUT) ||
        waitpid(subject->pid, &status, 0) != subject->pid)
        return -1;
    subject->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void subject_free(struct subject *subject)
{
    if (subject->said.data == NULL)
        return;
    close_indirect(&subject->terminal);
    close_indirect(&subject->output);
    if (subject->pid > 0 && kill(subject->pid, SIGKILL) == 0)
        (void)waitpid(subject->pid, NULL, 0);
    buffer_free(&subject->said);
}
