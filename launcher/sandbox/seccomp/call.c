#include "launcher/sandbox/seccomp/call.h"

#include "common/channel.h"
#include "common/linux/procfs.h"
#include "common/platform.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 6.6: the caller and this thread take turns on one CPU, which is several times faster. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)
#define SYNC_WAKE_UP 1UL

struct listener {
    call_decider *decide;
    void *context;
    int channel;
};

/* False if the caller no longer waits. `process` is -1 if it cannot be opened. */
static bool call_receive(int listener, struct call *call)
{
    *call = (struct call){.listener = listener, .process = -1};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call->request) != 0)
        return false;
    AUTO_FREE char *path = xasprintf("/proc/%u", call->request.pid);
    call->process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* Against pid reuse: if the caller still waits, the directory that was opened is its own. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->request.id) != 0)
        close_indirect(&call->process);
    return true;
}

void call_answer(const struct call *call, int result)
{
    struct seccomp_notif_resp response = {.id = call->request.id};

    if (result == CALL_ANSWERED)
        return;
    if (result == CALL_CONTINUE)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        response.error = result;
    else
        response.val = result;
    /* This fails only if the caller no longer waits. */
    (void)ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void call_finish(struct call *call, int result)
{
    call_answer(call, result);
    close_indirect(&call->process);
}

int call_int(const struct call *call, int argument)
{
    return (int)(uint32_t)call->request.data.args[argument];
}

/* Stops short at memory that is not mapped. */
static ssize_t read_memory(const struct call *call, int argument, void *bytes, size_t size)
{
    AUTO_CLOSE int memory = openat(call->process, "mem", O_RDONLY | O_CLOEXEC);

    if (memory < 0)
        return -EPERM;
    const ssize_t count = pread(memory, bytes, size, (off_t)call->request.data.args[argument]);
    return count > 0 ? count : -EFAULT;
}

int call_read(const struct call *call, int argument, void *bytes, size_t size)
{
    const ssize_t count = read_memory(call, argument, bytes, size);

    if (count < 0)
        return (int)count;
    return (size_t)count == size ? 0 : -EFAULT;
}

int call_read_path(const struct call *call, int argument, char path[PATH_MAX])
{
    const ssize_t count = read_memory(call, argument, path, PATH_MAX);

    if (count < 0)
        return (int)count;
    if (memchr(path, '\0', (size_t)count) != NULL)
        return 0;
    return count == PATH_MAX ? -ENAMETOOLONG : -EFAULT;
}

pid_t call_process_id(const struct call *call)
{
    return (pid_t)procfs_number(call->process, "status", "Tgid:", 10);
}

long call_descriptor_field(const struct call *call, int fd, const char *label, int base)
{
    AUTO_FREE char *file = xasprintf("fdinfo/%d", fd);

    return procfs_number(call->process, file, label, base);
}

int call_open_descriptor(const struct call *call, int fd)
{
    AUTO_FREE char *link = fd == AT_FDCWD ? xstrdup("cwd") : xasprintf("fd/%d", fd);
    const int opened = openat(call->process, link, O_PATH | O_CLOEXEC);

    if (opened >= 0)
        return opened;
    return errno == ENOENT ? -EBADF : -EPERM;
}

/* For a path that starts at one of the caller's descriptors: what follows that; else NULL. */
static const char *after_descriptor_link(const char *path, int *fd)
{
    static const char *const directories[] = {"/proc/self/fd/", "/proc/thread-self/fd/",
                                              "/dev/fd/"};

    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        if (!text_starts_with(path, directories[i]))
            continue;
        const char *digits = path + strlen(directories[i]);
        char *rest = NULL;
        const long number = strtol(digits, &rest, 10);
        if (!isdigit((unsigned char)*digits) || number > INT_MAX || (*rest != '\0' && *rest != '/'))
            return NULL;
        *fd = (int)number;
        return rest + strspn(rest, "/");
    }
    return NULL;
}

int call_open_path(const struct call *call, int directory, const char *path, int flags)
{
    /* /proc/self would be the monitor, and a magic link can lead to another mount namespace. */
    struct open_how how = {.flags = (unsigned)(flags | O_PATH | O_CLOEXEC),
                           .resolve = RESOLVE_NO_MAGICLINKS};
    const char *rest = after_descriptor_link(path, &directory);

    if (rest != NULL && *rest == '\0')
        return call_open_descriptor(call, directory);
    path = rest != NULL ? rest : path;
    AUTO_CLOSE int start = path[0] == '/' ? AT_FDCWD : call_open_descriptor(call, directory);
    if (start < 0 && path[0] != '/')
        return start;
    const int fd = (int)syscall(SYS_openat2, start, path, &how, sizeof how);
    return fd >= 0 ? fd : -errno;
}

int call_give_descriptor(const struct call *call, int fd, int number, int flags)
{
    struct seccomp_notif_addfd addition = {
        .id = call->request.id,
        .flags = number >= 0 ? SECCOMP_ADDFD_FLAG_SETFD : 0,
        .srcfd = (unsigned)fd,
        .newfd = number >= 0 ? (unsigned)number : 0,
        .newfd_flags = (unsigned)(flags & O_CLOEXEC),
    };
    const int given = ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);

    return given >= 0 ? given : -errno;
}

int start_thread(void *(*work)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    const int number = pthread_create(&thread, NULL, work, argument);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return number != 0 ? number : pthread_detach(thread);
}

/* If this thread ends, the listener closes, and every notified call fails with ENOSYS. */
static void *serve(void *argument)
{
    AUTO_FREE struct listener *listener = argument;
    AUTO_CLOSE int calls = -1;
    char byte = 0;

    if (!channel_receive(listener->channel, &byte, 1, &calls) || calls < 0)
        return NULL;
    (void)ioctl(calls, SET_LISTENER_FLAGS, SYNC_WAKE_UP);
    for (struct pollfd ready = {calls, POLLIN, 0};;) {
        struct call call;
        if (poll(&ready, 1, -1) < 0 && errno == EINTR)
            continue;
        if ((ready.revents & POLLIN) == 0)
            return NULL;
        if (call_receive(calls, &call))
            call_finish(&call, listener->decide(listener->context, &call));
    }
}

bool listener_start(call_decider *decide, void *context, int *channel, struct error *err)
{
    int ends[2];

    if (!socket_pair(ends))
        return FAIL_ERRNO(err, "cannot make a channel for the run's system calls");
    struct listener *listener = xcalloc(1, sizeof *listener);
    *listener = (struct listener){decide, context, ends[0]};
    *channel = ends[1];
    errno = start_thread(serve, listener);
    return errno == 0 || FAIL_ERRNO(err, "cannot start a thread for the run's system calls");
}

bool listener_submit(int channel, const struct filter *filter, struct error *err)
{
    AUTO_CLOSE int calls = filter_load_mediated(filter, err);

    /* Dumpable, or the monitor could not open this process's /proc/PID/mem before the exec. */
    return calls >= 0 &&
           ((prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0 && channel_send(channel, "", 1, calls)) ||
            FAIL_ERRNO(err, "cannot hand the run's system calls to its monitor"));
}
