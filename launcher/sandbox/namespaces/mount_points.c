#include "launcher/sandbox/namespaces/mount_points.h"

#include "common/file.h"
#include "common/path.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct parent_mount *current(const struct mount_points *mount_points)
{
    return &mount_points->items[mount_points->depth - 1];
}

enum parent_kind mount_points_current(const struct mount_points *mount_points)
{
    return current(mount_points)->kind;
}

void mount_points_push(struct mount_points *mount_points, const char *path, enum parent_kind kind,
                       int fd)
{
    *APPEND(mount_points->items, mount_points->depth) =
        (struct parent_mount){xstrdup(path), kind, fd};
}

bool mount_points_push_empty(struct mount_points *mount_points, const char *path, int target)
{
    AUTO_FREE char *name = xasprintf("%u", mount_points->empty_count++);
    AUTO_CLOSE int directory = make_directories_nofollow(mount_points->covers->staging, name, 0755);

    if (directory < 0 || !mount_bind(directory, target, MOUNTED_PLAIN | MOUNTED_READ_ONLY))
        return false;
    mount_points_push(mount_points, path, PARENT_EMPTY, take_fd(&directory));
    return true;
}

static void pop(struct mount_points *mount_points)
{
    struct parent_mount *parent_mount = &mount_points->items[--mount_points->depth];

    free(parent_mount->path);
    close_indirect(&parent_mount->fd);
}

void mount_points_move_to(struct mount_points *mount_points, const char *path)
{
    while (!path_within(path, current(mount_points)->path))
        pop(mount_points);
}

void mount_points_free(struct mount_points *mount_points)
{
    while (mount_points->depth > 0)
        pop(mount_points);
    free_indirect(&mount_points->items);
}

/* Makes the parents of `path` in the current ground, and returns the last. */
static int make_parents(const struct mount_points *mount_points, const char *path)
{
    const struct parent_mount *parent_mount = current(mount_points);
    AUTO_FREE char *parent = path_parent(path);

    return make_directories_nofollow(parent_mount->fd, path_beneath(parent, parent_mount->path),
                                     0755);
}

static int open_mount_point(const struct mount_points *mount_points, const char *path,
                            bool is_directory)
{
    if (mount_points_current(mount_points) != PARENT_HOST) {
        AUTO_CLOSE int parent = make_parents(mount_points, path);
        const char *name = path_name(path);
        if (parent < 0 || ((is_directory ? mkdirat(parent, name, 0755)
                                         : mknodat(parent, name, S_IFREG, 0)) != 0 &&
                           errno != EEXIST))
            return -1;
    }
    return open_place(mount_points->covers->root, path + 1);
}

/* Else a write beside a workspace in /tmp/a/b would seem to reach the host's /tmp/a. */
static bool shield_parents_in_tmp(struct mount_points *mount_points, const char *path)
{
    const char *slash =
        mount_points_current(mount_points) == PARENT_TMP ? strchr(path + sizeof "/tmp", '/') : NULL;

    if (slash == NULL)
        return true;
    AUTO_FREE char *top = xstrndup(path, (size_t)(slash - path));
    AUTO_CLOSE int target = open_mount_point(mount_points, top, true);
    return target >= 0 && mount_points_push_empty(mount_points, top, target);
}

int mount_points_open(struct mount_points *mount_points, const char *path, bool is_directory)
{
    return shield_parents_in_tmp(mount_points, path)
               ? open_mount_point(mount_points, path, is_directory)
               : -1;
}

bool mount_points_make_link(struct mount_points *mount_points, const char *path, const char *target)
{
    if (mount_points_current(mount_points) == PARENT_HOST)
        return true;
    AUTO_CLOSE int parent =
        shield_parents_in_tmp(mount_points, path) ? make_parents(mount_points, path) : -1;
    return parent >= 0 && (symlinkat(target, parent, path_name(path)) == 0 || errno == EEXIST);
}
