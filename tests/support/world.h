/* A throwaway home, workspace and outside directory, and shell scripts run among them. */
#ifndef WICKET_TESTS_SUPPORT_WORLD_H
#define WICKET_TESTS_SUPPORT_WORLD_H

#include "common/buffer.h"
#include "common/strings.h"

#include <setjmp.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

struct job;

/*
 * Scripts start in the workspace with a clean environment: HOME, W (the workspace), X (the
 * outside directory), ROOT, and a PATH that has `wicket`. HOME is set in the test process too.
 * The home has a git identity, and the workspace is a repository with one commit on `main`.
 */
struct world {
    char *root;
    char *home;
    char *workspace;
    char *outside;
    struct strings environment;
    struct strings kept;
    struct job **jobs;
    size_t job_count;
};

/* It lasts as long as the world. */
struct outcome {
    int status; /* 128+N for a signal */
    const char *script;
    const char *out;
    const char *err;
    size_t out_length; /* the streams may hold NUL bytes */
    size_t err_length;
    bool started;  /* a script from marked() began inside a run */
    bool *checked; /* whether an assertion has found an expected status or text in it */
};

int world_setup(void **state);
/* Ends every job that still lives, and removes the directories. */
int world_teardown(void **state);
#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_setup, world_teardown)

/* Text that lasts as long as the world. */
const char *world_text(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes a file, and its parents; a relative path starts in the workspace. */
void world_write(struct world *world, const char *path, const char *content);

/* Runs a script with /bin/sh, outside the sandbox and with no terminal. */
struct outcome shell(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * The words `sh -c SCRIPT`, for after `wicket run --`. If stderr is a pipe, the script first writes
 * a mark there, which the job takes out of its output and records as `started`.
 */
const char *marked(struct world *world, const char *script);
/* The script for `wicket run --quiet OPTIONS --` and marked(), with W, X and ROOT passed in. */
const char *in_sandbox(struct world *world, const char *options, const char *script);
/* shell() of in_sandbox(). */
struct outcome sandboxed(struct world *world, const char *options, const char *script);

/* A script in the background, in a session of its own. Every wait fails the test after 60 s. */
struct job *job_start(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same on a new 80 by 24 terminal, where `out` has both streams. */
struct job *job_start_on_terminal(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
pid_t job_pid(const struct job *job);
void job_type(struct job *job, const char *text);
void job_resize(struct job *job, unsigned short columns, unsigned short rows);
/* Waits for `text` on stdout, after the last text that was awaited. Returns all of stdout. */
const char *job_await(struct job *job, const char *text);
/* Closes its input, unless that is a terminal, and waits for its end. */
struct outcome job_finish(struct job *job);

/* Each shows the script and its output when it fails, and yields the outcome for more checks. */
#define assert_ok(outcome) check_status(outcome, 0, __FILE__, __LINE__)
#define assert_status(outcome, status) check_status(outcome, status, __FILE__, __LINE__)
/*
 * A marked() script started inside a run and failed, with no sign of a signal, a timeout, a missing
 * command or a mistake in the script. For any other failure, use assert_status().
 */
#define assert_refused(outcome) check_refused(outcome, __FILE__, __LINE__)
/* On either stream. */
#define assert_says(outcome, text) check_text(outcome, text, true, __FILE__, __LINE__)
/* A script that never ran says nothing, so it must have succeeded, been refused or been checked. */
#define assert_never_says(outcome, text) check_text(outcome, text, false, __FILE__, __LINE__)
/* Status 0, and exactly this on stdout. */
#define assert_prints(outcome, text) check_output(outcome, text, __FILE__, __LINE__)
/* A boundary test: the script is refused inside, and then, as the control, succeeds outside. */
#define assert_blocked(world, options, script)                                                     \
    check_blocked(world, options, script, __FILE__, __LINE__)

struct outcome check_status(struct outcome outcome, int status, const char *file, int line);
struct outcome check_refused(struct outcome outcome, const char *file, int line);
struct outcome check_text(struct outcome outcome, const char *text, bool wanted, const char *file,
                          int line);
struct outcome check_output(struct outcome outcome, const char *text, const char *file, int line);
void check_blocked(struct world *world, const char *options, const char *script, const char *file,
                   int line);

/* Skips the test with the reason; in CI that is a failure, unless WICKET_TEST_MAY_SKIP is set. */
void skip_because(const char *reason);
/* Skips the test unless the program is on the scripts' PATH. */
void require_program(struct world *world, const char *name);

/* Every program's tests pass through here, to skip those that tests/run leaves out on this host. */
int run_tests_for_host(const char *file, const struct CMUnitTest *given, size_t count,
                       CMFixtureFunction setup, CMFixtureFunction teardown);
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests_for_host(__FILE__, tests, COUNT_OF(tests), setup, teardown)

#endif
