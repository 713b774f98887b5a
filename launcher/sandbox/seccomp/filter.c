#include "launcher/sandbox/seccomp/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.19: once the monitor has received a call, only a fatal signal interrupts it. */
enum { WAIT_KILLABLE = 1 << 5 };

static int load(const struct filter *filter, unsigned long flags)
{
    /* struct sock_fprog, with const. */
    const struct {
        unsigned short count;
        const struct sock_filter *steps;
    } program = {filter->count, filter->steps};

    /* Without the flag, kernels before 5.16 slow the whole run down with a Spectre mitigation. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

bool filter_load(const struct filter *filter, struct error *err)
{
    if (load(filter, 0) == 0)
        return true;
    error_set_errno(err, "cannot load the seccomp filter");
    return ADVISE(err, "wicket needs a kernel with CONFIG_SECCOMP_FILTER; see `wicket doctor`");
}

int filter_load_mediated(const struct filter *filter, struct error *err)
{
    int listener = load(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE);

    if (listener < 0 && errno == EINVAL)
        listener = load(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listener >= 0)
        return listener;
    error_set_errno(err, "cannot load the seccomp filter that hands calls to the monitor");
    if (err->number == EBUSY)
        error_advise(err, "a process can have only one, and this host's container runtime or "
                          "another sandbox has it; use --backend namespaces, without --trace");
    return -1;
}

bool filter_is_active(void)
{
    /* Unfiltered, this operation that does not exist gives another error. */
    return syscall(SYS_keyctl, -1, 0, 0, 0, 0) < 0 && errno == EPERM;
}
