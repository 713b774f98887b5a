/* The files that a profile provides: `seed`, `place`, `copy` and `placeholder`. */
#ifndef WICKET_LAUNCHER_HOME_AGENT_FILES_H
#define WICKET_LAUNCHER_HOME_AGENT_FILES_H

#include "common/buffer.h"
#include "launcher/sandbox/backend.h"

enum { AGENT_FILE_LIMIT = 1 << 20 };

/* A file that cannot be written gets a remark, and the run starts without it. */
void agent_files_prepare(const struct plan *plan, int private_home);
/* After the plan's own placeholders, as placeholders_make(). */
MUST_CHECK bool agent_placeholders_make(const struct launch *launch, struct strings *made,
                                        struct error *err);

/* These follow no link, and set errno on failure. */

/* Replaces `path`, making its parents. */
MUST_CHECK bool agent_file_write(int directory, const char *path, const struct buffer *content);
/* A missing file is a success. */
MUST_CHECK bool agent_file_remove(int directory, const char *path);

#endif
