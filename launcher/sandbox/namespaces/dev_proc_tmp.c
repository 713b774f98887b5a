#include "launcher/sandbox/namespaces/dev_proc_tmp.h"

#include "common/memory.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static int mount_new_at(int root, const char *path, const char *type, const char *const *options,
                        unsigned attributes, struct error *err)
{
    AUTO_CLOSE int mount = mount_create(type, options, attributes);
    AUTO_CLOSE int target = mount >= 0 ? open_o_path(root, path + 1) : -1;

    if (target >= 0 && mount_attach(mount, target))
        return take_fd(&mount);
    error_set_errno(err, "cannot mount %s in the sandbox", path);
    return -1;
}

int mount_tmpfs(int root, const char *path, const struct plan *plan, const struct landlock *ruleset,
                struct error *err)
{
    AUTO_FREE char *size = xasprintf("%" PRId64, plan->limits.tmp.value);
    const char *const options[] = {"mode", "1777", plan->limits.tmp.value > 0 ? "size" : NULL, size,
                                   NULL};
    AUTO_CLOSE int tmpfs = mount_new_at(root, path, "tmpfs", options, MOUNTED_PLAIN, err);

    if (tmpfs < 0 || !landlock_allow(ruleset, tmpfs, LANDLOCK_WRITE, err))
        return -1;
    return take_fd(&tmpfs);
}

/* A read-only mount still lets a device be written, and keeps root from changing its mode. */
static bool add_device(int directory, const char *name, const char *host_path, struct error *err)
{
    AUTO_CLOSE int device = open_o_path(AT_FDCWD, host_path);

    if (device < 0 && errno == ENOENT)
        return true;
    AUTO_CLOSE int target = device >= 0 && mknodat(directory, name, S_IFREG, 0) == 0
                                ? open_o_path(directory, name)
                                : -1;
    return (target >= 0 && mount_bind(device, target, MOUNTED_NO_SETUID | MOUNTED_READ_ONLY)) ||
           FAIL_ERRNO(err, "cannot mount %s in the sandbox", host_path);
}

/* The run has a /dev/pts of its own, so ttyname() needs another name for the user's terminal. */
static bool add_terminal(int directory, struct error *err)
{
    char path[PATH_MAX];

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (ttyname_r(fd, path, sizeof path) == 0)
            return add_device(directory, "console", path, err);
    }
    return true;
}

static bool add_device_links(int directory)
{
    static const char *const links[][2] = {
        {"fd", "/proc/self/fd"},       {"stdin", "/proc/self/fd/0"}, {"stdout", "/proc/self/fd/1"},
        {"stderr", "/proc/self/fd/2"}, {"ptmx", "pts/ptmx"},
    };

    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (symlinkat(links[i][1], directory, links[i][0]) != 0)
            return false;
    }
    return true;
}

bool mount_dev(int root, int directory, const struct plan *plan, const struct landlock *ruleset,
               struct error *err)
{
    static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                          "/dev/random", "/dev/urandom", "/dev/tty"};
    static const char *const pts_options[] = {"ptmxmode", "0666", "mode", "0620", NULL};

    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        if (!add_device(directory, devices[i] + sizeof "/dev", devices[i], err))
            return false;
    }
    if (!add_device_links(directory) || mkdirat(directory, "pts", 0755) != 0 ||
        mkdirat(directory, "shm", 0755) != 0)
        return FAIL_ERRNO(err, "cannot fill the sandbox's /dev");
    AUTO_CLOSE int pts = mount_new_at(root, "/dev/pts", "devpts", pts_options,
                                      MOUNTED_NO_SETUID | MOUNTED_NO_EXECUTE, err);
    AUTO_CLOSE int shm = pts >= 0 ? mount_tmpfs(root, "/dev/shm", plan, ruleset, err) : -1;
    return shm >= 0 && add_terminal(directory, err) &&
           landlock_allow(ruleset, directory, LANDLOCK_USE_DEVICE, err);
}

/* The kernel lets uid 0 write these without any capability. */
static bool protect_sysctls(int proc, struct error *err)
{
    static const char *const names[] = {"sys",  "sysrq-trigger", "irq",  "bus",           "fs",
                                        "acpi", "scsi",          "mtrr", "dynamic_debug", "driver"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_CLOSE int place = open_o_path(proc, names[i]);
        if (place < 0 ? errno != ENOENT : !mount_bind(place, place, MOUNTED_READ_ONLY))
            return FAIL_ERRNO(err, "cannot protect /proc/%s", names[i]);
    }
    return true;
}

bool mount_proc(int root, const struct plan *plan, bool is_root_outside,
                const struct landlock *ruleset, struct error *err)
{
    /* A nested sandbox has to write its uid_map. */
    const unsigned attributes =
        MOUNTED_PLAIN | MOUNTED_NO_EXECUTE | (plan->nested ? 0U : MOUNTED_READ_ONLY);
    AUTO_CLOSE int proc = mount_new_at(root, "/proc", "proc", NULL, attributes, err);

    if (proc < 0)
        return ADVISE(err, "a container that masks parts of /proc forbids this; there, use "
                           "--backend landlock, and see `wicket doctor`");
    return (!plan->nested || !is_root_outside || protect_sysctls(proc, err)) &&
           landlock_allow(ruleset, proc, LANDLOCK_READ, err);
}
