/* Moves bytes between sockets without copying them, where the system can: see linux/ and macos/. */
#ifndef WICKET_LAUNCHER_NETWORK_PROXY_BULK_H
#define WICKET_LAUNCHER_NETWORK_PROXY_BULK_H

#include "common/buffer.h"
#include "common/error.h"

#include <sys/types.h>

/* Empty between calls, so one serves every connection. */
struct bulk {
    int pipe[2];
};

MUST_CHECK bool bulk_open(struct bulk *bulk, struct error *err);
/*
 * Takes up to `most` bytes from `from`; what `to` does not accept at once is added to `rest`.
 * Returns how many it took, -1 if `from` was reset, or 0, which leaves it to read() to say why.
 */
ssize_t bulk_move(const struct bulk *bulk, int from, int to, size_t most, struct buffer *rest);

#endif
