/*
 * Finds the processes of a run. macOS has no PID namespace, and a process can leave its group and
 * its parent, but not its sandbox. So each profile allows one made-up Mach service, named after
 * the run, and the kernel is asked who may look that up.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_SEATBELT_MEMBERS_H
#define WICKET_LAUNCHER_SANDBOX_SEATBELT_MEMBERS_H

#include "profiles/plan/plan.h"

/* The name of that service. The caller frees it. */
char *members_mark(const struct plan *plan);
/* With SIGKILL, it looks again until no process is left that forked in the meantime. */
void members_signal(const char *mark, int number);

#endif
