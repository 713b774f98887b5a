/* The files that a profile puts in the private home: `seed`, `place` and `copy`. */
#ifndef WICKET_LAUNCHER_AGENT_FILES_H
#define WICKET_LAUNCHER_AGENT_FILES_H

#include "common/buffer.h"
#include "profiles/plan.h"

enum { AGENT_FILE_LIMIT = 1 << 20 };

/* A file that cannot be written gets a remark, and the run starts without it. */
void agent_files_prepare(const struct plan *plan, int private_home);
/* Replaces `path`, making its parents and following no link. Sets errno on failure. */
MUST_CHECK bool agent_file_write(int directory, const char *path, const struct buffer *content);

#endif
