#include "launcher/network/proxy/confine.h"

#include "common/linux/landlock.h"
#include "common/linux/privileges.h"
#include "common/linux/syscall_list.h"
#include "common/memory.h"
#include "common/path.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define NOBODY 65534
#define EQUALS(index, value)                                                                       \
    {                                                                                              \
        index, SCMP_CMP_EQ, value, 0                                                               \
    }
#define MASKED(index, mask, value)                                                                 \
    {                                                                                              \
        index, SCMP_CMP_MASKED_EQ, mask, value                                                     \
    }
#define ALWAYS(name)                                                                               \
    {                                                                                              \
        .number = SCMP_SYS(name)                                                                   \
    }

/*
 * The resolver's settings and modules. These are whole directories because a Landlock rule stays
 * with a file's inode, and resolv.conf is replaced whenever the machine changes network.
 */
static const char *const readable[] = {"/etc",       "/lib",       "/lib64",    "/usr/lib",
                                       "/usr/lib64", "/nix/store", "/gnu/store"};

static const struct allowed_syscall calls[] = {
    /* No Unix sockets: the user's bus or an agent's socket would be a way out. */
    {SCMP_SYS(socket), 1, {EQUALS(0, AF_INET)}},
    {SCMP_SYS(socket), 1, {EQUALS(0, AF_INET6)}},
    {SCMP_SYS(socket), 2, {EQUALS(0, AF_NETLINK), EQUALS(2, NETLINK_ROUTE)}},
    ALWAYS(accept),
    ALWAYS(accept4),
    ALWAYS(bind),
    ALWAYS(connect),
    ALWAYS(getpeername),
    ALWAYS(getsockname),
    ALWAYS(getsockopt),
    ALWAYS(setsockopt),
    ALWAYS(shutdown),
    ALWAYS(sendto),
    ALWAYS(sendmsg),
    ALWAYS(sendmmsg),
    ALWAYS(recvfrom),
    ALWAYS(recvmsg),
    ALWAYS(splice),
    {SCMP_SYS(ioctl), 1, {EQUALS(1, FIONBIO)}},
    {SCMP_SYS(ioctl), 1, {EQUALS(1, FIONREAD)}},
    {SCMP_SYS(fcntl), 1, {EQUALS(1, F_GETFD)}},
    {SCMP_SYS(fcntl), 1, {EQUALS(1, F_SETFD)}},
    {SCMP_SYS(fcntl), 1, {EQUALS(1, F_GETFL)}},
    {SCMP_SYS(fcntl), 1, {EQUALS(1, F_SETFL)}},

    /* The event loop, but not io_uring, which would get round this list. */
    ALWAYS(pipe2),
    ALWAYS(eventfd2),
    ALWAYS(epoll_create1),
    ALWAYS(epoll_ctl),
    ALWAYS(epoll_wait),
    ALWAYS(epoll_pwait),
    ALWAYS(poll),
    ALWAYS(ppoll),

    /* Threads, for lookups, and no processes. */
    {SCMP_SYS(clone), 1, {MASKED(0, CLONE_THREAD, CLONE_THREAD)}},
    ALWAYS(rseq),
    ALWAYS(set_robust_list),
    ALWAYS(sched_getaffinity),
    ALWAYS(uname),

    {SCMP_SYS(open), 1, {MASKED(1, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)}},
    {SCMP_SYS(openat), 1, {MASKED(2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)}},
    ALWAYS(stat),
    ALWAYS(fstat),
    ALWAYS(newfstatat),
    ALWAYS(statx),
    ALWAYS(lseek),
    ALWAYS(pread64),
};

static bool allow_reading(const struct landlock *ruleset, const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    return fd < 0 || landlock_allow(ruleset, fd, LANDLOCK_READ_FILE, err);
}

/* These are often links, as into /run/systemd/resolve, or mounts, as in a container. */
static bool allow_resolver_file(const struct landlock *ruleset, const char *path, struct error *err)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (real == NULL)
        return true;
    AUTO_FREE char *directory = path_parent(real);
    bool has_own_directory = path_within(directory, "/run") && path_compare(directory, "/run") != 0;
    return allow_reading(ruleset, has_own_directory ? directory : real, err);
}

static bool restrict_files(struct error *err)
{
    const struct landlock_rights refused = {
        .files = LANDLOCK_ALL_FILES,
        .network = LANDLOCK_BIND_TCP,
        .scopes = LANDLOCK_SCOPE_ABSTRACT_UNIX | LANDLOCK_SCOPE_SIGNAL,
    };
    AUTO(landlock_free) struct landlock ruleset = {.fd = -1};
    if (!landlock_begin(&ruleset, refused, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(readable); i++)
        if (!allow_reading(&ruleset, readable[i], err))
            return false;
    return allow_resolver_file(&ruleset, "/etc/resolv.conf", err) &&
           allow_resolver_file(&ruleset, "/etc/hosts", err) && landlock_enforce(&ruleset, err);
}

/* Root takes the fsuid of nobody, if that is mapped, so that it cannot read /etc/shadow. */
static bool drop_privileges(struct error *err)
{
    if (geteuid() == 0) {
        (void)setfsgid(NOBODY);
        (void)setfsuid(NOBODY);
    }
    return privileges_drop(err) &&
           (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 || FAIL_ERRNO(err, "cannot drop privileges"));
}

bool proxy_confine(struct error *err)
{
    /* Started through /proc/self/exe, it would show in top as "exe". */
    (void)prctl(PR_SET_NAME, "wicket-proxy", 0, 0, 0);
    return restrict_files(err) && drop_privileges(err) &&
           allow_only_syscalls(calls, COUNT_OF(calls), err);
}
