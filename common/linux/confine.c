#include "common/confine.h"

#include "common/file.h"
#include "common/linux/landlock.h"
#include "common/linux/syscall_list.h"
#include "common/platform.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Not openat2(), whose flags a filter cannot see: before Linux 6.2, Landlock allows O_TRUNC. */
static const struct allowed_syscall reading_calls[] = {
    {SCMP_SYS(openat), 1, {{2, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY}}},
    {SCMP_SYS(fcntl), 1, {{1, SCMP_CMP_EQ, F_GETFL, 0}}},
    {SCMP_SYS(fcntl), 1, {{1, SCMP_CMP_EQ, F_SETFD, 0}}},
    {SCMP_SYS(fcntl), 1, {{1, SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0}}},
    {.number = SCMP_SYS(stat)},
    {.number = SCMP_SYS(lstat)},
    {.number = SCMP_SYS(fstat)},
    {.number = SCMP_SYS(newfstatat)},
    {.number = SCMP_SYS(statx)},
    {.number = SCMP_SYS(access)},
    {.number = SCMP_SYS(faccessat)},
    {.number = SCMP_SYS(faccessat2)},
    {.number = SCMP_SYS(readlink)},
    {.number = SCMP_SYS(readlinkat)},
    {.number = SCMP_SYS(getdents64)},
    {.number = SCMP_SYS(lseek)},
    {.number = SCMP_SYS(geteuid)},
};

/* RLIMIT_DATA counts what is mapped already, which is the sixth number of statm, in pages. */
static bool limit_memory(struct error *err)
{
    AUTO_CLOSE int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    AUTO(buffer_free) struct buffer text = {0};
    struct rlimit limit;
    rlim_t pages = 0;

    if (fd < 0 || !read_all(fd, 1024, &text) || getrlimit(RLIMIT_DATA, &limit) != 0)
        return FAIL_ERRNO(err, "cannot tell how much memory is in use");
    char *at = text.data;
    for (int i = 0; i < 6; i++)
        pages = strtoull(at, &at, 10);
    const rlim_t most = pages * (rlim_t)sysconf(_SC_PAGESIZE) + CONFINED_MEMORY_LIMIT;
    limit.rlim_cur = limit.rlim_max = most < limit.rlim_max ? most : limit.rlim_max;
    return setrlimit(RLIMIT_DATA, &limit) == 0 || FAIL_ERRNO(err, "cannot limit memory");
}

static bool restrict_files(const struct strings *readable, struct error *err)
{
    AUTO(landlock_free) struct landlock ruleset = {.fd = -1};

    /* With nothing to read, seccomp can do the whole job. */
    if (readable == NULL && landlock_abi() == 0)
        return true;
    if (!landlock_begin(&ruleset, landlock_supported(), err))
        return false;
    for (size_t i = 0; readable != NULL && i < readable->count; i++) {
        AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, readable->items[i], O_PATH);
        if (fd >= 0 && !landlock_allow(&ruleset, fd, LANDLOCK_READ_FILE | LANDLOCK_READ_DIR, err))
            return false;
    }
    return landlock_enforce(&ruleset, err);
}

bool confine_process(const struct strings *readable, struct error *err)
{
    return limit_memory(err) && restrict_files(readable, err) &&
           allow_only_syscalls(reading_calls, readable != NULL ? COUNT_OF(reading_calls) : 0, err);
}
