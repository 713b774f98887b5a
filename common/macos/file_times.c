#include "common/platform.h"
#include "common/provenance.h"

#include <fcntl.h>

bool file_times_at(int directory, const char *name, struct file_times *times)
{
    struct stat status;

    if ((*name == '\0' ? fstat(directory, &status)
                       : fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW)) != 0)
        return false;
    /* setattrlist() sets any birth time, so this may wrap. */
    const uint64_t born = ((uint64_t)status.st_birthtimespec.tv_sec * 1000000000U) +
                          (uint64_t)status.st_birthtimespec.tv_nsec;
    *times = (struct file_times){status.st_mode, status.st_uid, (int64_t)(born % (INT64_MAX / 2)),
                                 stat_changed(&status)};
    return true;
}
