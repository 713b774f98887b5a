/* The system calls that --trace watches. The filters are generated from this table too. */
#ifndef WICKET_LAUNCHER_SANDBOX_SECCOMP_TRACED_CALLS_H
#define WICKET_LAUNCHER_SANDBOX_SECCOMP_TRACED_CALLS_H

#include "launcher/sandbox/launch.h"

#include <seccomp.h>

enum path_style {
    FOLLOW,     /* a link at the path's end is followed */
    NOFOLLOW,   /* it is not */
    LINK_FLAGS, /* AT_SYMLINK_NOFOLLOW says which */
    OPEN_FLAGS, /* O_NOFOLLOW says which, and the other flags give the use */
    OPEN_HOW,   /* the same, but the argument points to them */
    ADDRESS,    /* a socket's, and in place of the flags comes its length */
};

/* One path among a call's arguments, which are given by their place. */
struct traced_path {
    int call; /* negative where this architecture lacks it */
    enum use use;
    int path;
    bool has_directory; /* a descriptor comes right before the path */
    enum path_style style;
    int flags;
};

static const struct traced_path traced_paths[] = {
    {SCMP_SYS(open), USE_READ, 0, false, OPEN_FLAGS, 1},
    {SCMP_SYS(openat), USE_READ, 1, true, OPEN_FLAGS, 2},
    {SCMP_SYS(openat2), USE_READ, 1, true, OPEN_HOW, 2},
    {SCMP_SYS(execve), USE_EXECUTE, 0, false, FOLLOW, 0},
    {SCMP_SYS(execveat), USE_EXECUTE, 1, true, LINK_FLAGS, 4},
    {SCMP_SYS(connect), USE_READ, 1, false, ADDRESS, 2},

    {SCMP_SYS(stat), USE_LOOK, 0, false, FOLLOW, 0},
    {SCMP_SYS(lstat), USE_LOOK, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(newfstatat), USE_LOOK, 1, true, LINK_FLAGS, 3},
    {SCMP_SYS(statx), USE_LOOK, 1, true, LINK_FLAGS, 2},
    {SCMP_SYS(access), USE_LOOK, 0, false, FOLLOW, 0},
    {SCMP_SYS(faccessat), USE_LOOK, 1, true, FOLLOW, 0},
    {SCMP_SYS(faccessat2), USE_LOOK, 1, true, LINK_FLAGS, 3},
    {SCMP_SYS(readlink), USE_LOOK, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(readlinkat), USE_LOOK, 1, true, NOFOLLOW, 0},
    {SCMP_SYS(chdir), USE_LOOK, 0, false, FOLLOW, 0},

    {SCMP_SYS(creat), USE_CREATE, 0, false, FOLLOW, 0},
    {SCMP_SYS(truncate), USE_WRITE, 0, false, FOLLOW, 0},
    {SCMP_SYS(chmod), USE_WRITE, 0, false, FOLLOW, 0},
    {SCMP_SYS(fchmodat), USE_WRITE, 1, true, FOLLOW, 0},

    {SCMP_SYS(mkdir), USE_MAKE, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(mkdirat), USE_MAKE, 1, true, NOFOLLOW, 0},
    {SCMP_SYS(mknod), USE_MAKE, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(mknodat), USE_MAKE, 1, true, NOFOLLOW, 0},
    {SCMP_SYS(symlink), USE_MAKE, 1, false, NOFOLLOW, 0},
    {SCMP_SYS(symlinkat), USE_MAKE, 2, true, NOFOLLOW, 0},
    {SCMP_SYS(link), USE_MAKE, 1, false, NOFOLLOW, 0},
    {SCMP_SYS(linkat), USE_MAKE, 3, true, NOFOLLOW, 0},

    {SCMP_SYS(unlink), USE_REMOVE, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(unlinkat), USE_REMOVE, 1, true, NOFOLLOW, 0},
    {SCMP_SYS(rmdir), USE_REMOVE, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(rename), USE_REMOVE, 0, false, NOFOLLOW, 0},
    {SCMP_SYS(rename), USE_REPLACE, 1, false, NOFOLLOW, 0},
    {SCMP_SYS(renameat), USE_REMOVE, 1, true, NOFOLLOW, 0},
    {SCMP_SYS(renameat), USE_REPLACE, 3, true, NOFOLLOW, 0},
    {SCMP_SYS(renameat2), USE_REMOVE, 1, true, NOFOLLOW, 0},
    {SCMP_SYS(renameat2), USE_REPLACE, 3, true, NOFOLLOW, 0},
};

#endif
