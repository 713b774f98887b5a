/*
 * A mount needs a mount point. So for as long as a run lasts, each guarded path that is missing
 * from a writable place is a neutral file or an empty directory, which git ignores.
 */
#ifndef WICKET_LAUNCHER_GUARD_PLACEHOLDERS_H
#define WICKET_LAUNCHER_GUARD_PLACEHOLDERS_H

#include "common/places.h"
#include "launcher/sandbox/launch.h"

/*
 * Makes those of the plan's guards and of the profile's `placeholder` rules, and gives `launch`
 * the means to make one again. `files` gets each that is a file, whichever run made it. `places`
 * and `run` must outlive it. It needs placeholders_end() whatever the result.
 */
MUST_CHECK bool placeholders_begin(const struct places *places, const char *run,
                                   struct launch *launch, struct strings *files, struct error *err);
/* Once no process of the run is left: removes the untouched ones that no live run relies on. */
void placeholders_end(struct launch *launch);
void placeholders_recover(const struct places *places, const char *run);

#endif
