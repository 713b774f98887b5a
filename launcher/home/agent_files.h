/* The files that a profile provides in the private home: `seed`, `place` and `copy`. */
#ifndef WICKET_LAUNCHER_HOME_AGENT_FILES_H
#define WICKET_LAUNCHER_HOME_AGENT_FILES_H

#include "common/buffer.h"
#include "profiles/plan/plan.h"

enum { AGENT_FILE_LIMIT = 1 << 20 };

/* A file that cannot be written gets a warning, and the run starts without it. */
void agent_files_prepare(const struct plan *plan, int private_home);

/* These follow no link, and set errno on failure. */

/* Replaces `path`, making its parents. */
MUST_CHECK bool agent_file_write(int directory, const char *path, const struct buffer *content);
/* A missing file is a success. */
MUST_CHECK bool agent_file_remove(int directory, const char *path);

#endif
