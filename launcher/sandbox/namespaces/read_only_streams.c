#include "launcher/sandbox/namespaces/read_only_streams.h"

#include "common/linux/procfs.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The same file in this mount namespace; -1 if it needs no such mount, or has no name left. */
static int find_stream(const struct plan *plan, int fd, int flags)
{
    AUTO_FREE char *path = descriptor_target(fd);
    struct stat given;
    struct stat found;

    if (path == NULL || path[0] != '/' || fstat(fd, &given) != 0 || !S_ISREG(given.st_mode) ||
        (flags & O_ACCMODE) != O_RDONLY || plan_decide(plan, path).access == ACCESS_WRITE)
        return -1;
    AUTO_CLOSE int place = open_o_path(AT_FDCWD, path);
    if (place < 0 || fstat(place, &found) != 0 || found.st_dev != given.st_dev ||
        found.st_ino != given.st_ino)
        return -1;
    return take_fd(&place);
}

static bool reopen(const struct plan *plan, int fd, int *input)
{
    const int flags = fcntl(fd, F_GETFL);
    AUTO_CLOSE int place = flags >= 0 ? find_stream(plan, fd, flags) : -1;

    if (place < 0)
        return flags >= 0;
    AUTO_CLOSE int mount = mount_copy(place, MOUNTED_READ_ONLY);
    if (mount < 0)
        return false;
    AUTO_FREE char *link = descriptor_link(mount);
    AUTO_CLOSE int opened = open(link, (flags & O_ACCMODE) | O_CLOEXEC);
    const off_t offset = lseek(fd, 0, SEEK_CUR);
    /* EACCES, as in `sudo -u USER wicket run <FILE`: another user owns it, so fchmod() fails. */
    if (opened < 0)
        return errno == EACCES;
    if (fd == STDIN_FILENO && (*input = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return false;
    return (offset <= 0 || lseek(opened, offset, SEEK_SET) == offset) && dup2(opened, fd) == fd;
}

bool streams_make_read_only(const struct plan *plan, int *input, struct error *err)
{
    *input = -1;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (!reopen(plan, fd, input))
            return FAIL_ERRNO(err, "cannot open descriptor %d again, read-only", fd);
    }
    return true;
}

bool streams_reopen_null(struct error *err)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    struct stat own;
    struct stat given;

    if (null < 0 || fstat(null, &own) != 0)
        return FAIL_ERRNO(err, "cannot open the sandbox's /dev/null");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fstat(fd, &given) != 0 ||
            (S_ISCHR(given.st_mode) && given.st_rdev == own.st_rdev && dup2(null, fd) != fd))
            return FAIL_ERRNO(err, "cannot open descriptor %d again, read-only", fd);
    }
    return true;
}

void streams_return_offset(int input)
{
    const off_t offset = input >= 0 ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;

    if (offset >= 0)
        (void)lseek(input, offset, SEEK_SET);
}
