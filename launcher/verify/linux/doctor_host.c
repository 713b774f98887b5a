#include "launcher/verify/doctor.h"

#include "common/channel.h"
#include "common/linux/landlock.h"
#include "common/linux/privileges.h"
#include "common/memory.h"
#include "common/platform.h"
#include "launcher/sandbox/landlock/backend.h"
#include "launcher/sandbox/namespaces/isolation.h"
#include "launcher/sandbox/namespaces/mount_calls.h"
#include "launcher/sandbox/namespaces/namespaces.h"
#include "launcher/sandbox/seccomp/filter.h"
#include "launcher/verify/apparmor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Making a namespace is not enough: under AppArmor, and in containers, only later steps fail. */
static bool use_namespaces(const struct launch *launch, struct error *err)
{
    if (!isolation_enter(launch, err))
        return false;
    AUTO_CLOSE int proc = mount_create("proc", NULL, MOUNTED_PLAIN | MOUNTED_READ_ONLY);
    return proc >= 0 || FAIL_ERRNO(err, "cannot mount a new /proc");
}

static bool use_seccomp(const struct launch *launch, struct error *err)
{
    (void)launch;
    return privileges_drop(err) && filter_load(&standard_filter, err);
}

static bool use_listener(const struct launch *launch, struct error *err)
{
    AUTO_CLOSE int listener =
        use_seccomp(launch, err) ? filter_load_mediated(&mediated_filter, err) : -1;

    return listener >= 0;
}

/* The mediator reads the memory of the run's processes, with no privilege. */
static bool read_a_child(const struct launch *launch, struct error *err)
{
    (void)launch;
    if (!privileges_drop(err))
        return false;
    const pid_t child = fork();
    if (child == 0)
        _exit(pause());
    if (child < 0)
        return FAIL_ERRNO(err, "cannot start a process");
    AUTO_FREE char *path = xasprintf("/proc/%d/mem", (int)child);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        error_set_errno(err, "a process cannot read its child's memory");
        error_advise(err, "set kernel.yama.ptrace_scope to 0 or 1");
    }
    (void)kill(child, SIGKILL);
    (void)waitpid(child, NULL, 0);
    return memory >= 0;
}

static bool try_in_child(bool (*step)(const struct launch *, struct error *), bool isolated,
                         struct error *err)
{
    const struct plan plan = {0};
    const struct launch launch = {.plan = &plan, .user = geteuid(), .group = getegid()};
    int ends[2];

    if (!socket_pair(ends))
        return FAIL_ERRNO(err, "cannot make a socket pair");
    AUTO_CLOSE int near_end = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    const pid_t pid = isolated ? isolation_fork(&launch, err) : fork();
    if (pid == 0)
        _exit(!step(&launch, err) && channel_send(far_end, err, sizeof *err, -1));
    if (pid < 0)
        return isolated ? false : FAIL_ERRNO(err, "cannot start a process");
    close_indirect(&far_end);
    const bool has_error = channel_receive(near_end, err, sizeof *err, NULL);
    int status = 0;
    if (waitpid(pid, &status, 0) != pid || (status != 0 && !has_error))
        return FAIL(err, "the attempt was killed");
    return !has_error;
}

static char *fix_for_namespaces(void)
{
    switch (isolation_obstacle()) {
    case OBSTACLE_APPARMOR:
        return apparmor_install_command();
    case OBSTACLE_SWITCHED_OFF:
        return xstrdup("sudo sysctl -w kernel.unprivileged_userns_clone=1");
    case OBSTACLE_NONE_ALLOWED:
        return xstrdup("sudo sysctl -w user.max_user_namespaces=10000");
    default:
        return xstrdup("use `wicket run --backend landlock`; or start the container with "
                       "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                       "--security-opt systempaths=unconfined");
    }
}

static void check_namespaces(struct checkup *checkup)
{
    struct error err = {0};

    if (try_in_child(use_namespaces, true, &err)) {
        checkup_add(checkup, "user namespaces", HEALTH_OK, "can be made, mapped and mounted in",
                    NULL);
        return;
    }
    AUTO_FREE char *fix = fix_for_namespaces();
    checkup_add(checkup, "user namespaces",
                checkup->backend == &namespaces_backend ? HEALTH_MISSING : HEALTH_NOTE, err.cause,
                fix);
}

static void check_mediator(struct checkup *checkup)
{
    struct error err = {0};

    if (try_in_child(use_listener, false, &err) && try_in_child(read_a_child, false, &err))
        checkup_add(checkup, "mediator", HEALTH_OK, "can be handed a run's calls, and read them",
                    NULL);
    else
        checkup_add(checkup, "mediator", HEALTH_MISSING, err.cause, err.advice);
}

void checkup_system(struct checkup *checkup)
{
    AUTO_FREE char *abi = xasprintf("ABI %d", landlock_abi());
    struct error err = {0};

    if (checkup->backend != &namespaces_backend && checkup->backend != &landlock_backend) {
        checkup_add(checkup, "backend", HEALTH_MISSING, "it runs only on macOS", NULL);
        return;
    }
    check_namespaces(checkup);
    if (landlock_abi() > 0)
        checkup_add(checkup, "Landlock", HEALTH_OK, abi, NULL);
    else
        checkup_add(checkup, "Landlock", HEALTH_MISSING, "not in this kernel, or not turned on",
                    "boot Linux 5.13 or later with `landlock` added to the lsm= option; "
                    "/sys/kernel/security/lsm has the present list");
    if (try_in_child(use_seccomp, false, &err))
        checkup_add(checkup, "seccomp", HEALTH_OK, "the filter loads", NULL);
    else
        checkup_add(checkup, "seccomp", HEALTH_MISSING, err.cause,
                    "use a kernel with CONFIG_SECCOMP_FILTER");
    if (checkup->backend == &landlock_backend)
        check_mediator(checkup);
}
