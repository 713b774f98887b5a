/* The recorder's end of the reader. reader_process.c is the other. */
#include "broker/reader/reader.h"

#include "common/channel.h"
#include "common/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

/* Far more than parsing takes on a busy machine; it only keeps a stuck reader from being fatal. */
#define TIMEOUT_SECONDS 10

/* Returns an errno value, as posix_spawn() does. */
static int spawn_on_channel(const char *program, int channel, pid_t *pid)
{
    char name[] = READER_COMMAND_NAME;
    char title[] = "wicket";
    char *words[] = {title, name, NULL};
    char *environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem != 0)
        return problem;
    problem = posix_spawn_file_actions_adddup2(&actions, channel, 0);
    if (problem == 0)
        problem = posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0);
    if (problem == 0)
        problem = posix_spawn_file_actions_adddup2(&actions, 1, 2);
    if (problem == 0)
        problem = posix_spawn(pid, program, &actions, NULL, words, environment);
    (void)posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static bool receive_answer(const struct reader *reader, struct reader_answer *answer,
                           struct error *err)
{
    if (!channel_receive(reader->channel, answer, sizeof *answer, NULL))
        return FAIL_ERRNO(err, "the reader of requests does not answer");
    answer->problem[sizeof answer->problem - 1] = '\0';
    return true;
}

static bool reader_start(struct reader *reader, struct error *err)
{
    int ends[2];
    AUTO_FREE char *program = self_program();
    if (!program || !socket_pair(ends))
        return FAIL_ERRNO(err, "cannot start the reader of requests");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    if (setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        setsockopt(ours, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0)
        return FAIL_ERRNO(err, "cannot start the reader of requests");
    pid_t pid = 0;
    errno = spawn_on_channel(program, theirs, &pid);
    if (errno != 0)
        return FAIL_ERRNO(err, "cannot start %s as the reader of requests", program);
    close_indirect(&theirs);
    *reader = (struct reader){.pid = pid, .channel = take_fd(&ours)};

    struct reader_answer greeting;
    if (!receive_answer(reader, &greeting, err))
        return false;
    return greeting.verdict == READER_READY ||
           FAIL(err, "cannot confine the reader of requests: %s", greeting.problem);
}

static bool ask(struct reader *reader, const struct reader_question *question,
                struct reader_answer *answer, struct error *err)
{
    if (reader->pid == 0 && !reader_start(reader, err))
        return false;
    if (!channel_send(reader->channel, question, sizeof *question, -1))
        return FAIL_ERRNO(err, "the reader of requests does not listen");
    if (!receive_answer(reader, answer, err))
        return false;
    if (answer->verdict == READER_MALFORMED || answer->verdict == READER_TOO_LONG ||
        (answer->verdict == READER_PARSED && request_body_is_sound(&answer->body)))
        return true;
    return FAIL(err, "the reader of requests gave an impossible answer");
}

bool reader_parse(struct reader *reader, const void *file, size_t length,
                  struct reader_answer *answer, struct error *err)
{
    struct reader_question question = {.length = (uint32_t)length};
    if (length > sizeof question.file)
        return FAIL(err, "a file of %zu bytes is too long for the reader", length);
    memcpy(question.file, file, length);

    /* One that was killed while idle is found out only now, so a second gets its turn. */
    for (int attempts = reader->pid == 0 ? 1 : 2; attempts > 0; attempts--) {
        if (ask(reader, &question, answer, err))
            return true;
        reader_stop(reader);
    }
    return false;
}

void reader_stop(struct reader *reader)
{
    if (reader->pid == 0)
        return;
    /* The id is safe to signal only while the process is still our child and not yet reaped. */
    if (waitpid(reader->pid, NULL, WNOHANG) == 0 && kill(reader->pid, SIGKILL) == 0)
        while (waitpid(reader->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    close_indirect(&reader->channel);
    reader->pid = 0;
}
