#include "launcher/sandbox/namespaces/covers.h"

#include "common/memory.h"
#include "common/path.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* With no mode and on a read-only mount, a blank refuses reading, writing and chmod. */
bool covers_begin(int root, int staging, bool nested, struct covers *covers, struct error *err)
{
    *covers = (struct covers){.root = root, .staging = staging, .nested = nested};
    if (mknodat(staging, "blank-file", S_IFREG, 0) != 0 ||
        mkdirat(staging, "blank-directory", 0) != 0)
        return FAIL_ERRNO(err, "cannot prepare the sandbox's root");
    covers->blank_file = open_place(staging, "blank-file");
    covers->blank_directory = open_place(staging, "blank-directory");
    covers->staging_rw = mount_copy(staging, 0);
    return (covers->blank_file >= 0 && covers->blank_directory >= 0 && covers->staging_rw >= 0) ||
           FAIL_ERRNO(err, "cannot prepare the sandbox's root");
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
    const int blank = S_ISDIR(status.st_mode) ? covers->blank_directory : covers->blank_file;
    return mount_bind(blank, target, attributes) || FAIL_ERRNO(err, "cannot hide %s", guard->path);
}

/*
 * The kernel will not rename a directory that has a mount on it anywhere in the namespace. So a
 * copy of the directory goes backstage, and a lid goes on that. A mount in plain view would do
 * too, but makes rename() into the directory fail with EXDEV.
 */
static bool pin_in_staging(struct covers *covers, int directory)
{
    AUTO_FREE char *name = xasprintf("pin-%u", covers->pin_count++);
    AUTO_CLOSE int place =
        mkdirat(covers->staging_rw, name, 0) == 0 ? open_place(covers->staging, name) : -1;
    AUTO_CLOSE int copy = place >= 0 ? mount_copy(directory, 0) : -1;

    return copy >= 0 && mount_attach(copy, place) && mount_bind(covers->blank_directory, copy, 0);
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
        (covers->nested ? mount_bind(directory, directory, 0) : pin_in_staging(covers, directory)))
        return true;
    return errno == ENOENT || FAIL_ERRNO(err, "cannot keep %s from being renamed", path);
}

bool covers_pin(struct covers *covers, const struct guard *guard, const char *pinned,
                struct error *err)
{
    AUTO_FREE char *parent = path_parent(guard->path);

    return pin_from_top(covers, parent, guard->surroundings, pinned, err);
}
