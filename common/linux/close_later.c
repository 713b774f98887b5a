#include "common/linux/close_later.h"

#include "common/channel.h"
#include "common/memory.h"
#include "common/platform.h"

/*
 * Sends the descriptor with SCM_RIGHTS to a socket that is itself in flight in its own queue, so
 * that unix_gc() drops the last reference. Older kernels run that in close(), which is no worse.
 */
void close_later(int *fd)
{
    int ends[2] = {-1, -1};

    if (*fd >= 0 && socket_pair(ends) && channel_send(ends[0], "", 1, *fd))
        (void)!channel_send(ends[0], "", 1, ends[1]);
    close_indirect(fd);
    close_indirect(&ends[1]);
    /* Last, since the release of a socket is what starts the collector. */
    close_indirect(&ends[0]);
}
