/*
 * The head file is one line, "SEQ HASH". It is written in place, because a rename would cost a
 * start more than the commit does, and under a lock, so that a slow writer cannot move it back.
 * It is never synced: a lost write only makes it lag.
 */
#include "schema/store/chain.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define LINE_SIZE 128
#define LOCK_ATTEMPTS 2000

/* Gives up after about two seconds, so that a stopped process cannot hang the others. */
static bool lock(int fd, int mode)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (flock(fd, mode | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    errno = EWOULDBLOCK;
    return false;
}

static bool parse(char *line, struct chain_link *head)
{
    char *hash = strchr(line, ' ');
    int64_t seq = 0;

    if (hash == NULL)
        return false;
    *hash++ = '\0';
    hash[strcspn(hash, "\n")] = '\0';
    if (!text_to_number(line, 0, INT64_MAX / 2, &seq) || !chain_is_hash(hash))
        return false;
    head->seq = seq;
    memcpy(head->hash, hash, sizeof head->hash);
    return true;
}

static bool read_locked(int fd, struct chain_link *head)
{
    char line[LINE_SIZE] = {0};

    if (pread(fd, line, sizeof line - 1, 0) < 0)
        return false;
    /* After a power cut, a first write may have left nothing, or zeros. */
    if (line[0] == '\0' || parse(line, head))
        return true;
    errno = EINVAL;
    return false;
}

bool head_read(const char *path, struct chain_link *head)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    *head = chain_origin();
    return fd >= 0 && lock(fd, LOCK_SH) && read_locked(fd, head);
}

bool head_advance(const char *path, const struct chain_link *link)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct chain_link head = chain_origin();
    char line[LINE_SIZE];
    int length = snprintf(line, sizeof line, "%" PRId64 " %s\n", link->seq, link->hash);

    if (fd < 0 || !lock(fd, LOCK_EX))
        return false;
    if (!read_locked(fd, &head) && (errno != EINVAL || ftruncate(fd, 0) != 0))
        return false;
    /* A greater number is never shorter, so nothing of the old line remains. */
    return head.seq >= link->seq || pwrite(fd, line, (size_t)length, 0) == length;
}
