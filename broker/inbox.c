#include "broker/inbox.h"

#include "broker/exchange.h"
#include "common/platform.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

bool inbox_open(int workspace, int *inbox, struct error *err)
{
    *inbox = open_nofollow(workspace, INBOX_PATH, O_RDONLY | O_DIRECTORY | O_NONBLOCK);
    if (*inbox >= 0 || errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES)
        return true;
    return FAIL_ERRNO(err, "cannot open " INBOX_PATH);
}

bool inbox_is_request_name(const char *name)
{
    return text_ends_with(name, REQUEST_SUFFIX);
}

static enum entry_type read_start(struct entry *entry)
{
    while (entry->length < sizeof entry->bytes) {
        ssize_t count =
            read(entry->fd, entry->bytes + entry->length, sizeof entry->bytes - entry->length);
        if (count == 0)
            return ENTRY_FILE;
        if (count < 0 && errno != EINTR)
            return ENTRY_FAILED;
        if (count > 0)
            entry->length += (size_t)count;
    }
    return ENTRY_OVERSIZED;
}

enum entry_type entry_read(int inbox, const char *name, struct entry *entry)
{
    entry->inbox = inbox;
    entry->name = name;
    entry->fd = -1;
    entry->length = 0;

    /* fstatat() first: open() on a device or a FIFO has side effects. */
    if (fstatat(inbox, name, &entry->status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || errno == EACCES ? ENTRY_GONE : ENTRY_FAILED;
    if (!S_ISREG(entry->status.st_mode))
        return ENTRY_UNREADABLE;
    entry->fd = openat(inbox, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (entry->fd < 0 && errno == ENOENT)
        return ENTRY_GONE;
    if (entry->fd < 0)
        return errno == EACCES || errno == ELOOP || errno == ENXIO ? ENTRY_UNREADABLE
                                                                   : ENTRY_FAILED;
    if (fstat(entry->fd, &entry->status) != 0)
        return ENTRY_FAILED;
    return S_ISREG(entry->status.st_mode) ? read_start(entry) : ENTRY_UNREADABLE;
}

static bool still_has_name(const struct entry *entry)
{
    struct stat now;
    return fstatat(entry->inbox, entry->name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
           now.st_dev == entry->status.st_dev && now.st_ino == entry->status.st_ino;
}

enum entry_type entry_claim(const struct entry *entry)
{
    /* Without flock() only the count of replays is off: the store takes a nonce once. */
    if (flock(entry->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return ENTRY_FAILED;
    return still_has_name(entry) ? ENTRY_FILE : ENTRY_GONE;
}

bool entry_remove(const struct entry *entry)
{
    if (!still_has_name(entry))
        return false;
    if (!S_ISDIR(entry->status.st_mode))
        return unlinkat(entry->inbox, entry->name, 0) == 0;
    if (unlinkat(entry->inbox, entry->name, AT_REMOVEDIR) == 0)
        return true;
    /* The broker never descends, so a directory with content only loses its suffix. */
    char aside[48];
    (void)snprintf(aside, sizeof aside, "rejected-%ju", (uintmax_t)entry->status.st_ino);
    return renameat(entry->inbox, entry->name, entry->inbox, aside) == 0;
}

void entry_close(struct entry *entry)
{
    close_indirect(&entry->fd);
}
