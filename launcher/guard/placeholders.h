/*
 * A mount needs something to stand on. So for as long as a run lasts, each guarded path that is
 * missing from a writable place is a neutral file or an empty directory, which git ignores.
 */
#ifndef WICKET_LAUNCHER_GUARD_PLACEHOLDERS_H
#define WICKET_LAUNCHER_GUARD_PLACEHOLDERS_H

#include "common/places.h"
#include "launcher/sandbox/guards.h"

struct placeholders;

/* Makes nothing yet. The arguments must outlive it. NULL on failure. */
struct placeholders *placeholders_open(const struct places *places, const struct plan *plan,
                                       const char *run, struct error *err);
/* What the monitor has to keep open for placeholders_restore(). */
int placeholders_descriptor(const struct placeholders *placeholders);
/* `files` gets every guarded path that is a placeholder file, whichever run made it. */
MUST_CHECK bool placeholders_make(struct placeholders *placeholders, const struct guards *guards,
                                  struct strings *files, struct error *err);
/* In the monitor, for a guarded path that was removed from outside. */
MUST_CHECK bool placeholders_restore(const struct placeholders *placeholders,
                                     const struct guard *guard, struct error *err);
/*
 * Once no process of the run is left: removes the untouched placeholders of this run, and of killed
 * ones, unless a live run relies on them. For AUTO(); accepts a pointer to NULL.
 */
void placeholders_close(struct placeholders **placeholders);
/* Optional: starts that in a thread, for placeholders_close() to wait for. Accepts NULL. */
void placeholders_begin_close(struct placeholders *placeholders);

#endif
