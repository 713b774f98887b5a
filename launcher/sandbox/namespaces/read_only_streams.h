/*
 * A descriptor that is open only for reading still lets its owner fchmod(), fchown(), futimens()
 * and fsetxattr() the file, unless it was opened through a read-only mount.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_READ_ONLY_STREAMS_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_READ_ONLY_STREAMS_H

#include "profiles/plan/plan.h"

/*
 * In the new mount namespace, before the pivot: opens descriptors 0 to 2 again through such a
 * mount, if they are a file that is only read. `input` gets the old 0, or -1.
 */
MUST_CHECK bool streams_make_read_only(const struct plan *plan, int *input, struct error *err);
/* After the root is built: the same for /dev/null, which root owns. It keeps its name. */
MUST_CHECK bool streams_reopen_null(struct error *err);
/* Moves `input` to where the run stopped reading, for whoever shares it and reads on. */
void streams_return_offset(int input);

#endif
