#include "launcher/sandbox/process/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool allow_standard_streams(const struct landlock *ruleset, struct error *err)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const int flags = fcntl(fd, F_GETFL);
        if (flags < 0)
            return FAIL_ERRNO(err, "cannot examine descriptor %d", fd);
        uint64_t rights = LANDLOCK_IOCTL_DEV;
        if ((flags & O_ACCMODE) != O_WRONLY)
            rights |= LANDLOCK_READ_FILE;
        if ((flags & O_ACCMODE) != O_RDONLY)
            rights |= LANDLOCK_WRITE_FILE | LANDLOCK_TRUNCATE;
        /* Pipes and sockets take no rule, and need none. */
        if (!landlock_allow(ruleset, fd, rights, err) && err->number != EBADFD)
            return false;
    }
    return true;
}
