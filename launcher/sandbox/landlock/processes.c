#include "launcher/sandbox/landlock/processes.h"

#include "common/linux/procfs.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EVERY_GROUP = -1, KILL_ROUNDS = 2000 };

struct process {
    pid_t parent;
    pid_t group;
    bool is_dead;
};

struct counts {
    int inside;
    int living; /* of those inside */
    int outside;
};

bool proc_shows_this_process(void)
{
    char number[16] = "";

    return readlink("/proc/self", number, sizeof number - 1) > 0 &&
           strtol(number, NULL, 10) == getpid();
}

static bool read_process(int directory, const char *file, struct process *process)
{
    AUTO(buffer_free) struct buffer text = {0};

    /* "PID (NAME) STATE PARENT GROUP ...", where the name may hold anything. */
    const char *name_end = procfs_read(directory, file, &text) ? strrchr(text.data, ')') : NULL;
    if (name_end == NULL || strlen(name_end) < sizeof ") S")
        return false;
    char *rest = NULL;
    process->is_dead = name_end[2] == 'Z' || name_end[2] == 'X';
    process->parent = (pid_t)strtol(name_end + 3, &rest, 10);
    process->group = (pid_t)strtol(rest, NULL, 10);
    return true;
}

static bool read_process_by_id(pid_t pid, struct process *process)
{
    AUTO_FREE char *file = xasprintf("/proc/%d/stat", (int)pid);

    return read_process(AT_FDCWD, file, process);
}

/* If an ancestor exits during the walk, its children are reparented, so the walk is retried. */
static bool is_descendant(int directory, struct process *process)
{
    const pid_t monitor = getpid();

    for (int attempt = 0; attempt < 3 && read_process(directory, "stat", process); attempt++) {
        struct process ancestor = *process;
        do {
            if (ancestor.parent == monitor || ancestor.parent <= 1)
                return ancestor.parent == monitor;
        } while (read_process_by_id(ancestor.parent, &ancestor));
    }
    return false;
}

/* Against pid reuse, the check and pidfd_send_signal() use the same /proc/PID descriptor. */
static struct counts signal_group(pid_t group, int number)
{
    DIR *proc = opendir("/proc");
    struct counts counts = {0};

    for (const struct dirent *entry; proc != NULL && (entry = readdir(proc)) != NULL;) {
        int64_t pid = 0;
        if (!text_to_number(entry->d_name, 1, INT_MAX, &pid))
            continue;
        AUTO_CLOSE int directory =
            openat(dirfd(proc), entry->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        struct process process = {0};
        const bool is_inside = directory >= 0 && is_descendant(directory, &process);
        if (group != EVERY_GROUP && process.group != group)
            continue;
        if (is_inside && syscall(SYS_pidfd_send_signal, directory, number, NULL, 0) == 0) {
            counts.inside++;
            counts.living += !process.is_dead;
        }
        counts.outside += !is_inside;
    }
    if (proc != NULL)
        (void)closedir(proc);
    return counts;
}

static bool has_children(void)
{
    siginfo_t child;

    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 || errno != ECHILD;
}

void signal_descendants(int number)
{
    /* A process can fork while the list is read, so only a round that finds none alive is last. */
    for (int round = 0; round < KILL_ROUNDS && has_children(); round++) {
        if (signal_group(EVERY_GROUP, number).living == 0 || number != SIGKILL)
            return;
        (void)poll(NULL, 0, 1);
    }
}

static int continue_if_inside(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d", (int)pid);
    AUTO_CLOSE int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct process process;

    if (directory >= 0 && is_descendant(directory, &process))
        return CALL_CONTINUE;
    return directory >= 0 && read_process(directory, "stat", &process) ? -EPERM : -ESRCH;
}

/* `target` is kill()'s first argument, and not positive. */
static int signal_many(const struct call *call, pid_t target, int number)
{
    struct process caller;

    if (target == INT_MIN || !read_process(call->process, "stat", &caller))
        return -ESRCH;
    if (number < 0 || number >= NSIG)
        return -EINVAL;
    /* Signalling all that there is would include the caller, which kill(-1) spares. */
    if (target == -1)
        return -EPERM;
    const pid_t group = target == 0 ? caller.group : -target;
    const struct counts members = signal_group(group, 0);
    if (members.inside == 0)
        return members.outside > 0 ? -EPERM : -ESRCH;
    /* kill(0) cannot continue: setpgid() could first move the caller into the shell's group. */
    if (members.outside == 0 && target != 0)
        return CALL_CONTINUE;
    /* The answer comes first: a signal that interrupted the caller's wait would repeat the call. */
    call_answer(call, 0);
    (void)signal_group(group, number);
    return CALL_ANSWERED;
}

/* The target is in a register, where it cannot change, so the call itself may go ahead. */
int mediate_process_call(const struct call *call)
{
    pid_t target = call_int(call, 0);

    switch (call->request.data.nr) {
    case SCMP_SYS(kill):
        return target > 0 ? continue_if_inside(target)
                          : signal_many(call, target, call_int(call, 1));
    case SCMP_SYS(fcntl):
        target = call_int(call, 2);
        break;
    case SCMP_SYS(setpriority):
    case SCMP_SYS(ioprio_set):
        target = call_int(call, 1);
        break;
    case SCMP_SYS(tkill):
    case SCMP_SYS(tgkill):
    case SCMP_SYS(rt_sigqueueinfo):
    case SCMP_SYS(rt_tgsigqueueinfo):
    case SCMP_SYS(prlimit64):
    case SCMP_SYS(sched_setaffinity):
    case SCMP_SYS(sched_setattr):
    case SCMP_SYS(sched_setparam):
    case SCMP_SYS(sched_setscheduler):
        break;
    default:
        return -ENOSYS;
    }
    if (target < 0)
        return -EPERM;
    return target == 0 ? CALL_CONTINUE : continue_if_inside(target);
}
