#include "launcher/linux/covers.h"

#include "common/memory.h"
#include "common/path.h"
#include "launcher/linux/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* With no mode and on a read-only mount, these refuse reading, writing and chmod. */
#define BLANK_FILE "blank-file"
#define BLANK_DIRECTORY "blank-directory"

bool covers_begin(int root, int backstage, bool nested, struct covers *covers, struct error *err)
{
    *covers = (struct covers){root, backstage, -1};
    if (mknodat(backstage, BLANK_FILE, S_IFREG, 0) != 0 ||
        mkdirat(backstage, BLANK_DIRECTORY, 0) != 0 || mkdirat(backstage, "pins", 0) != 0 ||
        (!nested && (covers->pile = open_place(backstage, "pins")) < 0))
        return FAIL_ERRNO(err, "cannot prepare the sandbox's root");
    return true;
}

bool covers_add(const struct covers *covers, const struct guard *guard, int target,
                struct error *err)
{
    const unsigned attributes = MOUNTED_PLAIN | MOUNTED_READ_ONLY;
    struct stat status;

    if (guard->region->access == ACCESS_READ)
        return mount_bind(target, target, attributes) ||
               FAIL_ERRNO(err, "cannot protect %s", guard->path);
    if (fstat(target, &status) != 0)
        return FAIL_ERRNO(err, "cannot examine %s", guard->path);
    AUTO_CLOSE int blank =
        open_place(covers->backstage, S_ISDIR(status.st_mode) ? BLANK_DIRECTORY : BLANK_FILE);
    return (blank >= 0 && mount_bind(blank, target, attributes)) ||
           FAIL_ERRNO(err, "cannot hide %s", guard->path);
}

/*
 * The kernel will not rename a directory that has a mount on it anywhere in the namespace. So a
 * copy of each directory goes on a pile backstage, where the next copy is the mount on it. A pin
 * in plain view would work too, but would make rename() into the directory fail with EXDEV.
 */
static bool add_to_pile(struct covers *covers, int directory)
{
    AUTO_CLOSE int copy = mount_copy(directory, 0);

    if (copy < 0 || !mount_attach(copy, covers->pile))
        return false;
    close_indirect(&covers->pile);
    covers->pile = take_fd(&copy);
    return true;
}

static bool pin_from_top(struct covers *covers, const char *path, const char *surroundings,
                         const char *pinned, struct error *err)
{
    if (strcmp(path, surroundings) == 0 || (pinned != NULL && path_within(pinned, path)))
        return true;
    AUTO_FREE char *parent = path_parent(path);
    if (!pin_from_top(covers, parent, surroundings, pinned, err))
        return false;
    AUTO_CLOSE int directory = open_place(covers->root, path + 1);
    if (directory >= 0 &&
        (covers->pile >= 0 ? add_to_pile(covers, directory) : mount_bind(directory, directory, 0)))
        return true;
    return errno == ENOENT || FAIL_ERRNO(err, "cannot keep %s from being renamed", path);
}

bool covers_pin(struct covers *covers, const struct guard *guard, const char *pinned,
                struct error *err)
{
    AUTO_FREE char *parent = path_parent(guard->path);

    return pin_from_top(covers, parent, guard->surroundings, pinned, err);
}

bool covers_settle(struct covers *covers, struct error *err)
{
    if (covers->pile < 0)
        return true;
    AUTO_CLOSE int lid = open_place(covers->backstage, BLANK_DIRECTORY);
    return (lid >= 0 && add_to_pile(covers, lid)) ||
           FAIL_ERRNO(err, "cannot keep protected files' directories from being renamed");
}
