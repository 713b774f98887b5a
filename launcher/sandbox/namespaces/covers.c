#include "launcher/sandbox/namespaces/covers.h"

#include "common/memory.h"
#include "common/path.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* A blank is an empty file or directory of mode 0. Mounted read-only, it refuses chmod() too. */
bool covers_begin(int root, int staging, bool nested, struct covers *covers, struct error *err)
{
    *covers = (struct covers){.root = root, .staging = staging, .nested = nested};
    if (mknodat(staging, "blank-file", S_IFREG, 0) != 0 ||
        mkdirat(staging, "blank-directory", 0) != 0)
        return FAIL_ERRNO(err, "cannot prepare the sandbox's root");
    covers->blank_file = open_o_path(staging, "blank-file");
    covers->blank_directory = open_o_path(staging, "blank-directory");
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
 * rename() and rmdir() give EBUSY for a mount point anywhere in the namespace. So the directory is
 * bound into staging, and a blank is mounted on it there. A mount at its own path would do too,
 * but makes rename() into the directory fail with EXDEV.
 */
static bool pin_in_staging(struct covers *covers, int directory)
{
    AUTO_FREE char *name = xasprintf("pin-%u", covers->pin_count++);
    AUTO_CLOSE int place =
        mkdirat(covers->staging_rw, name, 0) == 0 ? open_o_path(covers->staging, name) : -1;
    AUTO_CLOSE int copy = place >= 0 ? mount_copy(directory, 0) : -1;

    return copy >= 0 && mount_attach(copy, place) && mount_bind(covers->blank_directory, copy, 0);
}

bool covers_pin(struct covers *covers, const struct guard *guard, const char *pinned,
                struct error *err)
{
    const char *beneath = path_beneath(guard->path, guard->surroundings);

    for (const char *slash = strchr(beneath, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *path = xstrndup(guard->path, (size_t)(slash - guard->path));
        if (pinned != NULL && path_within(pinned, path))
            continue;
        AUTO_CLOSE int directory = open_o_path(covers->root, path + 1);
        const bool is_pinned =
            directory >= 0 && (covers->nested ? mount_bind(directory, directory, 0)
                                              : pin_in_staging(covers, directory));
        if (!is_pinned && errno != ENOENT)
            return FAIL_ERRNO(err, "cannot keep %s from being renamed", path);
    }
    return true;
}
