#include "common/provenance.h"

#include "common/memory.h"
#include "common/path.h"

#define NANOSECONDS INT64_C(1000000000)

bool provenance_writable_at(struct provenance *provenance, const char *path, int64_t stamp)
{
    /* Some file systems round down to one or two seconds. */
    const int64_t rounding = stamp % NANOSECONDS == 0 ? 2 * NANOSECONDS : 0;

    return provenance != NULL && stamp != 0 &&
           provenance->was_writable(provenance, path, stamp, stamp + rounding);
}

bool provenance_is_runs(struct provenance *provenance, const char *path,
                        const struct file_times *times)
{
    /* To make or rename a directory takes its parent; a file can be rewritten in place. */
    AUTO_FREE char *place = S_ISDIR(times->mode) ? path_parent(path) : xstrdup(path);

    return provenance_writable_at(provenance, place, times->changed) ||
           (times->born != times->changed &&
            provenance_writable_at(provenance, place, times->born));
}
