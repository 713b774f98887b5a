#include "launcher/linux/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

bool filter_load(const struct filter *filter, struct error *err)
{
    /* struct sock_fprog, with const. */
    const struct {
        unsigned short count;
        const struct sock_filter *steps;
    } program = {filter->count, filter->steps};

    /* Without the flag, kernels before 5.16 slow the whole run down with a Spectre mitigation. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0)
        return true;
    error_set_errno(err, "cannot load the seccomp filter");
    return ADVISE(err, "wicket needs a kernel with CONFIG_SECCOMP_FILTER; see `wicket doctor`");
}

bool filter_is_active(void)
{
    /* Unfiltered, this operation that does not exist gives another error. */
    return syscall(SYS_keyctl, -1, 0, 0, 0, 0) < 0 && errno == EPERM;
}
