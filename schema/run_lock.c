/* Whether a run lives. The kernel drops the lock however its holder dies, and pids play no part. */
#include "schema/runs.h"

#include "common/file.h"
#include "common/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

static char *lock_path(const struct places *places, const char *id)
{
    return xasprintf("%s/runs/%s.lock", places->state, id);
}

int run_lock(const struct places *places, const char *id, struct error *err)
{
    AUTO_FREE char *path = lock_path(places, id);
    AUTO_FREE char *directory = path_parent(path);
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    AUTO_CLOSE int fd = open(path, flags, 0600);

    if (fd < 0 && errno == ENOENT && make_directories(directory, 0700))
        fd = open(path, flags, 0600);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0) {
        error_set_errno(err, "cannot lock %s", path);
        return -1;
    }
    return take_fd(&fd);
}

bool run_is_live(const struct places *places, const char *id)
{
    AUTO_FREE char *path = lock_path(places, id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}
