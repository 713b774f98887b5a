#include "tests/support/world.h"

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
        _fail(file, line);
    }
    return outcome;
}

struct outcome check_status(struct outcome outcome, int status, const char *file, int line)
{
    char number[16];

    (void)snprintf(number, sizeof number, "%d", status);
    return expect(outcome, outcome.status == status, "status ", number, file, line);
}

struct outcome check_refused(struct outcome outcome, const char *file, int line)
{
    const bool refused = outcome.status != STATUS_OK && outcome.status != STATUS_RUN_FAILED &&
                         outcome.status != STATUS_NOT_FOUND;

    return expect(outcome, refused, "a refusal", "", file, line);
}

struct outcome check_text(struct outcome outcome, const char *text, bool wanted, const char *file,
                          int line)
{
    const bool found = strstr(outcome.out, text) != NULL || strstr(outcome.err, text) != NULL;

    return expect(outcome, found == wanted, wanted ? "to see: " : "not to see: ", text, file, line);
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
