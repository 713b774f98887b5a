/* The monitor's part of --trace. It looks only at what the run itself may see. */
#ifndef WICKET_LAUNCHER_TRACE_OBSERVE_H
#define WICKET_LAUNCHER_TRACE_OBSERVE_H

#include "launcher/sandbox/backend.h"
#include "launcher/trace/attempts.h"

enum access use_needs(enum use use);
/* Whether the call changes the directory that holds the path, even if the path exists. */
bool use_changes_parent(enum use use);
/* Whether the call makes the path if it is missing. */
bool use_makes(enum use use);
/* The real home's path for one in the private home that is the run's to write; else a copy. */
char *trace_meant_path(const struct plan *plan, const char *path);

/* Adds the attempt unless it is noise, or sure to be allowed. `spelled` is absolute. */
void trace_observe(const struct launch *launch, const char *spelled, enum use use,
                   bool follows_last_link);

#endif
