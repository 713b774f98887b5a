/* One run's block in a repository's info/exclude, which keeps its placeholders out of git. */
#ifndef WICKET_LAUNCHER_GUARD_EXCLUDE_H
#define WICKET_LAUNCHER_GUARD_EXCLUDE_H

#include "common/buffer.h"

/* Adds the line that matches exactly this path from the top of the work tree. */
void exclude_add_pattern(struct buffer *patterns, const char *relative);
/* `path` is that of info/exclude, which is made if need be. Fails with errno. */
MUST_CHECK bool exclude_append(const char *path, const char *run, const struct buffer *patterns);
/* Takes out every block of that run, and leaves the rest byte for byte. */
void exclude_remove(const char *path, const char *run);

#endif
