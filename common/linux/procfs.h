/* The kernel's small text files, in /proc and /sys. Failures set errno. */
#ifndef WICKET_COMMON_LINUX_PROCFS_H
#define WICKET_COMMON_LINUX_PROCFS_H

#include "common/buffer.h"

#include <stdint.h>

MUST_CHECK bool procfs_read(int directory, const char *file, struct buffer *content);
MUST_CHECK bool procfs_write(int directory, const char *file, const char *text);
/* The rest of the first line that starts with `label`, or NULL. The caller frees it. */
char *procfs_field(int directory, const char *file, const char *label);
/* The same as a number, or -1. */
int64_t procfs_number(int directory, const char *file, const char *label, int base);

/* /proc/self/fd/N, by which a descriptor can be passed to a call that takes a path. */
char *descriptor_link(int fd);
/* Where that leads: a real path, or text such as "pipe:[7]"; NULL on failure. */
char *descriptor_target(int fd);

#endif
