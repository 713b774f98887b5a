#include "tests/support/world.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct outcome expect(struct outcome outcome, bool holds, const char *claim,
                             const char *detail, const char *file, int line)
{
    /* A finding in a process whose status nobody looks at must not pass unseen. */
    const bool sanitizer_spoke =
        strstr(outcome.err, "Sanitizer") != NULL || strstr(outcome.err, "runtime error:") != NULL;

    if (!holds || sanitizer_spoke) {
        (void)fprintf(stderr, "--- script\n%s\n--- status %d, stdout\n%s\n--- stderr\n%s\n",
                      outcome.script, outcome.status, outcome.out, outcome.err);
        (void)fprintf(stderr, "--- expected %s%s\n", holds ? "no sanitizer report" : claim,
                      holds ? "" : detail);
        /* Unlike _fail(), this can be caught by the tests of these checks. */
        mock_assert(0, "on a script", file, line);
    }
    *outcome.checked = true;
    return outcome;
}

struct outcome check_status(struct outcome outcome, int status, const char *file, int line)
{
    char number[16];

    (void)snprintf(number, sizeof number, "%d", status);
    return expect(outcome, outcome.status == status, "status ", number, file, line);
}

static bool says(struct outcome outcome, const char *text)
{
    return memmem(outcome.out, outcome.out_length, text, strlen(text)) != NULL ||
           memmem(outcome.err, outcome.err_length, text, strlen(text)) != NULL;
}

/* In `a || b` the status is b's, and only the shell's message shows that a was broken. */
static const char *sign_of_a_broken_script(struct outcome outcome)
{
    static const char *const signs[] = {
        "yntax error",
        "Bad substitution",
        "bad substitution",
        ": not found",
        "command not found",
        "Illegal number",
        "Illegal option",
        "--help' for more",
        "usage: ",
        "Usage: ",
        "SyntaxError",
        "IndentationError",
        "Segmentation fault",
        "Bus error",
        "Illegal instruction",
        "Floating point exception",
        "Bad system call",
        "Aborted",
        "Abort trap",
        "Killed",
    };

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (says(outcome, signs[i]))
            return signs[i];
    }
    if (says(outcome, "Traceback") && !says(outcome, "[Errno ") && !says(outcome, "URLError: "))
        return "a Python error other than an OSError";
    return NULL;
}

/* Returns NULL for a refusal. git fails with 128 and ssh with 255, which are not signals. */
static const char *why_not_refused(struct outcome outcome)
{
    if (!outcome.started)
        return "no script from in_sandbox() or marked() started in a run";
    if (outcome.status == STATUS_OK)
        return "it succeeded";
    if (outcome.status >= STATUS_TIME_LIMIT && outcome.status < STATUS_SIGNAL_BASE)
        return "it timed out, or a command could not be started";
    if (outcome.status > STATUS_SIGNAL_BASE && outcome.status < STATUS_SIGNAL_BASE + NSIG)
        return "a signal ended it";
    return sign_of_a_broken_script(outcome);
}

struct outcome check_refused(struct outcome outcome, const char *file, int line)
{
    const char *flaw = why_not_refused(outcome);

    return expect(outcome, flaw == NULL, "a refusal, but found: ", flaw, file, line);
}

struct outcome check_text(struct outcome outcome, const char *text, bool wanted, const char *file,
                          int line)
{
    if (wanted)
        return expect(outcome, says(outcome, text), "to see: ", text, file, line);
    const bool ran = outcome.status == 0 || *outcome.checked || why_not_refused(outcome) == NULL;
    (void)expect(outcome, ran, "a check of its status, before one that it never says: ", text, file,
                 line);
    return expect(outcome, !says(outcome, text), "not to see: ", text, file, line);
}

struct outcome check_output(struct outcome outcome, const char *text, const char *file, int line)
{
    return expect(outcome, outcome.status == 0 && strcmp(outcome.out, text) == 0,
                  "status 0 and this output:\n", text, file, line);
}

void check_blocked(struct world *world, const char *options, const char *script, const char *file,
                   int line)
{
    (void)check_refused(sandboxed(world, options, script), file, line);
    const struct outcome control = shell(world, "%s", script);
    (void)expect(control, control.status == 0, "the control to succeed outside", "", file, line);
}

void skip_because(const char *reason)
{
    if (getenv("CI") != NULL && getenv("WICKET_TEST_MAY_SKIP") == NULL)
        fail_msg("CI may skip nothing, but %s", reason);
    print_message("left out: %s\n", reason);
    skip();
}

void require_program(struct world *world, const char *name)
{
    if (shell(world, "command -v %s", name).status != 0)
        skip_because(world_text(world, "%s is not installed", name));
}
