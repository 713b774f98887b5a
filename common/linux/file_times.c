#include "common/provenance.h"

#include <fcntl.h>

static int64_t nanoseconds(struct statx_timestamp stamp)
{
    return (stamp.tv_sec * INT64_C(1000000000)) + stamp.tv_nsec;
}

bool file_times_at(int directory, const char *name, struct file_times *times)
{
    struct statx status;

    if (statx(directory, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
              STATX_TYPE | STATX_UID | STATX_CTIME | STATX_BTIME, &status) != 0)
        return false;
    *times = (struct file_times){
        .mode = status.stx_mode,
        .owner = status.stx_uid,
        .born = (status.stx_mask & STATX_BTIME) != 0 ? nanoseconds(status.stx_btime) : 0,
        .changed = nanoseconds(status.stx_ctime),
    };
    return true;
}
