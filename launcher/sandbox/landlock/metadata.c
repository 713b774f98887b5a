#include "launcher/sandbox/landlock/metadata.h"

#include "common/linux/procfs.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

/* Changes the file at `fd`, with the call's arguments from `first` on. */
typedef int change(const struct call *call, int first, int fd);

static int result_of(int status)
{
    return status == 0 ? 0 : -errno;
}

static int set_mode(const struct call *call, int first, int fd)
{
    AUTO_FREE char *link = descriptor_link(fd);

    return result_of(chmod(link, (mode_t)call_int(call, first)));
}

static int set_owner(const struct call *call, int first, int fd)
{
    return result_of(fchownat(fd, "", (uid_t)call_int(call, first),
                              (gid_t)call_int(call, first + 1), AT_EMPTY_PATH));
}

static int set_length(const struct call *call, int first, int fd)
{
    AUTO_FREE char *link = descriptor_link(fd);

    return result_of(truncate(link, (off_t)call->request.data.args[first]));
}

static int set_times(int fd, const struct timespec times[2])
{
    return result_of(utimensat(fd, "", times, AT_EMPTY_PATH));
}

static int set_nanoseconds(const struct call *call, int first, int fd)
{
    struct timespec times[2];

    const int status = call_read(call, first, times, sizeof times);
    return status < 0 ? status : set_times(fd, times);
}

static int set_microseconds(const struct call *call, int first, int fd)
{
    struct timeval given[2];
    struct timespec times[2];

    const int status = call_read(call, first, given, sizeof given);
    if (status < 0)
        return status;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (given[i].tv_usec < 0 || given[i].tv_usec >= 1000000)
            return -EINVAL;
        times[i] = (struct timespec){given[i].tv_sec, given[i].tv_usec * 1000};
    }
    return set_times(fd, times);
}

static int set_seconds(const struct call *call, int first, int fd)
{
    struct utimbuf given;

    const int status = call_read(call, first, &given, sizeof given);
    return status < 0 ? status
                      : set_times(fd, (struct timespec[]){{given.actime, 0}, {given.modtime, 0}});
}

/* How a call's first arguments name its file. */
enum naming { BY_DESCRIPTOR, BY_PATH, BY_LINK, BY_DIRECTORY_AND_PATH };

static const struct metadata_call {
    int number;
    enum naming naming;
    change *apply;
    int flags_argument; /* 0 for none */
} metadata_calls[] = {
    {SCMP_SYS(chmod), BY_PATH, set_mode, 0},
    {SCMP_SYS(fchmod), BY_DESCRIPTOR, set_mode, 0},
    {SCMP_SYS(fchmodat), BY_DIRECTORY_AND_PATH, set_mode, 0},
    {SCMP_SYS(chown), BY_PATH, set_owner, 0},
    {SCMP_SYS(lchown), BY_LINK, set_owner, 0},
    {SCMP_SYS(fchown), BY_DESCRIPTOR, set_owner, 0},
    {SCMP_SYS(fchownat), BY_DIRECTORY_AND_PATH, set_owner, 4},
    {SCMP_SYS(utime), BY_PATH, set_seconds, 0},
    {SCMP_SYS(utimes), BY_PATH, set_microseconds, 0},
    {SCMP_SYS(futimesat), BY_DIRECTORY_AND_PATH, set_microseconds, 0},
    {SCMP_SYS(utimensat), BY_DIRECTORY_AND_PATH, set_nanoseconds, 3},
    {SCMP_SYS(truncate), BY_PATH, set_length, 0},
};

static const struct metadata_call *find_kind(const struct call *call)
{
    for (size_t i = 0; i < COUNT_OF(metadata_calls); i++) {
        if (metadata_calls[i].number == call->request.data.nr)
            return &metadata_calls[i];
    }
    return NULL;
}

bool is_metadata_call(const struct call *call)
{
    return find_kind(call) != NULL;
}

static bool sets_times(const struct metadata_call *kind)
{
    return kind->apply == set_nanoseconds || kind->apply == set_microseconds ||
           kind->apply == set_seconds;
}

static int open_file(const struct call *call, const struct metadata_call *kind)
{
    const bool has_directory = kind->naming == BY_DIRECTORY_AND_PATH;
    const int first = call_int(call, 0);
    const int directory = has_directory ? first : AT_FDCWD;
    const int flags = kind->flags_argument > 0 ? call_int(call, kind->flags_argument) : 0;
    char path[PATH_MAX];

    if ((flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0)
        return -EINVAL;
    /* futimens() is utimensat() with no path. */
    if (kind->naming == BY_DESCRIPTOR ||
        (has_directory && sets_times(kind) && call->request.data.args[1] == 0))
        return first >= 0 ? call_open_descriptor(call, first) : -EBADF;
    const int status = call_read_path(call, has_directory ? 1 : 0, path);
    if (status < 0)
        return status;
    if (path[0] == '\0' && (flags & AT_EMPTY_PATH) != 0)
        return call_open_descriptor(call, directory);
    const bool follows = kind->naming != BY_LINK && (flags & AT_SYMLINK_NOFOLLOW) == 0;
    return call_open_path(call, directory, path, follows ? 0 : O_NOFOLLOW);
}

/* A rename() after the check gains nothing: a run can move files only among writable places. */
static bool may_change(const struct plan *plan, const struct metadata_call *kind, int fd)
{
    AUTO_FREE char *path = descriptor_target(fd);
    struct stat status;

    if (path == NULL || fstat(fd, &status) != 0)
        return false;
    /* A pipe, a socket or a file in memory; or `touch /dev/null`. */
    if (path[0] != '/' || (text_starts_with(path, "/memfd:") && status.st_nlink == 0) ||
        (sets_times(kind) && strcmp(path, "/dev/null") == 0))
        return true;
    return plan_decide(plan, path).access == ACCESS_WRITE;
}

int mediate_metadata(const struct call *call, const struct plan *plan)
{
    const struct metadata_call *kind = find_kind(call);
    AUTO_CLOSE int fd = open_file(call, kind);

    if (fd < 0)
        return fd;
    if (!may_change(plan, kind, fd))
        return -EACCES;
    const int first = kind->naming == BY_DIRECTORY_AND_PATH ? 2 : 1;
    if (sets_times(kind) && call->request.data.args[first] == 0)
        return set_times(fd, NULL);
    return kind->apply(call, first, fd);
}
