#include "launcher/sandbox/seccomp/call.h"

#include "common/linux/procfs.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool call_receive(int listener, struct call *call)
{
    *call = (struct call){.listener = listener, .process = -1};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call->request) != 0)
        return false;
    AUTO_FREE char *path = xasprintf("/proc/%u", call->request.pid);
    call->process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* If the caller still waits, its number had not passed to another process. */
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
    /* The links in /proc would be this process's, or lead to where its paths mean nothing. */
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
