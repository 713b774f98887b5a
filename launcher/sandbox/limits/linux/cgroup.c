#include "launcher/sandbox/limits/linux/cgroup.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/linux/procfs.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/run_program.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A group with controllers in cgroup.subtree_control can hold no process: wicket moves here. */
#define SUPERVISOR_GROUP "wicket-supervisor"
#define CGROUP_MOUNT "/sys/fs/cgroup"

enum { ENTRY_LIMIT = 4096, MOVE_TIMEOUT = 20 * SECOND, MOVE_POLL_INTERVAL = 2 };

bool cgroup_remove(int parent, const char *name)
{
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;
    if (errno != EBUSY)
        return false;
    AUTO_CLOSE int group = open_nofollow(parent, name, O_RDONLY | O_DIRECTORY);
    AUTO(strings_free) struct strings entries = {0};
    if (group < 0 || !list_directory(group, ENTRY_LIMIT, &entries))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        (void)cgroup_remove(group, entries.items[i]);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

/* The directory of this process's group; NULL where cgroup v2 is not the system's. */
static char *cgroup_own(struct error *err)
{
    struct statfs mount;

    if (statfs(CGROUP_MOUNT, &mount) != 0 || mount.f_type != CGROUP2_SUPER_MAGIC) {
        error_set(err, "%s is not cgroup v2", CGROUP_MOUNT);
        error_advise(err, "boot with systemd.unified_cgroup_hierarchy=1, or set the limit on the "
                          "container or virtual machine");
        return NULL;
    }
    AUTO_FREE char *path = procfs_field(AT_FDCWD, "/proc/self/cgroup", "0::/");
    if (path == NULL || text_starts_with(path, "..")) {
        error_set(err, "this process's cgroup is not under %s", CGROUP_MOUNT);
        error_advise(err, "set the limit on the container or virtual machine");
        return NULL;
    }
    return path_clean(CGROUP_MOUNT, path[0] != '\0' ? path : ".");
}

/* The first of the controllers that a file such as cgroup.controllers does not list, or NULL. */
static const char *first_unlisted(int group, const char *file, const struct strings *controllers)
{
    AUTO_FREE char *listed = procfs_field(group, file, "");
    AUTO_FREE char *words = xasprintf(" %s ", listed != NULL ? listed : "");

    for (size_t i = 0; i < controllers->count; i++) {
        AUTO_FREE char *word = xasprintf(" %s ", controllers->items[i]);
        if (strstr(words, word) == NULL)
            return controllers->items[i];
    }
    return NULL;
}

static int open_writable(const char *path, struct error *err)
{
    AUTO_CLOSE int group = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (group >= 0 && faccessat(group, ".", W_OK, 0) == 0 &&
        faccessat(group, "cgroup.procs", W_OK, 0) == 0)
        return take_fd(&group);
    error_set_errno(err, "cannot write to the cgroup %s", path);
    error_advise(err, "start wicket where `systemctl --user` works or in a cgroup delegated to "
                      "you; in a container, set the limit on the container");
    return -1;
}

static int open_if_enabled(const char *path, const struct strings *controllers, struct error *err)
{
    AUTO_CLOSE int group = open_writable(path, err);

    if (group < 0)
        return -1;
    const char *missing = first_unlisted(group, "cgroup.subtree_control", controllers);
    if (missing == NULL)
        return take_fd(&group);
    error_set(err, "the cgroup %s does not hand the %s controller down", path, missing);
    return -1;
}

static bool vacate_group(int group, const char *path, struct error *err)
{
    AUTO(buffer_free) struct buffer members = {0};
    AUTO_FREE char *alone = xasprintf("%d\n", (int)getpid());

    /* The root group, the only one without cgroup.type, may hold processes all the same. */
    if (faccessat(group, "cgroup.type", F_OK, 0) != 0)
        return true;
    if (!procfs_read(group, "cgroup.procs", &members))
        return FAIL_ERRNO(err, "cannot list the processes of the cgroup %s", path);
    if (members.length == 0)
        return true;
    if (strcmp(members.data, alone) != 0) {
        error_set(err, "other processes share the cgroup %s", path);
        return ADVISE(err, "start wicket alone in a delegated cgroup; in a container, set the "
                           "limit on the container");
    }
    return ((mkdirat(group, SUPERVISOR_GROUP, 0755) == 0 || errno == EEXIST) &&
            procfs_write(group, SUPERVISOR_GROUP "/cgroup.procs", "0")) ||
           FAIL_ERRNO(err, "cannot make room in the cgroup %s", path);
}

static int enable_controllers(const char *path, const struct strings *controllers,
                              struct error *err)
{
    AUTO_CLOSE int group = open_writable(path, err);

    if (group < 0)
        return -1;
    const char *missing = first_unlisted(group, "cgroup.controllers", controllers);
    if (missing != NULL) {
        error_set(err, "the cgroup %s was not given the %s controller", path, missing);
        error_advise(err, "have it delegated; with systemd, run `sudo systemctl edit "
                          "user@.service`, set Delegate=pids memory cpu, and log in again");
        return -1;
    }
    if (!vacate_group(group, path, err))
        return -1;
    for (size_t i = 0; i < controllers->count; i++) {
        AUTO_FREE char *change = xasprintf("+%s", controllers->items[i]);
        if (!procfs_write(group, "cgroup.subtree_control", change)) {
            error_set_errno(err, "cannot turn on the %s controller in %s", change + 1, path);
            return -1;
        }
    }
    return take_fd(&group);
}

/* Beneath this process's group if possible, so that the limits on that still hold; else beside. */
static int obtain_directly(const struct strings *controllers, struct error *err)
{
    AUTO_FREE char *own = cgroup_own(err);

    if (own == NULL)
        return -1;
    AUTO_FREE char *parent = path_parent(own);
    if (strcmp(path_name(own), SUPERVISOR_GROUP) == 0)
        return enable_controllers(parent, controllers, err);
    const int group = enable_controllers(own, controllers, err);
    if (group >= 0 || !path_within(parent, CGROUP_MOUNT))
        return group;
    return open_if_enabled(parent, controllers, &(struct error){0});
}

/* Not by PATH, which may lead into a workspace. */
static const char *find_busctl(void)
{
    static const char *const places[] = {"/usr/bin/busctl", "/bin/busctl",
                                         "/run/current-system/sw/bin/busctl"};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (access(places[i], X_OK) == 0)
            return places[i];
    }
    return NULL;
}

/* Through busctl, so that no start has to load a D-Bus library. */
static bool request_scope(const char *unit, struct error *err)
{
    AUTO_FREE char *pid = xasprintf("%d", (int)getpid());
    /* clang-format off */
    const char *const words[] = {
        find_busctl(), geteuid() == 0 ? "--system" : "--user", "--quiet", "--timeout=20", "call",
        "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
        "StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3",
        "PIDs", "au", "1", pid,
        "Delegate", "b", "true",
        "CollectMode", "s", "inactive-or-failed",
        "0", NULL,
    };
    /* clang-format on */

    if (words[0] == NULL)
        return FAIL(err, "systemd's busctl is not installed");
    if (run_program(words[0], words, environ, err))
        return true;
    error_prefix(err, "systemd gave no scope");
    return false;
}

/* systemd answers before it acts, and the kernel has no event for being moved. */
static bool await_move(const char *unit, struct error *err)
{
    for (const int64_t deadline = clock_steady() + MOVE_TIMEOUT; clock_steady() < deadline;) {
        AUTO_FREE char *own = cgroup_own(err);
        if (own == NULL)
            return false;
        if (strcmp(path_name(own), unit) == 0)
            return true;
        (void)poll(NULL, 0, MOVE_POLL_INTERVAL);
    }
    return FAIL(err, "systemd did not move wicket into %s", unit);
}

/* Has systemd, the user's unless this is root, move this process to a new delegated scope. */
static bool enter_systemd_scope(struct error *err)
{
    AUTO_FREE char *unit = xasprintf("wicket-%d-%" PRId64 ".scope", (int)getpid(), clock_now());

    if (request_scope(unit, err) && await_move(unit, err))
        return true;
    if (geteuid() == 0)
        return ADVISE(err, "start D-Bus, or start wicket in a unit that has Delegate=yes");
    return ADVISE(err, "log in so that `busctl --user` works (not through su or sudo; it needs the "
                       "package dbus-user-session), or use a unit that has Delegate=yes");
}

/* A user manager of systemd 252 sets no xattr, so wicket's own units are known by name. */
static bool is_delegated(const char *path)
{
    return text_starts_with(path_name(path), "wicket-") ||
           getxattr(path, "user.delegate", NULL, 0) > 0 ||
           getxattr(path, "trusted.delegate", NULL, 0) > 0;
}

int cgroup_obtain(const struct strings *controllers, bool may_move, struct error *err)
{
    AUTO_FREE char *own = cgroup_own(err);

    if (own == NULL)
        return -1;
    if (!may_move)
        return open_if_enabled(own, controllers, err);
    if (access("/run/systemd/system", F_OK) != 0)
        return obtain_directly(controllers, err);
    /* Outside what it has delegated, systemd may take a controller away at any time. */
    const int group = is_delegated(own) ? obtain_directly(controllers, &(struct error){0}) : -1;
    if (group >= 0)
        return group;
    return enter_systemd_scope(err) ? obtain_directly(controllers, err) : -1;
}
