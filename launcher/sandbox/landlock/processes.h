/* With no PID namespace, a run is the descendants of its monitor, where all of this is called. */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_PROCESSES_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_PROCESSES_H

#include "launcher/sandbox/seccomp/call.h"

/* Whether /proc belongs to this process's PID namespace. The rest relies on it. */
bool proc_shows_this_process(void);
/* With SIGKILL, it goes on until none of them runs. */
void signal_descendants(int number);
/* Lets a call signal, limit or reschedule only processes of the run. */
int mediate_process_call(const struct call *call);

#endif
