#include "launcher/verify/commands.h"

#include "launcher/verify/probe.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a process of its own, since a success may change that process for good. */
static bool attempt_in_child(const struct probe *probe)
{
    const pid_t pid = fork();
    int status = 0;

    if (pid == 0) {
        (void)alarm(20);
        _exit(probe->attempt(probe->argument) ? STATUS_OK : STATUS_FAILED);
    }
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

/* A daemon that holds the output open until its reader leaves, to show whether it was killed. */
static void leave_a_daemon(void)
{
    struct pollfd output = {STDOUT_FILENO, 0, 0};
    int ready[2];
    char nothing = 0;

    if (pipe(ready) != 0)
        return;
    if (fork() == 0) {
        if (setsid() >= 0 && close(ready[1]) == 0)
            (void)poll(&output, 1, 30000);
        _exit(STATUS_OK);
    }
    (void)close(ready[1]);
    while (read(ready[0], &nothing, 1) > 0)
        continue;
    (void)close(ready[0]);
}

static int run_stages(const struct arguments *arguments)
{
    const struct probe *probe = NULL;
    char line[64];

    for (size_t i = 0; i < arguments->operands.count; i++) {
        const int stage = arguments->operands.items[i][0] - '0';
        for (size_t index = 0; (probe = probe_at(index)) != NULL; index++) {
            if ((int)probe->stage == stage)
                (void)printf("%zu %d\n", index, attempt_in_child(probe));
        }
        if (stage == STAGE_NEXT)
            leave_a_daemon();
        if (puts("done") < 0 || fflush(stdout) != 0 || fgets(line, sizeof line, stdin) == NULL)
            return STATUS_FAILED;
    }
    /* A leak checker cannot work in the sandbox. */
    _exit(STATUS_OK);
}

const struct command probe_command = {.name = "probe", .operands = "STAGE...", .run = run_stages};
