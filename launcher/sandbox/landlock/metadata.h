/* Changes of a file's mode, owner, times or length, done for the run where it may write. */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_METADATA_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_METADATA_H

#include "launcher/sandbox/seccomp/call.h"
#include "profiles/plan/plan.h"

bool is_metadata_call(const struct call *call);
int mediate_metadata(const struct call *call, const struct plan *plan);

#endif
