#include "launcher/sandbox/namespaces/root.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/sandbox/namespaces/account.h"
#include "launcher/sandbox/namespaces/dev_proc_tmp.h"
#include "launcher/sandbox/namespaces/mount_calls.h"
#include "launcher/sandbox/namespaces/mount_points.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One thing to place; the root's own /dev, /proc and /tmp have neither a region nor a link. */
struct piece {
    const char *path;
    const struct region *region;
    const struct plan_link *link;
};

struct builder {
    const struct launch *launch;
    const struct landlock *ruleset;
    struct covers *covers;
    struct mount_points mount_points;
    const char *pinned;
};

static bool place_link(struct builder *builder, const char *path, const char *target,
                       struct error *err)
{
    return mount_points_make_link(&builder->mount_points, path, target) ||
           FAIL_ERRNO(err, "cannot make the link %s in the sandbox", path);
}

/* A profile may name what is missing or out of the user's reach; a slot was checked before. */
static bool may_leave_out(const struct rule *rule, int number)
{
    return rule->source != SOURCE_SLOT &&
           (number == ENOENT || number == EACCES || number == ENOTDIR);
}

static bool place_host_path(struct builder *builder, const char *path, const struct region *region,
                            struct error *err)
{
    AUTO_CLOSE int source = open_nofollow(AT_FDCWD, path, O_PATH);
    const unsigned attributes = (path_within(path, "/dev") ? MOUNTED_NO_SETUID : MOUNTED_PLAIN) |
                                (region->access == ACCESS_READ ? MOUNTED_READ_ONLY : 0U);
    struct stat status;

    if (source < 0 && may_leave_out(region->rule, errno))
        return true;
    if (source < 0 || fstat(source, &status) != 0) {
        error_set_errno(err, "cannot open %s (%s)", path, region->rule->origin);
        return ADVISE(err, "it has changed since the plan was made, or only privilege reaches it");
    }
    AUTO_CLOSE int target =
        mount_points_open(&builder->mount_points, path, S_ISDIR(status.st_mode));
    if (target < 0 || !mount_bind(source, target, attributes)) {
        error_set_errno(err, "cannot mount %s (%s)", path, region->rule->origin);
        if (err->number == ENOSPC)
            error_advise(err, "there are more mounts than fs.mount-max; revoke some grants");
        return false;
    }
    mount_points_push(&builder->mount_points, path, PARENT_HOST, -1);
    return landlock_allow(builder->ruleset, source,
                          region->access == ACCESS_WRITE ? LANDLOCK_WRITE : LANDLOCK_READ, err);
}

static bool place_host_entry(struct builder *builder, const char *name, const struct region *region,
                             struct error *err)
{
    AUTO_FREE char *path = path_join("/", name);
    char target[4096];
    const ssize_t length = readlink(path, target, sizeof target - 1);

    if (length >= 0) {
        target[length] = '\0';
        return place_link(builder, path, target, err);
    }
    const bool placed = place_host_path(builder, path, region, err);
    mount_points_move_to(&builder->mount_points, "/");
    return placed;
}

/* The root itself stays the run's own, so a rule for / means each thing in it. */
static bool place_whole_host(struct builder *builder, const struct region *region,
                             struct error *err)
{
    AUTO_CLOSE int host = open_directory_nofollow(AT_FDCWD, "/");
    AUTO(strings_free) struct strings names = {0};
    struct stat status;

    if (host < 0 || !list_directory(host, SIZE_MAX, &names))
        return FAIL_ERRNO(err, "cannot list /");
    for (size_t i = 0; i < names.count; i++) {
        const bool is_the_runs_own =
            fstatat(builder->covers->root, names.items[i], &status, AT_SYMLINK_NOFOLLOW) == 0;
        if (!is_the_runs_own && !place_host_entry(builder, names.items[i], region, err))
            return false;
    }
    builder->mount_points.items[0].kind = PARENT_HOST;
    return true;
}

static bool place_guard(struct builder *builder, const struct guard *guard, bool has_exceptions,
                        struct error *err)
{
    if (guard->in_writable) {
        if (!covers_pin(builder->covers, guard, builder->pinned, err))
            return false;
        builder->pinned = guard->path;
    }
    AUTO_CLOSE int target = open_place(builder->covers->root, guard->path + 1);
    /* What cannot be reached needs no cover, unless the run could change that. */
    if (target < 0 && (errno == ENOENT || (!guard->in_writable && errno != ELOOP)))
        return true;
    if (target < 0)
        return FAIL_ERRNO(err, "cannot guard %s (%s)", guard->path, guard->region->rule->origin);
    if (guard->region->access == ACCESS_NONE && has_exceptions &&
        guard->region->rule->type != PATH_FILE)
        return mount_points_push_empty(&builder->mount_points, guard->path, target) ||
               FAIL_ERRNO(err, "cannot hide %s", guard->path);
    if (guard->region->access == ACCESS_NONE)
        mount_points_push(&builder->mount_points, guard->path, PARENT_CLOSED, -1);
    return covers_add(builder->covers, guard, target, err);
}

static bool place_region(struct builder *builder, const struct region *region, bool has_exceptions,
                         struct error *err)
{
    const char *path = region->rule->path;
    const struct guards *guards = &builder->launch->guards;

    if (region->access < region->outer &&
        mount_points_current(&builder->mount_points) == PARENT_HOST)
        return place_guard(builder, &guards->items[guards_from(guards, path)], has_exceptions, err);
    if (region->access == ACCESS_NONE)
        return true;
    return strcmp(path, "/") == 0 ? place_whole_host(builder, region, err)
                                  : place_host_path(builder, path, region, err);
}

static bool place_dev_proc_tmp(struct builder *builder, const char *path, struct error *err)
{
    const struct plan *plan = builder->launch->plan;
    const int root = builder->covers->root;

    if (strcmp(path, "/proc") == 0) {
        mount_points_push(&builder->mount_points, path, PARENT_CLOSED, -1);
        return mount_proc(root, plan, builder->launch->user == 0, builder->ruleset, err);
    }
    if (strcmp(path, "/tmp") == 0) {
        const int scratch = mount_tmpfs(root, path, plan, builder->ruleset, err);
        mount_points_push(&builder->mount_points, path, PARENT_TMP, scratch);
        return scratch >= 0;
    }
    AUTO_CLOSE int directory = make_directories_nofollow(builder->covers->staging, "dev", 0755);
    AUTO_CLOSE int mount = directory >= 0 ? mount_copy(directory, 0) : -1;
    if (mount < 0 || !mount_attach(mount, builder->covers->staging))
        return FAIL_ERRNO(err, "cannot mount /dev in the sandbox");
    if (!mount_dev(root, mount, plan, builder->ruleset, err))
        return false;
    mount_points_push(&builder->mount_points, path, PARENT_EMPTY, take_fd(&directory));
    return mount_restrict(mount, MOUNTED_READ_ONLY) || FAIL_ERRNO(err, "cannot protect /dev");
}

static bool place(struct builder *builder, const struct piece *piece, const struct piece *next,
                  struct error *err)
{
    mount_points_move_to(&builder->mount_points, piece->path);
    if (piece->region == NULL && piece->link == NULL)
        return place_dev_proc_tmp(builder, piece->path, err);
    /* A rule can put the host's /tmp over the run's, but not its /dev or /proc. */
    if (mount_points_current(&builder->mount_points) == PARENT_CLOSED ||
        strcmp(piece->path, "/dev") == 0)
        return true;
    if (piece->link != NULL)
        return place_link(builder, piece->path, piece->link->target, err);
    return place_region(builder, piece->region,
                        next != NULL && path_within(next->path, piece->path), err);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *pieces[] = {left, right};
    const int order = path_compare(pieces[0]->path, pieces[1]->path);

    return order != 0 ? order : (pieces[0]->region != NULL) - (pieces[1]->region != NULL);
}

static bool place_all(struct builder *builder, struct error *err)
{
    const struct launch *launch = builder->launch;
    AUTO_FREE struct piece *pieces = NULL;
    size_t count = 0;

    APPEND(pieces, count)->path = "/dev";
    APPEND(pieces, count)->path = "/proc";
    APPEND(pieces, count)->path = "/tmp";
    for (size_t i = 0; i < launch->regions.count; i++) {
        const struct region *region = &launch->regions.items[i];
        *APPEND(pieces, count) = (struct piece){region->rule->path, region, NULL};
    }
    for (size_t i = 0; i < launch->plan->link_count; i++) {
        const struct plan_link *link = &launch->plan->links[i];
        *APPEND(pieces, count) = (struct piece){link->path, NULL, link};
    }
    qsort(pieces, count, sizeof *pieces, compare_pieces);

    mount_points_push(&builder->mount_points, "/", PARENT_EMPTY,
                      open_place(builder->covers->root, "."));
    bool placed = true;
    for (size_t i = 0; placed && i < count; i++)
        placed = place(builder, &pieces[i], i + 1 < count ? &pieces[i + 1] : NULL, err);
    mount_points_free(&builder->mount_points);
    return placed;
}

/* The new root lies over the old, which this process goes on seeing until it pivots. */
static int begin_root(struct error *err)
{
    static const char *const options[] = {"mode", "0755", NULL};
    AUTO_CLOSE int host = open_place(AT_FDCWD, "/");
    AUTO_CLOSE int root = host >= 0 ? mount_create("tmpfs", options, MOUNTED_PLAIN) : -1;

    if (root >= 0 && mount_attach(root, host) && mkdirat(root, "dev", 0755) == 0 &&
        mkdirat(root, "proc", 0755) == 0 && mkdirat(root, "tmp", 0755) == 0 &&
        mknodat(root, &LANDLOCK_CANARY[1], S_IFREG | 0444, 0) == 0)
        return take_fd(&root);
    error_set_errno(err, "cannot make the sandbox's root");
    return -1;
}

bool root_build(const struct launch *launch, const struct landlock *ruleset, struct covers *covers,
                struct error *err)
{
    struct builder builder = {
        .launch = launch, .ruleset = ruleset, .covers = covers, .mount_points = {.covers = covers}};
    const int root = begin_root(err);

    /* Backstage is the directory that the run's /dev is mounted over. */
    if (root < 0 ||
        !covers_begin(root, open_place(root, "dev"), launch->plan->nested, covers, err) ||
        !place_all(&builder, err) || !account_mount_passwd(covers, launch->plan, ruleset, err) ||
        !landlock_allow(ruleset, root, LANDLOCK_READ_DIR, err))
        return false;
    if (!mount_restrict(root, MOUNTED_READ_ONLY) || fchdir(root) != 0 ||
        syscall(SYS_pivot_root, ".", ".") != 0 || umount2(".", MNT_DETACH) != 0 || chdir("/") != 0)
        return FAIL_ERRNO(err, "cannot move into the sandbox's root");
    return true;
}
