/*
 * The seccomp filters of a run. This program runs during the build and prints them as C, because
 * compiling a filter takes longer than all the rest of a start.
 */
#include "launcher/sandbox/seccomp/traced_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LOW_HALF(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value)
#define HAS_FLAG(argument, flag) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, flag, flag)
#define RULE(filter, action, call, ...)                                                            \
    add_rule(filter, action, call, (struct scmp_arg_cmp[]){__VA_ARGS__},                           \
             COUNT_OF(((struct scmp_arg_cmp[]){__VA_ARGS__})))
#define REFUSE_ALL(filter, names, number)                                                          \
    add_all(filter, SCMP_ACT_ERRNO(number), names, COUNT_OF(names))
#define MEDIATE_ALL(filter, names) add_all(filter, SCMP_ACT_NOTIFY, names, COUNT_OF(names))

/* State that no namespace separates from the host's. */
static const char *const shared_state[] = {
    "add_key",       "keyctl",          "request_key", "syslog",       "acct",
    "quotactl",      "quotactl_fd",     "swapon",      "swapoff",      "reboot",
    "kexec_load",    "kexec_file_load", "init_module", "finit_module", "delete_module",
    "settimeofday",  "clock_settime",   "iopl",        "ioperm",       "open_by_handle_at",
    "fanotify_init", "vhangup",
};

/* Large or risky parts of the kernel. What io_uring does is also out of a filter's sight. */
static const char *const attack_surface[] = {
    "io_uring_setup", "io_uring_enter", "io_uring_register", "bpf",   "perf_event_open",
    "userfaultfd",    "uselib",         "move_pages",        "mbind", "migrate_pages",
    "get_mempolicy",  "set_mempolicy",  "pidfd_getfd",       "kcmp",
};

static const char *const namespace_calls[] = {
    "unshare", "setns", "mount", "umount", "umount2", "pivot_root", "chroot",
};

/* ENOSYS sends libraries back to the older calls, whose flags a filter can see. */
static const char *const newer_namespace_calls[] = {
    "clone3", "open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "mount_setattr",
};

static void check(int result, const char *step)
{
    if (result < 0) {
        (void)fprintf(stderr, "seccomp filter: %s: %s\n", step, strerror(-result));
        exit(EXIT_FAILURE);
    }
}

static void add_rule(scmp_filter_ctx filter, uint32_t action, int call,
                     const struct scmp_arg_cmp *conditions, size_t count)
{
    check(seccomp_rule_add_array(filter, action, call, (unsigned)count, conditions), "a rule");
}

static void add_all(scmp_filter_ctx filter, uint32_t action, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(names[i]), 0),
              names[i]);
}

static void refuse_when(scmp_filter_ctx filter, int call, unsigned number,
                        struct scmp_arg_cmp condition)
{
    add_rule(filter, SCMP_ACT_ERRNO(number), call, &condition, 1);
}

/* These type into the user's terminal or take it over. The kernel reads only the low 32 bits. */
static void refuse_terminal_injection(scmp_filter_ctx filter)
{
    static const scmp_datum_t requests[] = {TIOCSTI, TIOCLINUX, TIOCSETD, TIOCCONS};

    for (size_t i = 0; i < COUNT_OF(requests); i++)
        refuse_when(filter, SCMP_SYS(ioctl), EPERM, LOW_HALF(1, requests[i]));
}

/* Some, such as AF_VSOCK, lead out of a network namespace. */
static void refuse_rare_sockets(scmp_filter_ctx filter)
{
    for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; family++) {
        if (family != AF_INET6)
            refuse_when(filter, SCMP_SYS(socket), EAFNOSUPPORT, SCMP_A0(SCMP_CMP_EQ, family, 0));
    }
    refuse_when(filter, SCMP_SYS(socket), EAFNOSUPPORT, SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0));
}

static void refuse_namespaces(scmp_filter_ctx filter)
{
    REFUSE_ALL(filter, namespace_calls, EPERM);
    REFUSE_ALL(filter, newer_namespace_calls, ENOSYS);
    refuse_when(filter, SCMP_SYS(clone), EPERM, HAS_FLAG(0, CLONE_NEWUSER));
}

/* A call of any other architecture, x32 included, kills the process. */
static scmp_filter_ctx begin_native(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    check(filter != NULL ? 0 : -ENOMEM, "start");
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "attribute");
    return filter;
}

static scmp_filter_ctx make_standard(bool nesting)
{
    scmp_filter_ctx filter = begin_native();

    check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "attribute");
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        check(seccomp_arch_add(filter, SCMP_ARCH_X86), "32-bit programs");
    REFUSE_ALL(filter, shared_state, EPERM);
    REFUSE_ALL(filter, attack_surface, EPERM);
    refuse_terminal_injection(filter);
    refuse_rare_sockets(filter);
    if (!nesting)
        refuse_namespaces(filter);
    return filter;
}

static void print_filter(const char *name, scmp_filter_ctx filter)
{
    FILE *program = tmpfile();
    struct sock_filter step;
    unsigned count = 0;

    check(program != NULL ? seccomp_export_bpf(filter, fileno(program)) : -errno, name);
    check(fseek(program, 0, SEEK_SET) == 0 ? 0 : -errno, name);
    (void)printf("static const struct sock_filter %s_steps[] = {\n", name);
    for (; fread(&step, sizeof step, 1, program) == 1; count++)
        (void)printf("{%u, %u, %u, %uU},\n", step.code, step.jt, step.jf, step.k);
    (void)printf("};\nconst struct filter %s = {%s_steps, %u};\n", name, name, count);
    check(ferror(program) == 0 && fclose(program) == 0 ? 0 : -EIO, name);
    seccomp_release(filter);
}

/*
 * The rest is for the landlock backend, whose runs share the host's files, network and pids. It
 * allows no 32-bit x86 call, since socketcall() has its arguments in memory.
 */

enum { SOCKET_TYPE_MASK = 0xf, IOPRIO_OF_PROCESS = 1, PRIORITY_OF_PROCESS = 0 };
/* Numbers from 424 on are the same everywhere, and may be newer than libseccomp. */
enum {
    FCHMODAT2 = 452,
    SETXATTRAT = 463,
    REMOVEXATTRAT = 466,
    FILE_SETATTR = 469,
    LAST_CALL = 511
};

static const char *const shared_ipc[] = {
    "shmget", "shmat",  "shmctl", "semget", "semop",   "semtimedop", "semctl",
    "msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink",
};

/* Refused with ENOTSUP, as on a file system without extended attributes. */
static const char *const changing_attributes[] = {
    "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr",
};

static const char *const changing_metadata[] = {
    "chmod",    "fchmod", "fchmodat", "chown",     "lchown",    "fchown",
    "fchownat", "utime",  "utimes",   "futimesat", "utimensat", "truncate",
};

static const char *const connecting[] = {"connect", "listen"};

static const char *const signalling[] = {
    "kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo",
};

static void refuse_family(scmp_filter_ctx filter, scmp_datum_t family)
{
    refuse_when(filter, SCMP_SYS(socket), EACCES, LOW_HALF(0, family));
}

static void refuse_type(scmp_filter_ctx filter, int call, scmp_datum_t family, scmp_datum_t type)
{
    RULE(filter, SCMP_ACT_ERRNO(EACCES), call, LOW_HALF(0, family),
         SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, type));
}

static void refuse_all_but_tcp(scmp_filter_ctx filter, scmp_datum_t family)
{
    for (scmp_datum_t type = SOCK_STREAM + 1; type <= SOCK_PACKET; type++)
        refuse_type(filter, SCMP_SYS(socket), family, type);
    /* SCTP and Multipath TCP; no lower protocol has streams. */
    RULE(filter, SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket), LOW_HALF(0, family),
         SCMP_A2(SCMP_CMP_GT, IPPROTO_TCP, 0));
}

static void refuse_option(scmp_filter_ctx filter, scmp_datum_t level, scmp_datum_t option)
{
    RULE(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(setsockopt), LOW_HALF(1, level),
         LOW_HALF(2, option));
}

/* Leaves connect() as the only way to choose where a packet goes. */
static scmp_filter_ctx make_only_tcp(void)
{
    scmp_filter_ctx filter = begin_native();

    refuse_all_but_tcp(filter, AF_INET);
    refuse_all_but_tcp(filter, AF_INET6);
    refuse_when(filter, SCMP_SYS(sendto), EOPNOTSUPP, HAS_FLAG(3, MSG_FASTOPEN));
    refuse_when(filter, SCMP_SYS(sendmsg), EOPNOTSUPP, HAS_FLAG(2, MSG_FASTOPEN));
    refuse_when(filter, SCMP_SYS(sendmmsg), EOPNOTSUPP, HAS_FLAG(3, MSG_FASTOPEN));
    /* Source routes. */
    refuse_option(filter, IPPROTO_IP, IP_OPTIONS);
    refuse_option(filter, IPPROTO_IPV6, IPV6_RTHDR);
    refuse_option(filter, IPPROTO_IPV6, IPV6_2292PKTOPTIONS);
    return filter;
}

static scmp_filter_ctx make_no_internet(void)
{
    scmp_filter_ctx filter = begin_native();

    refuse_family(filter, AF_INET);
    refuse_family(filter, AF_INET6);
    return filter;
}

/* A datagram can be addressed to any socket, even from one of a pair. SOCK_RAW is a synonym. */
static scmp_filter_ctx make_no_unix(bool streams_too)
{
    scmp_filter_ctx filter = begin_native();

    refuse_type(filter, SCMP_SYS(socketpair), AF_UNIX, SOCK_DGRAM);
    refuse_type(filter, SCMP_SYS(socketpair), AF_UNIX, SOCK_RAW);
    if (streams_too) {
        refuse_family(filter, AF_UNIX);
    } else {
        refuse_type(filter, SCMP_SYS(socket), AF_UNIX, SOCK_DGRAM);
        refuse_type(filter, SCMP_SYS(socket), AF_UNIX, SOCK_RAW);
    }
    return filter;
}

static void refuse_opening(scmp_filter_ctx filter, scmp_datum_t mask, scmp_datum_t flags)
{
    refuse_when(filter, SCMP_SYS(open), EACCES, SCMP_A1(SCMP_CMP_MASKED_EQ, mask, flags));
    refuse_when(filter, SCMP_SYS(openat), EACCES, SCMP_A2(SCMP_CMP_MASKED_EQ, mask, flags));
}

/* Before ABI 3, Landlock lets a file be truncated by an open that does not ask to write. */
static scmp_filter_ctx make_no_truncation(void)
{
    scmp_filter_ctx filter = begin_native();

    refuse_opening(filter, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC);
    refuse_opening(filter, O_ACCMODE, O_ACCMODE);
    add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), NULL, 0);
    return filter;
}

static void mediate_metadata(scmp_filter_ctx filter)
{
    /* These work on what is open only for reading, and Landlock sees none of them. */
    static const scmp_datum_t requests[] = {
        FS_IOC_SETFLAGS,
        FS_IOC_FSSETXATTR,
        FS_IOC_SETVERSION,
        FS_IOC_ENABLE_VERITY,
        FS_IOC_SET_ENCRYPTION_POLICY,
        BTRFS_IOC_SNAP_CREATE,
        BTRFS_IOC_SNAP_CREATE_V2,
        BTRFS_IOC_SUBVOL_CREATE,
        BTRFS_IOC_SUBVOL_CREATE_V2,
        BTRFS_IOC_SNAP_DESTROY,
        BTRFS_IOC_SNAP_DESTROY_V2,
        BTRFS_IOC_SUBVOL_SETFLAGS,
    };
    static const int newer_calls[] = {FCHMODAT2, SETXATTRAT, REMOVEXATTRAT};

    MEDIATE_ALL(filter, changing_metadata);
    REFUSE_ALL(filter, changing_attributes, ENOTSUP);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        refuse_when(filter, SCMP_SYS(ioctl), ENOTSUP, LOW_HALF(1, requests[i]));
    for (size_t i = 0; i < COUNT_OF(newer_calls); i++)
        add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), newer_calls[i], NULL, 0);
    /* What a future call can change is not known. */
    for (int call = FILE_SETATTR; call <= LAST_CALL; call++)
        add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), call, NULL, 0);
}

static void mediate_priority(scmp_filter_ctx filter, int call, scmp_datum_t of_process)
{
    RULE(filter, SCMP_ACT_NOTIFY, call, SCMP_A0(SCMP_CMP_EQ, of_process, 0),
         SCMP_A1(SCMP_CMP_NE, 0, 0));
    refuse_when(filter, call, EPERM, SCMP_A0(SCMP_CMP_NE, of_process, 0));
}

/* A pid of 0 is the caller. */
static void mediate_scheduling(scmp_filter_ctx filter)
{
    static const int calls[] = {SCMP_SYS(prlimit64), SCMP_SYS(sched_setaffinity),
                                SCMP_SYS(sched_setattr), SCMP_SYS(sched_setparam),
                                SCMP_SYS(sched_setscheduler)};

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        RULE(filter, SCMP_ACT_NOTIFY, calls[i], SCMP_A0(SCMP_CMP_NE, 0, 0));
    mediate_priority(filter, SCMP_SYS(setpriority), PRIORITY_OF_PROCESS);
    mediate_priority(filter, SCMP_SYS(ioprio_set), IOPRIO_OF_PROCESS);
}

/* Before Landlock ABI 6. With F_SETOWN and F_SETSIG, a descriptor can signal any process. */
static void mediate_signals(scmp_filter_ctx filter)
{
    MEDIATE_ALL(filter, signalling);
    add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(pidfd_send_signal), NULL, 0);
    RULE(filter, SCMP_ACT_NOTIFY, SCMP_SYS(fcntl), LOW_HALF(1, F_SETOWN));
    refuse_when(filter, SCMP_SYS(fcntl), EPERM, LOW_HALF(1, F_SETOWN_EX));
    refuse_when(filter, SCMP_SYS(fcntl), EPERM, LOW_HALF(1, F_SETSIG));
    refuse_when(filter, SCMP_SYS(ioctl), EPERM, LOW_HALF(1, FIOSETOWN));
    refuse_when(filter, SCMP_SYS(ioctl), EPERM, LOW_HALF(1, SIOCSPGRP));
}

static scmp_filter_ctx make_mediated(bool signals_too)
{
    scmp_filter_ctx filter = begin_native();

    mediate_metadata(filter);
    mediate_scheduling(filter);
    if (signals_too)
        mediate_signals(filter);
    MEDIATE_ALL(filter, connecting);
    /* Once the monitor is dead the kernel allows a new listener, which could allow these calls. */
    refuse_when(filter, SCMP_SYS(seccomp), EBUSY, HAS_FLAG(1, SECCOMP_FILTER_FLAG_NEW_LISTENER));
    RULE(filter, SCMP_ACT_NOTIFY, SCMP_SYS(ioctl), LOW_HALF(1, TIOCGPTPEER));
    REFUSE_ALL(filter, shared_ipc, ENOSYS);
    RULE(filter, SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket), LOW_HALF(0, AF_NETLINK),
         SCMP_A2(SCMP_CMP_NE, NETLINK_ROUTE, 0));
    refuse_when(filter, SCMP_SYS(socketpair), EAFNOSUPPORT, SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0));
    return filter;
}

static scmp_filter_ctx with_trace(scmp_filter_ctx filter)
{
    for (size_t i = 0; i < COUNT_OF(traced_paths); i++)
        add_rule(filter, SCMP_ACT_NOTIFY, traced_paths[i].call, NULL, 0);
    return filter;
}

static scmp_filter_ctx make_traced(void)
{
    scmp_filter_ctx filter = begin_native();

    /* 32-bit programs run, but are not traced. */
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW), "attribute");
    return with_trace(filter);
}

int main(void)
{
    /* The level that has SCMP_ACT_NOTIFY, whatever kernel the build runs on. */
    check(seccomp_api_set(5), "libseccomp 2.5 or later");
    (void)puts("#include \"launcher/sandbox/seccomp/filter.h\"");
    print_filter("standard_filter", make_standard(false));
    print_filter("nesting_filter", make_standard(true));
    print_filter("only_tcp_filter", make_only_tcp());
    print_filter("no_internet_filter", make_no_internet());
    print_filter("no_unix_datagrams_filter", make_no_unix(false));
    print_filter("no_unix_sockets_filter", make_no_unix(true));
    print_filter("no_truncation_filter", make_no_truncation());
    print_filter("mediated_filter", make_mediated(false));
    print_filter("mediated_signals_filter", make_mediated(true));
    print_filter("traced_filter", make_traced());
    print_filter("traced_mediated_filter", with_trace(make_mediated(false)));
    print_filter("traced_mediated_signals_filter", with_trace(make_mediated(true)));
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
