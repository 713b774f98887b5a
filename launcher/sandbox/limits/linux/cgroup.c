#include "launcher/sandbox/limits/linux/cgroup.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A group that hands controllers down can hold no process, so wicket steps aside into this. */
#define SUPERVISOR_GROUP "wicket-supervisor"

enum { FILE_SIZE_LIMIT = 1 << 20, ENTRY_LIMIT = 4096 };

bool cgroup_read(int group, const char *file, struct buffer *content)
{
    AUTO_CLOSE int fd = openat(group, file, O_RDONLY | O_CLOEXEC);

    return fd >= 0 && read_all(fd, FILE_SIZE_LIMIT, content);
}

bool cgroup_write(int group, const char *file, const char *text)
{
    AUTO_CLOSE int fd = openat(group, file, O_WRONLY | O_CLOEXEC);

    return fd >= 0 && write_all(fd, text, strlen(text));
}

/* What follows `start` on the first line that begins with it, or NULL. */
static const char *after_line_start(const char *text, const char *start)
{
    while (text != NULL && !text_starts_with(text, start)) {
        text = strchr(text, '\n');
        text = text != NULL ? text + 1 : NULL;
    }
    return text != NULL ? text + strlen(start) : NULL;
}

int64_t cgroup_count(int group, const char *file, const char *key)
{
    AUTO(buffer_free) struct buffer content = {0};
    AUTO_FREE char *start = xasprintf("%s ", key);
    const char *number =
        cgroup_read(group, file, &content) ? after_line_start(buffer_text(&content), start) : NULL;

    return number != NULL ? strtoll(number, NULL, 10) : 0;
}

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

char *cgroup_own(struct error *err)
{
    AUTO(buffer_free) struct buffer groups = {0};
    struct statfs mount;

    if (statfs(CGROUP_MOUNT, &mount) != 0 || mount.f_type != CGROUP2_SUPER_MAGIC) {
        error_set(err, "%s is not cgroup v2", CGROUP_MOUNT);
        error_advise(err, "boot with systemd.unified_cgroup_hierarchy=1, or set the limit on the "
                          "container or virtual machine");
        return NULL;
    }
    const char *path = cgroup_read(AT_FDCWD, "/proc/self/cgroup", &groups)
                           ? after_line_start(buffer_text(&groups), "0::/")
                           : NULL;
    if (path == NULL || text_starts_with(path, "..")) {
        error_set(err, "this process's cgroup is not under %s", CGROUP_MOUNT);
        error_advise(err, "set the limit on the container or virtual machine");
        return NULL;
    }
    AUTO_FREE char *relative = xstrndup(path, strcspn(path, "\n"));
    return path_clean(CGROUP_MOUNT, relative[0] != '\0' ? relative : ".");
}

/* The first of the controllers that a file such as cgroup.controllers does not list, or NULL. */
static const char *first_unlisted(int group, const char *file, const struct strings *controllers)
{
    AUTO(buffer_free) struct buffer listed = {0};

    if (!cgroup_read(group, file, &listed))
        return controllers->items[0];
    const char *text = buffer_text(&listed);
    AUTO_FREE char *words = xasprintf(" %.*s ", (int)strcspn(text, "\n"), text);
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

static int open_if_ready(const char *path, const struct strings *controllers, struct error *err)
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

int cgroup_open_own(const struct strings *controllers, struct error *err)
{
    AUTO_FREE char *own = cgroup_own(err);

    return own != NULL ? open_if_ready(own, controllers, err) : -1;
}

static bool step_aside(int group, const char *path, struct error *err)
{
    AUTO(buffer_free) struct buffer members = {0};
    AUTO_FREE char *alone = xasprintf("%d\n", (int)getpid());

    /* The machine's root group, which alone has no type, is exempt from the rule. */
    if (faccessat(group, "cgroup.type", F_OK, 0) != 0)
        return true;
    if (!cgroup_read(group, "cgroup.procs", &members))
        return FAIL_ERRNO(err, "cannot list the processes of the cgroup %s", path);
    if (members.length == 0)
        return true;
    if (strcmp(members.data, alone) != 0) {
        error_set(err, "other processes share the cgroup %s", path);
        return ADVISE(err, "start wicket alone in a delegated cgroup; in a container, set the "
                           "limit on the container");
    }
    return ((mkdirat(group, SUPERVISOR_GROUP, 0755) == 0 || errno == EEXIST) &&
            cgroup_write(group, SUPERVISOR_GROUP "/cgroup.procs", "0")) ||
           FAIL_ERRNO(err, "cannot make room in the cgroup %s", path);
}

static int make_ready(const char *path, const struct strings *controllers, struct error *err)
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
    if (!step_aside(group, path, err))
        return -1;
    for (size_t i = 0; i < controllers->count; i++) {
        AUTO_FREE char *change = xasprintf("+%s", controllers->items[i]);
        if (!cgroup_write(group, "cgroup.subtree_control", change)) {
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
        return make_ready(parent, controllers, err);
    const int group = make_ready(own, controllers, err);
    if (group >= 0 || !path_within(parent, CGROUP_MOUNT))
        return group;
    return open_if_ready(parent, controllers, &(struct error){0});
}

/* A user manager of systemd 252 sets no mark, so wicket's own groups and units go by name. */
static bool is_delegated(const char *path)
{
    return text_starts_with(path_name(path), "wicket-") ||
           getxattr(path, "user.delegate", NULL, 0) > 0 ||
           getxattr(path, "trusted.delegate", NULL, 0) > 0;
}

int cgroup_obtain(const struct strings *controllers, struct error *err)
{
    AUTO_FREE char *own = cgroup_own(err);

    if (own == NULL)
        return -1;
    if (!cgroup_systemd_runs())
        return obtain_directly(controllers, err);
    /* Outside what it has delegated, systemd may take a controller away at any time. */
    const int group = is_delegated(own) ? obtain_directly(controllers, &(struct error){0}) : -1;
    if (group >= 0)
        return group;
    return cgroup_systemd_enter_scope(err) ? obtain_directly(controllers, err) : -1;
}
