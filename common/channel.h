/* Fixed-size messages between wicket's own processes, over a blocking socket_pair(). */
#ifndef WICKET_COMMON_CHANNEL_H
#define WICKET_COMMON_CHANNEL_H

#include "common/error.h"

#include <stddef.h>

/* Sends a copy of the descriptor `passed` along, unless it is -1. Never raises SIGPIPE. */
MUST_CHECK bool channel_send(int channel, const void *message, size_t size, int passed);
/*
 * Fails with EPIPE once the peer is gone. `passed` gets the descriptor that came along, or -1;
 * if it is NULL, such a descriptor is closed.
 */
MUST_CHECK bool channel_receive(int channel, void *message, size_t size, int *passed);

#endif
