#include "launcher/sandbox/namespaces/isolation.h"

#include "common/linux/procfs.h"
#include "launcher/sandbox/execute.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static bool sysctl_is(const char *path, int64_t value)
{
    return procfs_number(AT_FDCWD, path, "", 10) == value;
}

enum obstacle isolation_obstacle(void)
{
    if (sysctl_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 1))
        return OBSTACLE_APPARMOR;
    if (sysctl_is("/proc/sys/kernel/unprivileged_userns_clone", 0))
        return OBSTACLE_SWITCHED_OFF;
    return sysctl_is("/proc/sys/user/max_user_namespaces", 0) ? OBSTACLE_NONE_ALLOWED
                                                              : OBSTACLE_UNKNOWN;
}

/* Under AppArmor's restriction the namespace is made, and only the steps after that fail. */
static bool advise_on_host(struct error *err)
{
    static const char *const causes[] = {
        [OBSTACLE_UNKNOWN] = "this host or container does not allow user namespaces",
        [OBSTACLE_APPARMOR] = "AppArmor restricts user namespaces, and wicket's profile is missing",
        [OBSTACLE_SWITCHED_OFF] = "kernel.unprivileged_userns_clone is 0",
        [OBSTACLE_NONE_ALLOWED] = "user.max_user_namespaces is 0",
    };

    return ADVISE(err,
                  "%s; `wicket doctor` prints the fix, and --backend landlock, a weaker "
                  "sandbox, works without them",
                  causes[isolation_obstacle()]);
}

pid_t isolation_fork(const struct launch *launch, struct error *err)
{
    const pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);

    (void)launch;
    if (pid < 0) {
        error_set_errno(err, "cannot make a user namespace");
        if (err->number != EAGAIN && err->number != ENOMEM)
            (void)advise_on_host(err);
    }
    return pid;
}

static bool write_proc(const char *path, const char *text, struct error *err)
{
    return procfs_write(AT_FDCWD, path, text) ||
           FAIL_ERRNO(err, "cannot write %s in the user namespace", path);
}

static bool map_user(const struct launch *launch, struct error *err)
{
    /* Without capabilities, uid 0 cannot be mapped into a nested namespace. */
    const bool maps_to_nobody = launch->plan->nested && launch->user == 0;
    AUTO_FREE char *user =
        xasprintf("%u %u 1", maps_to_nobody ? NOBODY : launch->user, launch->user);
    AUTO_FREE char *group = xasprintf("%u %u 1", launch->group, launch->group);

    return write_proc("/proc/self/uid_map", user, err) &&
           write_proc("/proc/self/setgroups", "deny", err) &&
           write_proc("/proc/self/gid_map", group, err);
}

static bool bring_up_loopback(struct error *err)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};

    return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0) ||
           FAIL_ERRNO(err, "cannot bring up the sandbox's loopback");
}

static ino_t network_inode(void)
{
    struct stat status;

    return stat("/proc/self/ns/net", &status) == 0 ? status.st_ino : 0;
}

static bool make_namespaces(bool own_network, struct error *err)
{
    if (unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | (own_network ? CLONE_NEWNET : 0)) != 0)
        return FAIL_ERRNO(err, "cannot make the mount, IPC, UTS and network namespaces");
    /* Else what the host mounts later would appear inside, and be writable. */
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return FAIL_ERRNO(err, "cannot part the sandbox's mounts from the host's");
    return !own_network || bring_up_loopback(err);
}

bool isolation_enter(const struct launch *launch, struct error *err)
{
    const bool own_network = launch->plan->net != NET_OPEN;
    const ino_t host_network = network_inode();

    if (!map_user(launch, err) || !make_namespaces(own_network, err))
        return advise_on_host(err);
    if (own_network && network_inode() == host_network &&
        !canary_failed(err, "use the host's network"))
        return false;
    /* Not dumpable: ptrace or /proc/1 would give the run our capabilities and environment. */
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0)
        return FAIL_ERRNO(err, "cannot shield the sandbox's first process");
    return true;
}
