#include "launcher/sandbox/seatbelt/start.h"

#include "common/file.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/sandbox/execute.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/*
 * The command's variables are passed with this prefix. macOS strips DYLD_* on the way through a
 * system program, and none of them should steer sandbox-exec or the canary.
 */
#define ENV_PREFIX "WICKET_ENV_"
/* Sent on the channel once stderr is restored, and wicket prints its own errors again. */
#define SANDBOX_ENTERED '\0'

enum { OUTPUT_LIMIT = 600, TIMEOUT = 500 };

static bool restore_stderr(int saved)
{
    const char mark = SANDBOX_ENTERED;

    return write_all(STDERR_FILENO, &mark, 1) && dup2(saved, STDERR_FILENO) >= 0 &&
           close(saved) == 0;
}

static void list_arguments(const char *program, const struct sbpl *sbpl,
                           const struct launch *launch, int saved_stderr, struct strings *words)
{
    strings_add(words, program);
    for (size_t i = 0; i < sbpl->parameters.count; i++) {
        strings_add(words, "-D");
        strings_add(words, sbpl->parameters.items[i]);
    }
    strings_add(words, "-p");
    strings_add(words, buffer_text(&sbpl->text));
    strings_add(words, launch->plan->binary);
    strings_add(words, seatbelt_start_command.name);
    strings_adopt(words, xasprintf("--store=%s", launch->store_path));
    strings_adopt(words, xasprintf("--run-directory=%s", launch->plan->run_directory));
    strings_adopt(words, xasprintf("--directory=%s", launch->directory));
    strings_adopt(words, xasprintf("--stderr=%d", saved_stderr));
    strings_add(words, "--");
    strings_add_all(words, &launch->command);
}

static void list_variables(const struct launch *launch, struct strings *variables)
{
    for (size_t i = 0; i < launch->environment.count; i++)
        strings_adopt(variables, xasprintf(ENV_PREFIX "%s", launch->environment.items[i]));
    /* zsh ignores TMPDIR, and would put its here-documents in /tmp. */
    if (launch->plan->temp != NULL && environment_get(&launch->environment, "TMPPREFIX") == NULL)
        strings_adopt(variables, xasprintf(ENV_PREFIX "TMPPREFIX=%s/zsh", launch->plan->temp));
}

int start_through(const char *program, const struct sbpl *sbpl, const struct launch *launch,
                  int channel, struct error *err)
{
    AUTO(strings_free) struct strings words = {0};
    AUTO(strings_free) struct strings variables = {0};
    const int saved = dup(STDERR_FILENO);

    /* getcwd() fails in a directory that the profile hides, and the root is always readable. */
    if (saved < 0 || chdir("/") != 0 || dup2(channel, STDERR_FILENO) < 0) {
        error_set_errno(err, "cannot prepare to start %s", program);
        return STATUS_RUN_FAILED;
    }
    list_arguments(program, sbpl, launch, saved, &words);
    list_variables(launch, &variables);
    (void)execve(program, words.items, variables.items);
    error_set_errno(err, "cannot start %s", program);
    if (err->number == E2BIG)
        error_advise(err, "the profile and the command are too long; grant fewer, broader paths");
    (void)restore_stderr(saved);
    return STATUS_RUN_FAILED;
}

static bool explain_failure(const char *output, struct error *err)
{
    if (strstr(output, "sandbox_apply: Operation not permitted") != NULL) {
        error_set(err, "wicket is already inside a sandbox, and macOS allows none within another");
        return ADVISE(err, "start wicket from a terminal that is not sandboxed");
    }
    error_set(err, "sandbox-exec ended before the command started: %s",
              *output != '\0' ? output : "it gave no reason");
    return ADVISE(err, "add --dry-run to see the profile that it was given");
}

bool start_await(int channel, struct error *err)
{
    AUTO(buffer_free) struct buffer output = {0};

    for (;;) {
        char byte = 0;
        /* Nobody else would undo a Ctrl-Z that came while this process waits here. */
        if (poll(&(struct pollfd){channel, POLLIN, 0}, 1, TIMEOUT) <= 0) {
            (void)kill(0, SIGCONT);
            continue;
        }
        const ssize_t count = read(channel, &byte, 1);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            break;
        if (byte == SANDBOX_ENTERED)
            return true;
        if (output.length < OUTPUT_LIMIT)
            buffer_add(&output, byte == '\n' ? " " : &byte, 1);
    }
    while (output.length > 0 && output.data[output.length - 1] == ' ')
        output.data[--output.length] = '\0';
    return explain_failure(buffer_text(&output), err);
}

static int run_start_command(const struct arguments *arguments)
{
    const char *store = flag_value(arguments, "store");
    const char *run_directory = flag_value(arguments, "run-directory");
    const char *directory = flag_value(arguments, "directory");
    const char *saved_text = flag_value(arguments, "stderr");
    int64_t saved = 0;

    if (store == NULL || run_directory == NULL || directory == NULL || saved_text == NULL ||
        !text_to_number(saved_text, STDERR_FILENO + 1, INT_MAX, &saved) ||
        arguments->operands.count == 0)
        return usage_error(arguments, "only `wicket run` starts this");
    if (!restore_stderr((int)saved))
        _exit(STATUS_RUN_FAILED);

    struct strings environment = {0};
    for (char **entry = environ; *entry != NULL; entry++) {
        if (text_starts_with(*entry, ENV_PREFIX))
            strings_add(&environment, *entry + strlen(ENV_PREFIX));
    }
    struct error err = {0};
    int status = STATUS_RUN_FAILED;
    if (canary_check(store, run_directory, &err))
        status = execute_command(&arguments->operands, &environment, directory, &err);
    (void)error_report(&err);
    _exit(status);
}

static const struct flag start_flags[] = {
    {"store", "FILE", "what the canary must fail to open"},
    {"run-directory", "DIR", "what the canary must fail to write"},
    {"directory", "DIR", "where the command starts"},
    {"stderr", "FD", "the command's standard error"},
    {NULL, NULL, NULL},
};

const struct command seatbelt_start_command = {
    .name = "seatbelt-start",
    .operands = "COMMAND [ARG...]",
    .flags = start_flags,
    .wraps_command = true,
    .run = run_start_command,
};
