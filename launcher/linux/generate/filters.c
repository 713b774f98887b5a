/*
 * The seccomp filters of a run. This program runs during the build and prints them as C, because
 * compiling a filter takes longer than all the rest of a start.
 */
#include <errno.h>
#include <linux/filter.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define REFUSE_ALL(filter, names, number) refuse_all(filter, names, COUNT_OF(names), number)

/* State that no namespace separates from the host's. */
static const char *const shared_state[] = {
    "add_key",       "keyctl",       "request_key", "syslog",         "acct",
    "quotactl",      "quotactl_fd",  "swapon",      "swapoff",        "reboot",
    "kexec_load",    "kexec_file_load", "init_module", "finit_module", "delete_module",
    "settimeofday",  "clock_settime", "iopl",       "ioperm",         "open_by_handle_at",
    "fanotify_init", "vhangup",
};

/* Large or risky parts of the kernel. What io_uring does is also out of a filter's sight. */
static const char *const attack_surface[] = {
    "io_uring_setup", "io_uring_enter", "io_uring_register", "bpf",   "perf_event_open",
    "userfaultfd",    "uselib",         "move_pages",        "mbind", "migrate_pages",
    "get_mempolicy",  "set_mempolicy",  "pidfd_getfd",       "kcmp",
};

static const char *const rearranging[] = {
    "unshare", "setns", "mount", "umount", "umount2", "pivot_root", "chroot",
};

/* ENOSYS sends libraries back to the older calls, whose flags a filter can see. */
static const char *const newer_rearranging[] = {
    "clone3", "open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "mount_setattr",
};

static void check(int result, const char *step)
{
    if (result < 0) {
        (void)fprintf(stderr, "seccomp filter: %s: %s\n", step, strerror(-result));
        exit(EXIT_FAILURE);
    }
}

static void refuse_all(scmp_filter_ctx filter, const char *const *names, size_t count,
                       unsigned number)
{
    for (size_t i = 0; i < count; i++)
        check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(number),
                               seccomp_syscall_resolve_name(names[i]), 0),
              names[i]);
}

static void refuse_when(scmp_filter_ctx filter, int call, unsigned number,
                        struct scmp_arg_cmp condition)
{
    check(seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(number), call, 1, &condition), "a rule");
}

/* These type into the user's terminal or take it over. The kernel reads only the low 32 bits. */
static void refuse_terminal_injection(scmp_filter_ctx filter)
{
    static const scmp_datum_t requests[] = {TIOCSTI, TIOCLINUX, TIOCSETD, TIOCCONS};

    for (size_t i = 0; i < COUNT_OF(requests); i++)
        refuse_when(filter, SCMP_SYS(ioctl), EPERM,
                    SCMP_A1(SCMP_CMP_MASKED_EQ, 0xffffffff, requests[i]));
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
    REFUSE_ALL(filter, rearranging, EPERM);
    REFUSE_ALL(filter, newer_rearranging, ENOSYS);
    refuse_when(filter, SCMP_SYS(clone), EPERM,
                SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER));
}

/* A call of any other architecture, x32 included, kills the process. */
static scmp_filter_ctx begin_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    check(filter != NULL ? 0 : -ENOMEM, "start");
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "attribute");
    check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "attribute");
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        check(seccomp_arch_add(filter, SCMP_ARCH_X86), "32-bit programs");
    REFUSE_ALL(filter, shared_state, EPERM);
    REFUSE_ALL(filter, attack_surface, EPERM);
    refuse_terminal_injection(filter);
    refuse_rare_sockets(filter);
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

int main(void)
{
    scmp_filter_ctx standard = begin_filter();

    (void)puts("#include \"launcher/linux/filter.h\"");
    refuse_namespaces(standard);
    print_filter("standard_filter", standard);
    print_filter("nesting_filter", begin_filter());
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
