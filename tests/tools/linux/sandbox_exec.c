/*
 * Stands in for sandbox-exec on Linux. It records its arguments and variables in $ROOT, compiles
 * the profile with the evaluator, and applies with Landlock as much of it as Landlock can say:
 * the allows. STAND_IN=nested, broken or lax makes it fail in the ways that the real one can.
 */
#include "common/file.h"
#include "common/linux/landlock.h"
#include "common/path.h"
#include "tests/support/sbpl_evaluator.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_BAD_USAGE = 64, STATUS_BAD_PROFILE = 65, STATUS_CANNOT_APPLY = 71 };

static _Noreturn void die(int status, const char *text)
{
    (void)fprintf(stderr, "sandbox-exec: %s\n", text);
    _exit(status);
}

static void record(const char *name, char *const *words)
{
    const char *root = getenv("WICKET_ENV_ROOT");
    AUTO(buffer_free) struct buffer bytes = {0};

    if (root == NULL)
        return;
    for (; *words != NULL; words++)
        buffer_add(&bytes, *words, strlen(*words) + 1);
    AUTO_CLOSE int directory = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!replace_file_at(directory, name, bytes.data, bytes.length, 0644))
        die(STATUS_BAD_USAGE, "cannot record");
}

/* Landlock's rules cover whole trees, so the profile is asked about something in the tree. */
static uint64_t rights_on(const struct policy *policy, const char *path, bool is_directory)
{
    AUTO_FREE char *inner = is_directory ? path_join(path, "any") : xstrdup(path);
    const struct attempt read = {.operation = "file-read-data", .path = inner};
    const struct attempt write = {.operation = "file-write-data", .path = inner};

    if (policy_allows(policy, SPECIFIC_FIRST, &write))
        return LANDLOCK_WRITE;
    return policy_allows(policy, SPECIFIC_FIRST, &read) ? LANDLOCK_READ : 0;
}

static bool allow(const struct landlock *ruleset, const struct policy *policy, const char *path,
                  struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct stat status;

    if (path[0] != '/' || fd < 0 || fstat(fd, &status) != 0)
        return true;
    /* The sanitizers cannot start without /proc. */
    const uint64_t rights = strcmp(path, "/proc") == 0
                                ? LANDLOCK_READ
                                : rights_on(policy, path, S_ISDIR(status.st_mode));
    return rights == 0 || landlock_allow(ruleset, fd, rights, err);
}

static bool apply(const struct policy *policy, const struct strings *parameters, struct error *err)
{
    static const char *const fixed[] = {"/dev/null", "/dev/tty", "/dev/urandom", "/proc"};
    AUTO(landlock_free) struct landlock ruleset = {.fd = -1};
    bool is_fine = landlock_begin(&ruleset, (struct landlock_rights){.files = LANDLOCK_WRITE}, err);

    for (size_t i = 0; is_fine && i < COUNT_OF(fixed); i++)
        is_fine = allow(&ruleset, policy, fixed[i], err);
    for (size_t i = 0; is_fine && i < parameters->count; i++)
        is_fine = allow(&ruleset, policy, strchr(parameters->items[i], '=') + 1, err);
    return is_fine && landlock_enforce(&ruleset, err);
}

static bool is_mode(const char *mode)
{
    const char *given = getenv("WICKET_ENV_STAND_IN");

    return given != NULL && strcmp(given, mode) == 0;
}

int main(int argc, char **argv)
{
    struct strings parameters = {0};
    const char *text = NULL;
    struct error err = {0};
    int at = 1;

    record("recorded-arguments", argv);
    record("recorded-variables", environ);
    for (; at + 1 < argc && argv[at][0] == '-'; at += 2) {
        if (strcmp(argv[at], "-p") == 0)
            text = argv[at + 1];
        else if (strcmp(argv[at], "-D") == 0 && strchr(argv[at + 1], '=') != NULL)
            strings_add(&parameters, argv[at + 1]);
        else
            die(STATUS_BAD_USAGE, "unknown option");
    }
    if (text == NULL || at >= argc)
        die(STATUS_BAD_USAGE, "no profile, or no command");
    const struct policy *policy = policy_compile(
        is_mode("broken") ? "(version 1) (begin (allow novelty))" : text, &parameters, &err);
    if (policy == NULL)
        die(STATUS_BAD_PROFILE, err.cause);
    if (is_mode("nested"))
        die(STATUS_CANNOT_APPLY, "sandbox_apply: Operation not permitted");
    if (!is_mode("lax") && !apply(policy, &parameters, &err))
        die(STATUS_CANNOT_APPLY, err.cause);
    (void)execv(argv[at], argv + at);
    die(STATUS_CANNOT_APPLY, "execvp() failed");
}
