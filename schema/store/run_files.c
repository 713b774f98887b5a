/*
 * A run's files outside the store. Its lock is made first and removed last, so it leads to all the
 * others. The kernel drops the lock however its holder dies: neither pids nor times play a part.
 */
#include "schema/store/run_files.h"

#include "common/file.h"
#include "common/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_SUFFIX ".lock"

static char *lock_path(const struct places *places, const char *id)
{
    return xasprintf("%s/runs/%s" LOCK_SUFFIX, places->state, id);
}

static bool was_removed(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

static int create_lock(const char *path)
{
    AUTO_FREE char *directory = path_parent(path);
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    AUTO_CLOSE int fd = open(path, flags, 0600);

    if (fd < 0 && errno == ENOENT && make_directories(directory, 0700))
        fd = open(path, flags, 0600);
    return fd >= 0 && flock(fd, LOCK_EX) == 0 ? take_fd(&fd) : -1;
}

int run_lock(const struct places *places, const char *id, struct error *err)
{
    AUTO_FREE char *path = lock_path(places, id);

    /* Until it is locked, another start may take the file for a dead run's and remove it. */
    for (;;) {
        AUTO_CLOSE int fd = create_lock(path);

        if (fd < 0) {
            error_set_errno(err, "cannot lock %s", path);
            return -1;
        }
        if (!was_removed(fd))
            return take_fd(&fd);
    }
}

bool run_is_live(const struct places *places, const char *id)
{
    AUTO_FREE char *path = lock_path(places, id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static bool remove_tree(const char *path, struct error *err)
{
    return remove_tree_at(AT_FDCWD, path) || FAIL_ERRNO(err, "cannot remove %s", path);
}

bool run_files_remove(const struct places *places, const char *id, struct error *err)
{
    AUTO_FREE char *temp = places_run_temp(id);
    AUTO_FREE char *directory = places_run_directory(places, id);
    AUTO_FREE char *lock = lock_path(places, id);
    struct stat status;
    /* Where the run made none, any user may have taken the name. */
    const bool has_temp = lstat(temp, &status) == 0 && status.st_uid == geteuid();

    return remove_tree(directory, err) && (!has_temp || remove_tree(temp, err)) &&
           remove_tree(lock, err);
}

/* The shared lock holds back a run that has only just made the file. */
static bool remove_if_dead(const struct places *places, int runs, const char *name,
                           struct error *err)
{
    if (strspn(name, "0123456789abcdef") != RUN_ID_LENGTH ||
        strcmp(name + RUN_ID_LENGTH, LOCK_SUFFIX) != 0)
        return true;
    AUTO_FREE char *id = xstrndup(name, RUN_ID_LENGTH);
    AUTO_CLOSE int fd = openat(runs, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 || flock(fd, LOCK_SH | LOCK_NB) != 0 || was_removed(fd) ||
           run_files_remove(places, id, err);
}

bool run_files_sweep(const struct places *places, struct error *err)
{
    AUTO_FREE char *path = path_join(places->state, "runs");
    AUTO_CLOSE int runs = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strings_free) struct strings names = {0};
    bool all = true;

    if (runs < 0 || !list_directory(runs, SIZE_MAX, &names))
        return errno == ENOENT || FAIL_ERRNO(err, "cannot list %s", path);
    for (size_t i = 0; i < names.count; i++)
        all = remove_if_dead(places, runs, names.items[i], err) && all;
    return all;
}
