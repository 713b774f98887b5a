#include "broker/reader_link.h"

#include "common/channel.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

/* Far more than parsing takes on a busy machine; it only keeps a stuck reader from being fatal. */
#define TIMEOUT_SECONDS 10

static bool receive_answer(const struct subprocess *reader, struct reader_answer *answer,
                           struct error *err)
{
    if (!channel_receive(reader->channel, answer, sizeof *answer, NULL))
        return FAIL_ERRNO(err, "the reader of requests does not answer");
    answer->problem[sizeof answer->problem - 1] = '\0';
    return true;
}

static bool reader_start(struct subprocess *reader, struct error *err)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    struct reader_answer greeting;
    if (!subprocess_start(reader, READER_COMMAND_NAME, NULL, err))
        return false;
    if (setsockopt(reader->channel, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        setsockopt(reader->channel, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0)
        return FAIL_ERRNO(err, "cannot start the reader of requests");
    if (!receive_answer(reader, &greeting, err))
        return false;
    return greeting.verdict == READER_READY ||
           FAIL(err, "cannot confine the reader of requests: %s", greeting.problem);
}

static bool ask(struct subprocess *reader, const struct reader_question *question,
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

bool reader_parse(struct subprocess *reader, const void *file, size_t length,
                  struct reader_answer *answer, struct error *err)
{
    struct reader_question question = {.length = (uint32_t)length};
    if (length > sizeof question.file)
        return FAIL(err, "a file of %zu bytes is too long for the reader", length);
    memcpy(question.file, file, length);

    /* A reader that was killed while idle fails only now, so it is restarted once. */
    for (int attempts = reader->pid == 0 ? 1 : 2; attempts > 0; attempts--) {
        if (ask(reader, &question, answer, err))
            return true;
        subprocess_stop(reader);
    }
    return false;
}
