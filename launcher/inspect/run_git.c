#include "launcher/inspect/run_git.h"

#include "common/channel.h"
#include "common/file.h"
#include "common/path.h"
#include "launcher/sandbox/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_LIMIT ((size_t)1 << 20)
#define SECONDS_LIMIT 5

/* No config but the repository's own, which is protected; no index; and no fetch. */
static const char *const variables[] = {
    "GIT_CONFIG_NOSYSTEM=1",   "GIT_INDEX_FILE=/nonexistent", "GIT_ALLOW_PROTOCOL=none",
    "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1",
};

static char *find_unwritable_git(const struct plan *plan)
{
    for (const char *rest = getenv("PATH"); rest && *rest;) {
        const size_t length = strcspn(rest, ":");
        AUTO_FREE char *path = xasprintf("%.*s/git", (int)length, rest);
        AUTO_FREE char *real = realpath(path, NULL);
        /* A link to another name is a version manager's shim, or could be any program. */
        if (real && strcmp(path_name(real), "git") == 0 && access(real, X_OK) == 0 &&
            plan_decide(plan, real).access == ACCESS_READ)
            return take_pointer(&real);
        rest += length + (rest[length] == ':');
    }
    return NULL;
}

static bool set_streams(const char *input, int output)
{
    FILE *file = tmpfile();
    AUTO_CLOSE int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);

    return file && write_all(fileno(file), input, strlen(input)) &&
           lseek(fileno(file), 0, SEEK_SET) == 0 && dup2(fileno(file), STDIN_FILENO) >= 0 &&
           dup2(output, STDOUT_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0;
}

/* The alarm ends this process, and a monitor ends its sandbox when its channel closes. */
static bool see_through(struct launch *launch)
{
    struct monitor monitor;
    struct error err = {0};
    sigset_t none;

    if (sigemptyset(&none) != 0 || sigprocmask(SIG_SETMASK, &none, NULL) != 0 ||
        signal(SIGALRM, SIG_DFL) == SIG_ERR)
        return false;
    (void)alarm(SECONDS_LIMIT);
    if (!monitor_spawn(launch, &none, &monitor, &err) ||
        !monitor_expect(&monitor, EVENT_ENTERED, &err))
        return false;
    monitor_send_build(&monitor, &launch->environment);
    if (!monitor_expect(&monitor, EVENT_BUILT, &err))
        return false;
    monitor_send(&monitor, COMMAND_START, 0);
    struct monitor_event event = {.kind = EVENT_BUILT};
    while (event.kind != EVENT_ENDED &&
           channel_receive(monitor.channel, &event, sizeof event, NULL))
        continue;
    monitor_reap(&monitor);
    return event.kind == EVENT_ENDED && event.number == 0;
}

static _Noreturn void become_errand(struct launch launch, const char *directory,
                                    const struct strings *arguments, const char *input, int output)
{
    char *git = find_unwritable_git(launch.plan);

    if (!git || !set_streams(input, output))
        _exit(STATUS_FAILED);
    launch.directory = xstrdup(directory);
    launch.attempts = NULL;
    launch.command = launch.environment = (struct strings){0};
    strings_adopt(&launch.command, git);
    strings_add_all(&launch.command, arguments);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        strings_add(&launch.environment, variables[i]);
    _exit(see_through(&launch) ? STATUS_OK : STATUS_FAILED);
}

bool git_errand(const struct launch *launch, const char *directory, const struct strings *arguments,
                const char *input, struct buffer *output)
{
    int ends[2];
    int status = 0;

    if (pipe(ends) != 0)
        return false;
    const pid_t pid = fork();
    if (pid == 0) {
        close_indirect(&ends[0]);
        become_errand(*launch, directory, arguments, input, ends[1]);
    }
    close_indirect(&ends[1]);
    const bool complete = pid > 0 && read_all(ends[0], OUTPUT_LIMIT, output);
    close_indirect(&ends[0]);
    while (pid > 0 && waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return false;
    return complete && status == 0;
}
