#include "launcher/sandbox/namespaces/mount_points.h"

#include "common/file.h"
#include "common/path.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct ground *current(const struct grounds *grounds)
{
    return &grounds->items[grounds->depth - 1];
}

enum ground_kind grounds_current(const struct grounds *grounds)
{
    return current(grounds)->kind;
}

void grounds_push(struct grounds *grounds, const char *path, enum ground_kind kind, int fd)
{
    *APPEND(grounds->items, grounds->depth) = (struct ground){xstrdup(path), kind, fd};
}

bool grounds_push_made_up(struct grounds *grounds, const char *path, int target)
{
    AUTO_FREE char *name = xasprintf("%u", grounds->made_up_count++);
    AUTO_CLOSE int directory = make_directories_direct(grounds->covers->backstage, name, 0755);

    if (directory < 0 || !mount_bind(directory, target, MOUNTED_PLAIN | MOUNTED_READ_ONLY))
        return false;
    grounds_push(grounds, path, GROUND_MADE_UP, take_fd(&directory));
    return true;
}

static void pop(struct grounds *grounds)
{
    struct ground *ground = &grounds->items[--grounds->depth];

    free(ground->path);
    close_indirect(&ground->fd);
}

void grounds_move_to(struct grounds *grounds, const char *path)
{
    while (!path_within(path, current(grounds)->path))
        pop(grounds);
}

void grounds_free(struct grounds *grounds)
{
    while (grounds->depth > 0)
        pop(grounds);
    free_indirect(&grounds->items);
}

/* Makes the parents of `path` in the current ground, and returns the last. */
static int make_parents(const struct grounds *grounds, const char *path)
{
    const struct ground *ground = current(grounds);
    AUTO_FREE char *parent = path_parent(path);

    return make_directories_direct(ground->fd, path_beneath(parent, ground->path), 0755);
}

static int open_mount_point(const struct grounds *grounds, const char *path, bool is_directory)
{
    if (grounds_current(grounds) != GROUND_HOST) {
        AUTO_CLOSE int parent = make_parents(grounds, path);
        const char *name = path_name(path);
        if (parent < 0 || ((is_directory ? mkdirat(parent, name, 0755)
                                         : mknodat(parent, name, S_IFREG, 0)) != 0 &&
                           errno != EEXIST))
            return -1;
    }
    return open_place(grounds->covers->root, path + 1);
}

/* Else a write beside a workspace in /tmp/a/b would seem to reach the host's /tmp/a. */
static bool shield_parents_in_tmp(struct grounds *grounds, const char *path)
{
    const char *slash =
        grounds_current(grounds) == GROUND_TMP ? strchr(path + sizeof "/tmp", '/') : NULL;

    if (slash == NULL)
        return true;
    AUTO_FREE char *top = xstrndup(path, (size_t)(slash - path));
    AUTO_CLOSE int target = open_mount_point(grounds, top, true);
    return target >= 0 && grounds_push_made_up(grounds, top, target);
}

int grounds_open_mount_point(struct grounds *grounds, const char *path, bool is_directory)
{
    return shield_parents_in_tmp(grounds, path) ? open_mount_point(grounds, path, is_directory)
                                                : -1;
}

bool grounds_make_link(struct grounds *grounds, const char *path, const char *target)
{
    if (grounds_current(grounds) == GROUND_HOST)
        return true;
    AUTO_CLOSE int parent = shield_parents_in_tmp(grounds, path) ? make_parents(grounds, path) : -1;
    return parent >= 0 && (symlinkat(target, parent, path_name(path)) == 0 || errno == EEXIST);
}
