#include "launcher/trace/linux/tracer.h"

#include "common/memory.h"
#include "launcher/trace/linux/calls.h"
#include "launcher/trace/observe.h"

#include <fcntl.h>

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

/* NULL if the call names no path, or one that cannot be read. */
static char *absolute_path(const struct call *call, const struct traced_path *traced)
{
    char path[PATH_MAX];

    if (call_read_path(call, traced->path, path) != 0 || path[0] == '\0')
        return NULL;
    if (path[0] == '/')
        return xstrdup(path);
    AUTO_CLOSE int start = call_open_descriptor(
        call, traced->has_directory ? call_int(call, traced->path - 1) : AT_FDCWD);
    AUTO_FREE char *directory = start >= 0 ? descriptor_target(start) : NULL;
    return directory != NULL && directory[0] == '/' ? xasprintf("%s/%s", directory, path) : NULL;
}

static void see_path(const struct launch *launch, const struct call *call,
                     const struct traced_path *traced)
{
    AUTO_FREE char *path = absolute_path(call, traced);
    const int flags = flags_of(call, traced);

    if (path == NULL)
        return;
    if (traced->style == OPEN_FLAGS || traced->style == OPEN_HOW)
        trace_observe(launch, path, use_of_open(flags), (flags & O_NOFOLLOW) == 0);
    else if (traced->style == LINK_FLAGS)
        trace_observe(launch, path, traced->use, (flags & AT_SYMLINK_NOFOLLOW) == 0);
    else
        trace_observe(launch, path, traced->use, traced->style == FOLLOWS);
}

bool tracer_see(struct tracer *tracer, const struct call *call)
{
    const int number = call->request.data.nr;
    bool is_watched = false;

    if (tracer->launch->attempts == NULL)
        return false;
    tracer->has_executed |= number == SCMP_SYS(execve);
    for (size_t i = 0; i < COUNT_OF(traced_paths); i++) {
        if (traced_paths[i].call != number)
            continue;
        is_watched = true;
        if (tracer->has_executed && call->process >= 0)
            see_path(tracer->launch, call, &traced_paths[i]);
    }
    return is_watched;
}

static int see_and_continue(void *tracer, struct call *call)
{
    (void)tracer_see(tracer, call);
    return CALL_CONTINUE;
}

bool tracer_start(struct tracer *tracer, int *channel, struct error *err)
{
    return listener_start(see_and_continue, tracer, channel, err);
}
