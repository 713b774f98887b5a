/* Landlock rules for descriptors 0 to 2. */
#ifndef WICKET_LAUNCHER_SANDBOX_PROCESS_STREAMS_H
#define WICKET_LAUNCHER_SANDBOX_PROCESS_STREAMS_H

#include "common/linux/landlock.h"

/* Lets /dev/stdout and the like open a redirected file again, for no more than it is open for. */
MUST_CHECK bool allow_standard_streams(const struct landlock *ruleset, struct error *err);

#endif
