#include "launcher/network/proxy/bulk.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#define PIPE_SIZE (1024 * 1024)

bool bulk_open(struct bulk *bulk, struct error *err)
{
    if (pipe2(bulk->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL_ERRNO(err, "cannot make a pipe");
    /* A failure only costs speed. */
    (void)fcntl(bulk->pipe[0], F_SETPIPE_SZ, PIPE_SIZE);
    /* So that a wake-up does not push the sender off its core, and each move is a larger one. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        (void)sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    return true;
}

static void drain(const struct bulk *bulk, size_t length, struct buffer *rest)
{
    char piece[65536];
    while (length > 0) {
        ssize_t count = read(bulk->pipe[0], piece, sizeof piece);
        /* Bytes left in the pipe would reach another connection. */
        if (count <= 0)
            _exit(STATUS_FAILED);
        buffer_add(rest, piece, (size_t)count);
        length -= (size_t)count;
    }
}

ssize_t bulk_move(const struct bulk *bulk, int from, int to, size_t most, struct buffer *rest)
{
    ssize_t taken = splice(from, NULL, bulk->pipe[1], NULL, most, SPLICE_F_NONBLOCK);
    if (taken <= 0)
        return taken < 0 && (errno == ECONNRESET || errno == ETIMEDOUT) ? -1 : 0;
    ssize_t given = splice(bulk->pipe[0], NULL, to, NULL, (size_t)taken, SPLICE_F_NONBLOCK);
    drain(bulk, (size_t)(given > 0 ? taken - given : taken), rest);
    return taken;
}
