#include "common/linux/privileges.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool privileges_drop(struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return FAIL_ERRNO(err, "cannot set no_new_privs");
    /* EINVAL: past the last capability. EPERM: no CAP_SETPCAP, and no_new_privs is enough. */
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
        capability++;
    if (errno != EINVAL && errno != EPERM)
        return FAIL_ERRNO(err, "cannot empty the capability bounding set");
    return syscall(SYS_capset, &header, none) == 0 || FAIL_ERRNO(err, "cannot drop capabilities");
}

bool privileges_are_dropped(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {{0}};

    return syscall(SYS_capget, &header, held) == 0 &&
           (held[0].permitted | held[1].permitted) == 0 &&
           prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1;
}
