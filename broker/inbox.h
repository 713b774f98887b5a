/* Reads files in a directory that the agent controls: follows no link, and never blocks. */
#ifndef WICKET_BROKER_INBOX_H
#define WICKET_BROKER_INBOX_H

#include "broker/request_format.h"
#include "common/error.h"

#include <sys/stat.h>

enum entry_type {
    ENTRY_FILE,
    ENTRY_OVERSIZED,  /* `bytes` has only its start */
    ENTRY_UNREADABLE, /* not a regular file, or its mode forbids reading */
    ENTRY_GONE,
    ENTRY_FAILED, /* for a reason that may pass; errno says which */
};

struct entry {
    int inbox;
    const char *name;
    int fd;
    struct stat status;
    size_t length;
    char bytes[REQUEST_FILE_LIMIT + 1];
};

/*
 * `*inbox` is -1 where the agent left nothing that can be listed, which is no failure: otherwise
 * it could keep its key from retiring.
 */
MUST_CHECK bool inbox_open(int workspace, int *inbox, struct error *err);
bool inbox_is_request_name(const char *name);

/* Whatever it returns, entry_close() follows. `name` must outlive the entry. */
enum entry_type entry_read(int inbox, const char *name, struct entry *entry);
/*
 * Holds flock() on the file until it is closed, so that a second broker does not record it as
 * a replay. Returns ENTRY_FILE, ENTRY_GONE, or ENTRY_FAILED while another has it.
 */
enum entry_type entry_claim(const struct entry *entry);
/* Whether this call took it out of the queue. Another file under the same name is left alone. */
bool entry_remove(const struct entry *entry);
void entry_close(struct entry *entry);

#endif
