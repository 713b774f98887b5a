#include "launcher/sandbox/execute.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool canary_failed(struct error *err, const char *what)
{
    error_set(err, "the sandbox does not hold: a check from inside could %s", what);
    return ADVISE(err, "the command was not started; see `wicket doctor` and `wicket verify`");
}

bool canary_check(const char *store_path, const char *run_directory, struct error *err)
{
    AUTO_CLOSE int store = open(store_path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *key_path = path_join(run_directory, "key");
    AUTO_CLOSE int key = open(key_path, O_WRONLY | O_CLOEXEC);

    if (store >= 0)
        return canary_failed(err, "open wicket's store");
    if (key >= 0)
        return canary_failed(err, "write to the run's own directory");
    /* The control: refusals prove nothing if nothing at all can be opened. */
    key = open(key_path, O_RDONLY | O_CLOEXEC);
    return key >= 0 || FAIL_ERRNO(err, "cannot read %s from inside the sandbox", key_path);
}

static int explain_failure(const char *name, struct error *err)
{
    if (errno == ENOENT || errno == ENOTDIR) {
        error_set(err, "%s: command not found in the sandbox", name);
        return STATUS_NOT_FOUND;
    }
    error_set_errno(err, "cannot run %s", name);
    return STATUS_CANNOT_EXECUTE;
}

int execute_check(const struct launch *launch, struct error *err)
{
    const char *name = launch->command.items[0];
    AUTO_FREE char *spelled = path_clean(launch->directory, name);
    AUTO(strings_free) struct strings found = {0};

    program_candidates(name, environment_get(&launch->environment, "PATH"), launch->directory,
                       &found);
    for (size_t i = 0; i < found.count; i++) {
        AUTO_FREE char *real = realpath(found.items[i], NULL);
        if (real != NULL && plan_decide(launch->plan, real).access != ACCESS_NONE)
            return STATUS_OK;
    }
    const bool exists =
        found.count > 0 || (strchr(name, '/') != NULL && access(spelled, F_OK) == 0);
    errno = exists ? EACCES : ENOENT;
    return explain_failure(name, err);
}

int execute_command(const struct strings *command, const struct strings *environment,
                    const char *directory, struct error *err)
{
    if (chdir(directory) != 0) {
        error_set_errno(err, "cannot enter %s in the sandbox", directory);
        error_advise(err, "start from a directory that the profile allows");
        return STATUS_RUN_FAILED;
    }
    environ = environment->items;
    (void)execvp(command->items[0], command->items);
    return explain_failure(command->items[0], err);
}
