/* wicket itself, started in a fixture as a user would start it. */
#ifndef WICKET_LAUNCHER_VERIFY_SUBJECT_H
#define WICKET_LAUNCHER_VERIFY_SUBJECT_H

#include "common/buffer.h"
#include "launcher/verify/fixture.h"

/* It has a session and a terminal of its own, for input. Start from {0}. */
struct subject {
    pid_t pid;
    int terminal;
    int output; /* stdout and stderr */
    struct buffer said;
};

/* Unless `prepare` is NULL, the subject calls it first, and exits 127 if it fails. */
bool subject_start(const struct fixture *fixture, const struct strings *words,
                   bool (*prepare)(void), struct subject *subject);
/* Reads into `said` until it ends in "done". */
bool subject_await_done(struct subject *subject);
/* Types a line. */
bool subject_go_on(const struct subject *subject);
/* Whether every process that held its output has ended, or does within that time. */
bool subject_await_silence(struct subject *subject, int milliseconds);
/* Waits for it, and returns its exit status, or -1. */
int subject_wait(struct subject *subject);
/* Kills it if it lives. */
void subject_free(struct subject *subject);

/* From now on SIGINT, SIGTERM and SIGHUP only make every wait fail, so that the fixture can go. */
void subjects_heed_interrupts(void);
/* Dies of the one that came, if any did. */
void subjects_pass_interrupt_on(void);

#endif
