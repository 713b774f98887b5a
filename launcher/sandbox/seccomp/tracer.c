#include "launcher/sandbox/seccomp/tracer.h"

#include "common/linux/procfs.h"
#include "launcher/sandbox/seccomp/traced_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static enum use use_of_open(int flags)
{
    if ((flags & O_PATH) != 0)
        return USE_LOOK;
    if ((flags & O_CREAT) != 0)
        return USE_CREATE;
    return (flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY ? USE_WRITE : USE_READ;
}

static int flags_of(const struct call *call, const struct traced_path *traced)
{
    uint64_t flags = 0;

    if (traced->style != OPEN_HOW)
        return call_int(call, traced->flags);
    return call_read(call, traced->flags, &flags, sizeof flags) == 0 ? (int)flags : 0;
}

/* An address that is not in the file system gives an empty path. */
static int read_address(const struct call *call, const struct traced_path *traced, char *path)
{
    struct sockaddr_un address = {0};
    const size_t length = (unsigned)call_int(call, traced->flags);
    const int result =
        length <= sizeof address ? call_read(call, traced->path, &address, length) : -EINVAL;

    memcpy(path, address.sun_path, sizeof address.sun_path);
    path[address.sun_family == AF_UNIX ? sizeof address.sun_path : 0] = '\0';
    return result;
}

/* NULL if it starts at something that is no directory. */
static char *absolute_path(const struct call *call, const struct traced_path *traced,
                           const char *path)
{
    if (path[0] == '/')
        return xstrdup(path);
    AUTO_CLOSE int start = call_open_descriptor(
        call, traced->has_directory ? call_int(call, traced->path - 1) : AT_FDCWD);
    AUTO_FREE char *directory = start >= 0 ? descriptor_target(start) : NULL;
    return directory != NULL && directory[0] == '/' ? xasprintf("%s/%s", directory, path) : NULL;
}

static void record_path(const struct launch *launch, const struct call *call,
                        const struct traced_path *traced)
{
    char given[PATH_MAX];
    const int result = traced->style == ADDRESS ? read_address(call, traced, given)
                                                : call_read_path(call, traced->path, given);

    if (result == -EPERM)
        launch->observe(launch, NULL, traced->use, false);
    if (result != 0 || given[0] == '\0')
        return;
    AUTO_FREE char *path = absolute_path(call, traced, given);
    const int flags = flags_of(call, traced);
    if (path == NULL)
        return;
    if (traced->style == OPEN_FLAGS || traced->style == OPEN_HOW)
        launch->observe(launch, path, use_of_open(flags), (flags & O_NOFOLLOW) == 0);
    else if (traced->style == LINK_FLAGS)
        launch->observe(launch, path, traced->use, (flags & AT_SYMLINK_NOFOLLOW) == 0);
    else
        launch->observe(launch, path, traced->use, traced->style != NOFOLLOW);
}

bool tracer_record(struct tracer *tracer, const struct call *call)
{
    const int number = call->request.data.nr;
    bool is_for_files = false;

    if (tracer->launch->observe == NULL)
        return false;
    tracer->has_executed |= number == SCMP_SYS(execve);
    for (size_t i = 0; i < COUNT_OF(traced_paths); i++) {
        if (traced_paths[i].call != number)
            continue;
        is_for_files = traced_paths[i].style != ADDRESS;
        if (tracer->has_executed && call->process >= 0)
            record_path(tracer->launch, call, &traced_paths[i]);
    }
    return is_for_files;
}

int tracer_continue(void *tracer, struct call *call)
{
    (void)tracer_record(tracer, call);
    return CALL_CONTINUE;
}
