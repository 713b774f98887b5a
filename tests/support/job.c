#include "tests/support/job.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define TIMEOUT (60 * SECOND)

struct job {
    char *script;
    pid_t pid;
    bool ended;
    int status;
    bool on_terminal;
    int input;
    int streams[2]; /* stdout and stderr; -1 after their end */
    struct buffer output[2];
    size_t awaited;
    bool started;
    bool checked;
};

static void make_pipe(int *reading, int *writing)
{
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    *reading = ends[0];
    *writing = ends[1];
}

static void make_terminal(struct job *job, int child_ends[3])
{
    job->input = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(job->input >= 0 && grantpt(job->input) == 0 && unlockpt(job->input) == 0);
    job->streams[0] = dup(job->input);
    job->streams[1] = -1;
    for (int i = 0; i < 3; i++)
        child_ends[i] = open(ptsname(job->input), O_RDWR | O_NOCTTY);
    job_resize(job, 80, 24);
}

static _Noreturn void become_script(const struct world *world, const struct job *job,
                                    const int child_ends[3])
{
    bool ready = setsid() >= 0 && chdir(world->workspace) == 0;

    for (int fd = 0; fd < 3; fd++)
        ready = ready && dup2(child_ends[fd], fd) == fd;
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    if (ready && (!job->on_terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0) &&
        close_descriptors_except(NULL, 0))
        (void)execle("/bin/sh", "sh", "-c", job->script, (char *)NULL, world->environment.items);
    _exit(STATUS_CANNOT_EXECUTE);
}

struct job *job_launch(struct world *world, char *script, bool on_terminal)
{
    struct job *job = xcalloc(1, sizeof *job);
    int child_ends[3];

    job->script = script;
    job->on_terminal = on_terminal;
    if (on_terminal) {
        make_terminal(job, child_ends);
    } else {
        make_pipe(&child_ends[0], &job->input);
        make_pipe(&job->streams[0], &child_ends[1]);
        make_pipe(&job->streams[1], &child_ends[2]);
    }
    job->pid = fork();
    assert_true(job->pid >= 0);
    if (job->pid == 0)
        become_script(world, job, child_ends);
    for (int i = 0; i < 3; i++)
        close_indirect(&child_ends[i]);
    world->jobs = xgrow(world->jobs, world->job_count, sizeof(struct job *));
    world->jobs[world->job_count++] = job;
    return job;
}

struct job *job_start(struct world *world, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *script = xvasprintf(format, arguments);
    va_end(arguments);
    return job_launch(world, script, false);
}

struct job *job_start_on_terminal(struct world *world, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *script = xvasprintf(format, arguments);
    va_end(arguments);
    return job_launch(world, script, true);
}

pid_t job_pid(const struct job *job)
{
    return job->pid;
}

void job_type(struct job *job, const char *text)
{
    assert_true(write_all(job->input, text, strlen(text)));
}

void job_resize(struct job *job, unsigned short columns, unsigned short rows)
{
    const struct winsize size = {.ws_col = columns, .ws_row = rows};

    assert_int_equal(ioctl(job->input, TIOCSWINSZ, &size), 0);
}

/* A mark can be split between two reads, so the search starts before the new bytes. */
static void add_output(struct job *job, struct buffer *output, const char *bytes, size_t count)
{
    const size_t size = strlen(START_MARK);
    const size_t from = output->length > size ? output->length - size : 0;
    char *mark = NULL;

    buffer_add(output, bytes, count);
    while ((mark = memmem(output->data + from, output->length - from, START_MARK, size)) != NULL) {
        output->length -= size;
        memmove(mark, mark + size, output->length - (size_t)(mark - output->data));
        output->data[output->length] = '\0';
        job->started = true;
    }
}

/* Returns whether anything happened within `wait` milliseconds. */
static bool collect(struct job *job, int wait)
{
    struct pollfd watched[2] = {{job->streams[0], POLLIN, 0}, {job->streams[1], POLLIN, 0}};
    char block[16384];

    if (poll(watched, 2, wait) <= 0)
        return false;
    for (int i = 0; i < 2; i++) {
        if (watched[i].revents == 0)
            continue;
        const ssize_t count = read(job->streams[i], block, sizeof block);
        if (count > 0)
            add_output(job, &job->output[i], block, (size_t)count);
        else if (count == 0 || errno != EINTR)
            close_indirect(&job->streams[i]);
    }
    return true;
}

static void give_up(const struct job *job, const char *awaited)
{
    (void)fprintf(stderr, "--- script\n%s\n--- stdout\n%s\n--- stderr\n%s\n", job->script,
                  buffer_text(&job->output[0]), buffer_text(&job->output[1]));
    fail_msg("waited in vain for %s", awaited);
}

const char *job_await(struct job *job, const char *text)
{
    const int64_t deadline = clock_steady() + TIMEOUT;

    for (;;) {
        const char *out = buffer_text(&job->output[0]);
        const char *found = strstr(out + job->awaited, text);
        if (found != NULL) {
            job->awaited = (size_t)(found - out) + strlen(text);
            return out;
        }
        if (job->streams[0] < 0 || clock_steady() > deadline) {
            (void)collect(job, 100);
            give_up(job, text);
        }
        (void)collect(job, 100);
    }
}

static bool has_ended(struct job *job)
{
    int status = 0;

    if (!job->ended && waitpid(job->pid, &status, WNOHANG) == job->pid) {
        job->ended = true;
        job->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return job->ended;
}

struct outcome job_finish(struct job *job)
{
    const int64_t deadline = clock_steady() + TIMEOUT;

    if (!job->on_terminal)
        close_indirect(&job->input);
    while (!has_ended(job)) {
        if (clock_steady() > deadline)
            give_up(job, "its end");
        (void)collect(job, job->streams[0] < 0 && job->streams[1] < 0 ? 1 : 20);
    }
    /* Something that it left in the background may keep the streams open. */
    while ((job->streams[0] >= 0 || job->streams[1] >= 0) && collect(job, 50) &&
           clock_steady() < deadline)
        continue;
    return (struct outcome){.status = job->status,
                            .script = job->script,
                            .out = buffer_text(&job->output[0]),
                            .err = buffer_text(&job->output[1]),
                            .out_length = job->output[0].length,
                            .err_length = job->output[1].length,
                            .started = job->started,
                            .checked = &job->checked};
}

void job_free(struct job *job)
{
    if (!has_ended(job)) {
        (void)kill(-job->pid, SIGKILL);
        (void)kill(job->pid, SIGKILL);
        (void)waitpid(job->pid, NULL, 0);
    }
    close_indirect(&job->input);
    for (int i = 0; i < 2; i++) {
        close_indirect(&job->streams[i]);
        buffer_free(&job->output[i]);
    }
    free(job->script);
    free(job);
}
