/* Asks systemd for a scope. Its own client, busctl, spares every start a D-Bus library. */
#include "launcher/linux/cgroup.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOVE_TIMEOUT (20 * SECOND)

enum { LOOK_INTERVAL = 2, COMPLAINT_LIMIT = 65536 };

bool cgroup_systemd_runs(void)
{
    return access("/run/systemd/system", F_OK) == 0;
}

/* Not by PATH, which may lead into a workspace. */
static _Noreturn void execute_busctl(const char *unit, const char *pid, int output)
{
    static const char *const places[] = {"/usr/bin/busctl", "/bin/busctl",
                                         "/run/current-system/sw/bin/busctl"};

    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        _exit(STATUS_FAILED);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        (void)execl(places[i], "busctl", geteuid() == 0 ? "--system" : "--user", "--quiet",
                    "--timeout=20", "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                    "org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))",
                    unit, "fail", "3", "PIDs", "au", "1", pid, "Delegate", "b", "true",
                    "CollectMode", "s", "inactive-or-failed", "0", (char *)NULL);
    _exit(STATUS_NOT_FOUND);
}

static bool request_scope(const char *unit, struct error *err)
{
    AUTO_FREE char *pid = xasprintf("%d", (int)getpid());
    AUTO(buffer_free) struct buffer complaint = {0};
    int ends[2];
    int status = 0;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(err, "cannot make a pipe");
    const pid_t child = fork();
    if (child == 0)
        execute_busctl(unit, pid, ends[1]);
    close_indirect(&ends[1]);
    const bool heard = child > 0 && read_all(ends[0], COMPLAINT_LIMIT, &complaint);
    close_indirect(&ends[0]);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return FAIL_ERRNO(err, "cannot run busctl");
    if (status == 0)
        return true;
    const char *text = heard && complaint.length > 0 ? complaint.data : "busctl did not run";
    return FAIL(err, "systemd gave no scope: %.*s", (int)strcspn(text, "\n"), text);
}

/* systemd answers before it acts, and the kernel has no event for being moved. */
static bool await_move(const char *unit, struct error *err)
{
    for (const int64_t deadline = clock_steady() + MOVE_TIMEOUT; clock_steady() < deadline;) {
        AUTO_FREE char *own = cgroup_own(err);
        if (own == NULL)
            return false;
        if (strcmp(path_name(own), unit) == 0)
            return true;
        (void)poll(NULL, 0, LOOK_INTERVAL);
    }
    return FAIL(err, "systemd did not move wicket into %s", unit);
}

bool cgroup_systemd_enter_scope(struct error *err)
{
    AUTO_FREE char *unit = xasprintf("wicket-%d-%" PRId64 ".scope", (int)getpid(), clock_now());

    if (request_scope(unit, err) && await_move(unit, err))
        return true;
    if (geteuid() == 0)
        return ADVISE(err, "start D-Bus, or start wicket in a unit that has Delegate=yes");
    return ADVISE(err, "log in so that `busctl --user` works (not through su or sudo; it needs the "
                       "package dbus-user-session), or use a unit that has Delegate=yes");
}
