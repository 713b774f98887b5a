#include "broker/reader/confine.h"

#include "common/linux/landlock.h"
#include "common/linux/syscall_list.h"
#include "common/memory.h"

/* A second layer only: the reader opens nothing, so seccomp can do the whole job alone. */
static bool deny_all_with_landlock(struct error *err)
{
    if (landlock_abi() == 0)
        return true;
    AUTO(landlock_free) struct landlock ruleset = {.fd = -1};
    return landlock_begin(&ruleset, landlock_supported(), err) && landlock_enforce(&ruleset, err);
}

bool confine_reader(struct error *err)
{
    return deny_all_with_landlock(err) && allow_only_syscalls(NULL, 0, err);
}
