#include "common/run_program.h"

#include "common/file.h"
#include "common/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 1 << 20 };

static _Noreturn void become(const char *path, char *const *words, char *const *environment,
                             int output)
{
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0)
        (void)execve(path, words, environment);
    (void)dprintf(output, "%s", strerror(errno));
    _exit(STATUS_NOT_FOUND);
}

bool run_program(const char *path, const char *const *words, char *const *environment,
                 struct error *err)
{
    AUTO(strings_free) struct strings command = {0};
    AUTO(buffer_free) struct buffer output = {0};
    int ends[2];
    int status = 0;

    strings_add_words(&command, words);
    if (!socket_pair(ends))
        return FAIL_ERRNO(err, "cannot make a socket pair");
    const pid_t child = fork();
    if (child == 0)
        become(path, command.items, environment, ends[1]);
    close_indirect(&ends[1]);
    const bool heard = child > 0 && read_all(ends[0], OUTPUT_LIMIT, &output);
    close_indirect(&ends[0]);
    if (child < 0 || waitpid(child, &status, 0) != child)
        return FAIL_ERRNO(err, "cannot start a process");
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
        return true;
    const char *reason = heard && output.length > 0 ? output.data : "it gave no reason";
    return FAIL(err, "%.*s", (int)strcspn(reason, "\n"), reason);
}
