/*
 * The reader: a confined process that turns the bytes of a request into a fixed-size record.
 * It is handed the bytes and opens nothing, so one that is taken over can only lie about what a
 * file says that a run of this workspace really signed.
 */
#ifndef WICKET_BROKER_READER_READER_H
#define WICKET_BROKER_READER_READER_H

#include "schema/request_format.h"

#include <sys/types.h>

#define READER_COMMAND_NAME "internal-reader"

/* The whole protocol: one greeting, then an answer to each question. */
enum reader_verdict { READER_READY = 0x77720001, READER_PARSED, READER_MALFORMED, READER_TOO_LONG };

struct reader_question {
    uint32_t length;
    char file[REQUEST_FILE_LIMIT];
};

/* A greeting is READER_READY, or any other verdict with the reason why it cannot start. */
struct reader_answer {
    uint32_t verdict;
    char problem[256];
    struct request_body body;
};

/* Start from {0}. */
struct reader {
    pid_t pid;
    int channel;
};

/*
 * Starts the process if need be. The answer has been checked, and is about the file; a failure is
 * the reader's, and says nothing about the file.
 */
MUST_CHECK bool reader_parse(struct reader *reader, const void *file, size_t length,
                             struct reader_answer *answer, struct error *err);
void reader_stop(struct reader *reader);

#endif
