/*
 * A run's limits are set on the cgroup wicket-run.ID, and its processes live one level further
 * down: a nested sandbox can mount the group that it is in, and must not find the limits there.
 */
#include "launcher/sandbox/limits/limits.h"

#include "common/linux/procfs.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/sandbox/limits/linux/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define GROUP_PREFIX "wicket-run."
#define MEMBERS "members"
#define MEBIBYTE (INT64_C(1) << 20)

enum { CPU_PERIOD = 100000, EMPTYING_TIMEOUT = 3000 };

struct limiter {
    struct limits limits;
    const char *run;
    bool uses_rlimit;
    char *name; /* of the group, once it is made */
    int parent, group, members;
};

/*
 * From Linux 5.14, RLIMIT_NPROC counts each user namespace apart. It never applies to the
 * host's root, whose uid in this namespace is that of the owner of /proc.
 */
static bool rlimit_bounds_run(bool user_namespace)
{
    struct stat proc;
    struct utsname system;

    return user_namespace && stat("/proc", &proc) == 0 && proc.st_uid != getuid() &&
           uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0;
}

/* The kernel may round a value down, but what is read back must be no higher. */
static bool set_bound(int group, const char *file, int64_t value, struct error *err)
{
    AUTO_FREE char *text = xasprintf("%" PRId64, value);
    AUTO(buffer_free) struct buffer stored = {0};
    char *end = NULL;

    if (!procfs_write(group, file, text) || !procfs_read(group, file, &stored))
        return FAIL_ERRNO(err, "cannot set %s", file);
    if (strtoll(buffer_text(&stored), &end, 10) > value || end == buffer_text(&stored))
        return FAIL(err, "%s did not keep the value %s", file, text);
    return true;
}

static bool bound_memory(int group, int64_t bytes, struct error *err)
{
    /* The second file is missing where the kernel has no swap. */
    return set_bound(group, "memory.max", bytes, err) &&
           (faccessat(group, "memory.swap.max", F_OK, 0) != 0 ||
            set_bound(group, "memory.swap.max", 0, err)) &&
           set_bound(group, "memory.oom.group", 1, err);
}

static bool make_group(struct limiter *limiter, struct error *err)
{
    const struct limits *limits = &limiter->limits;
    AUTO_FREE char *name = xasprintf(GROUP_PREFIX "%s", limiter->run);

    if (mkdirat(limiter->parent, name, 0755) != 0)
        return FAIL_ERRNO(err, "cannot make the cgroup %s", name);
    limiter->name = take_pointer((void *)&name);
    const int group = limiter->group =
        open_nofollow(limiter->parent, limiter->name, O_RDONLY | O_DIRECTORY);
    if (group < 0 || mkdirat(group, MEMBERS, 0755) != 0)
        return FAIL_ERRNO(err, "cannot make a cgroup in %s", limiter->name);
    if ((limits->memory.value > 0 && !bound_memory(group, limits->memory.value, err)) ||
        (limits->cpu.value > 0 &&
         !set_bound(group, "cpu.max", limits->cpu.value * (CPU_PERIOD / 100), err)) ||
        (limits->processes.value > 0 &&
         !set_bound(group, "pids.max", limits->processes.value, err)))
        return false;
    limiter->members = open_nofollow(group, MEMBERS, O_RDONLY | O_DIRECTORY);
    return limiter->members >= 0 || FAIL_ERRNO(err, "cannot open the run's cgroup");
}

static bool is_asked(const struct limits *limits)
{
    return limits->memory.asked || limits->cpu.asked || limits->processes.asked;
}

/* For a built-in limit, no process is moved and no program started: either takes milliseconds. */
static bool use_cgroup(struct limiter *limiter, struct error *err)
{
    const struct limits *limits = &limiter->limits;
    AUTO(strings_free) struct strings controllers = {0};

    if (limits->memory.value > 0)
        strings_add(&controllers, "memory");
    if (limits->cpu.value > 0)
        strings_add(&controllers, "cpu");
    if (limits->processes.value > 0)
        strings_add(&controllers, "pids");
    if (controllers.count == 0)
        return true;
    limiter->parent = cgroup_obtain(&controllers, is_asked(limits), err);
    return limiter->parent >= 0 && make_group(limiter, err);
}

/* The name of a limit that was asked for and that nothing enforces, or NULL. */
static const char *apply_limits(struct limiter *limiter, bool user_namespace, struct error *err)
{
    struct limits *limits = &limiter->limits;
    const bool has_rlimit = limits->processes.value > 0 && rlimit_bounds_run(user_namespace);

    /* For a limit that was asked for, prefer a cgroup: pids.events shows when it was hit. */
    if ((is_asked(limits) || !has_rlimit) && use_cgroup(limiter, err))
        return NULL;
    limiter->uses_rlimit = has_rlimit;
    if (limits->memory.asked)
        return "memory";
    if (limits->cpu.asked)
        return "cpu";
    return limits->processes.asked && !has_rlimit ? "processes" : NULL;
}

static struct limiter *limiter_new(const struct limits *limits, const char *run)
{
    struct limiter *limiter = xcalloc(1, sizeof *limiter);

    *limiter =
        (struct limiter){.limits = *limits, .run = run, .parent = -1, .group = -1, .members = -1};
    return limiter;
}

struct limiter *limiter_create(const struct limits *limits, const char *run, bool user_namespace,
                               struct error *err)
{
    struct limiter *limiter = limiter_new(limits, run);
    struct error problem = {0};
    const char *unmet = apply_limits(limiter, user_namespace, &problem);

    if (unmet == NULL)
        return limiter;
    limiter_free(&limiter);
    error_set(err, "cannot enforce the %s limit: %s", unmet, problem.cause);
    error_advise(err, "%s%slift it with --limit %s=none", problem.advice,
                 problem.advice[0] != '\0' ? "; or " : "", unmet);
    return NULL;
}

char *limiter_path(const struct limiter *limiter)
{
    return limiter->group >= 0 ? descriptor_target(limiter->group) : NULL;
}

struct limiter *limiter_open(const struct limits *limits, const char *path)
{
    struct limiter *limiter = limiter_new(limits, NULL);
    AUTO_FREE char *parent = path_parent(path);

    limiter->parent = open_directory_nofollow(AT_FDCWD, parent);
    limiter->group = open_nofollow(limiter->parent, path_name(path), O_RDONLY | O_DIRECTORY);
    limiter->members = open_nofollow(limiter->group, MEMBERS, O_RDONLY | O_DIRECTORY);
    limiter->name = limiter->group >= 0 ? xstrdup(path_name(path)) : NULL;
    return limiter;
}

int limiter_descriptor(const struct limiter *limiter)
{
    return limiter->members;
}

static bool set_rlimit(int64_t processes, struct error *err)
{
    /* The monitor is counted too. */
    const rlim_t most = (rlim_t)processes + 1;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NPROC, &limit) != 0)
        return FAIL_ERRNO(err, "cannot read the limit on processes");
    limit.rlim_cur = limit.rlim_cur < most ? limit.rlim_cur : most;
    limit.rlim_max = limit.rlim_max < most ? limit.rlim_max : most;
    return setrlimit(RLIMIT_NPROC, &limit) == 0 || FAIL_ERRNO(err, "cannot limit processes");
}

static _Noreturn void exit_child(const struct error *err)
{
    (void)error_report(err);
    _exit(STATUS_RUN_FAILED);
}

/* CLONE_INTO_CGROUP is quick; a write to cgroup.procs waits for an RCU grace period. */
static pid_t fork_into(int group, struct error *err)
{
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (unsigned)group};
    pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);

    /* A container's seccomp filter gives ENOSYS for clone3. */
    if (child >= 0 || errno != ENOSYS)
        return child;
    child = fork();
    if (child == 0 && !procfs_write(group, "cgroup.procs", "0")) {
        error_set_errno(err, "cannot join the run's cgroup");
        exit_child(err);
    }
    return child;
}

pid_t limiter_fork(const struct limiter *limiter, struct error *err)
{
    const pid_t child = limiter->members >= 0 ? fork_into(limiter->members, err) : fork();

    if (child < 0)
        error_set_errno(err, "cannot start the command under its limits");
    if (child == 0 && limiter->uses_rlimit && !set_rlimit(limiter->limits.processes.value, err))
        exit_child(err);
    return child;
}

const char *limiter_report(const struct limiter *limiter)
{
    const struct limits *limits = &limiter->limits;
    const int group = limiter->group;
    const char *worst = NULL;

    if (limiter->members < 0)
        return NULL;
    if (limits->cpu.value > 0 && procfs_number(group, "cpu.stat", "nr_throttled ", 10) > 0) {
        warning("the run was slowed by its cpu limit of %" PRId64 "%%", limits->cpu.value);
        worst = "cpu";
    }
    if (limits->processes.value > 0 && procfs_number(group, "pids.events", "max ", 10) > 0) {
        warning("the run hit its limit of %" PRId64 " processes; raise it with --limit processes=N",
                limits->processes.value);
        worst = "processes";
    }
    if (limits->memory.value > 0 && procfs_number(group, "memory.events", "oom ", 10) > 0) {
        warning("the run hit its memory limit of %" PRId64 "M; raise it with --limit memory=SIZE",
                limits->memory.value / MEBIBYTE);
        worst = "memory";
    }
    return worst;
}

/* Processes are left only if the monitor was killed. */
static void empty_group(int group)
{
    struct pollfd events = {openat(group, "cgroup.events", O_RDONLY | O_CLOEXEC), POLLPRI, 0};
    char text[sizeof "populated 0"] = "";

    if (events.fd >= 0 && procfs_write(group, "cgroup.kill", "1")) {
        while (pread(events.fd, text, sizeof text - 1, 0) > 0 && strcmp(text, "populated 1") == 0 &&
               poll(&events, 1, EMPTYING_TIMEOUT) > 0)
            continue;
    }
    close_indirect(&events.fd);
}

static void remove_group(const struct limiter *limiter)
{
    if (unlinkat(limiter->group, MEMBERS, AT_REMOVEDIR) != 0 && errno == EBUSY)
        empty_group(limiter->group);
    (void)cgroup_remove(limiter->parent, limiter->name);
}

void limiter_free(struct limiter **address)
{
    AUTO_FREE struct limiter *limiter = take_pointer((void *)address);

    if (limiter == NULL)
        return;
    if (limiter->name != NULL)
        remove_group(limiter);
    close_indirect(&limiter->members);
    close_indirect(&limiter->group);
    close_indirect(&limiter->parent);
    free(limiter->name);
}

static struct limit_support try_limits(const char *name, struct limits limits, bool user_namespace)
{
    AUTO_FREE char *run = xasprintf("doctor-%ld", (long)getpid());
    AUTO(limiter_free) struct limiter *limiter = limiter_new(&limits, run);
    struct limit_support support = {.name = name};

    (void)apply_limits(limiter, user_namespace, &support.problem);
    if (limiter->members >= 0 || limiter->uses_rlimit)
        return (struct limit_support){.name = name,
                                      .means = limiter->uses_rlimit ? "RLIMIT_NPROC" : "cgroup v2"};
    return support;
}

void limits_survey(bool user_namespace, struct limit_support support[LIMIT_SUPPORT_COUNT])
{
    /* First, because the others may move this process to where more is possible. */
    support[0] = try_limits("built-in bound on processes", (struct limits){.processes = {1, false}},
                            user_namespace);
    support[1] = try_limits("processes", (struct limits){.processes = {1, true}}, user_namespace);
    support[2] = try_limits("memory", (struct limits){.memory = {MEBIBYTE, true}}, user_namespace);
    support[3] = try_limits("cpu", (struct limits){.cpu = {100, true}}, user_namespace);
    if (support[0].means == NULL && support[1].means != NULL)
        error_advise(&support[0].problem, "ask for it with --limit processes=4096");
}
