/* Compares the paths of `watch` rules before and after a run. */
#ifndef WICKET_LAUNCHER_INSPECT_WATCH_H
#define WICKET_LAUNCHER_INSPECT_WATCH_H

#include "launcher/inspect/findings.h"
#include "profiles/plan/plan.h"

/* Beyond these, a file is judged by its inode and change time, so that a touch counts too. */
#define WATCH_FILE_BYTES ((size_t)256 << 10)
#define WATCH_TOTAL_BYTES ((size_t)1 << 20)
#define WATCH_NOTED_ENTRIES 256
/* A directory with more entries than this is reported as unchecked. */
#define WATCH_CHECKED_ENTRIES 20000

struct watches;

struct watches *watches_begin(const struct plan *plan);
/* `started` is no later than the stat_changed() of anything that the run wrote. */
void watches_compare(const struct watches *watches, int64_t started, struct findings *findings);
void watches_free(struct watches *watches);

#endif
