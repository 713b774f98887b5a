/* Asks systemd for a scope. Its own client, busctl, spares every start a D-Bus library. */
#include "launcher/sandbox/limits/linux/cgroup.h"

#include "common/clock.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/run_program.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define MOVE_TIMEOUT (20 * SECOND)

enum { LOOK_INTERVAL = 2 };

bool cgroup_systemd_runs(void)
{
    return access("/run/systemd/system", F_OK) == 0;
}

/* Not by PATH, which may lead into a workspace. */
static const char *find_busctl(void)
{
    static const char *const places[] = {"/usr/bin/busctl", "/bin/busctl",
                                         "/run/current-system/sw/bin/busctl"};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (access(places[i], X_OK) == 0)
            return places[i];
    }
    return NULL;
}

static bool request_scope(const char *unit, struct error *err)
{
    AUTO_FREE char *pid = xasprintf("%d", (int)getpid());
    /* clang-format off */
    const char *const words[] = {
        find_busctl(), geteuid() == 0 ? "--system" : "--user", "--quiet", "--timeout=20", "call",
        "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
        "StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3",
        "PIDs", "au", "1", pid,
        "Delegate", "b", "true",
        "CollectMode", "s", "inactive-or-failed",
        "0", NULL,
    };
    /* clang-format on */

    if (words[0] == NULL)
        return FAIL(err, "systemd's busctl is not installed");
    if (run_program(words[0], words, environ, err))
        return true;
    error_prefix(err, "systemd gave no scope");
    return false;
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
