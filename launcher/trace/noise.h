/* Paths that programs try as a routine, and work without. Nothing here looks at the disk. */
#ifndef WICKET_LAUNCHER_TRACE_NOISE_H
#define WICKET_LAUNCHER_TRACE_NOISE_H

#include "profiles/plan/plan.h"

/* `path` is in the real home rather than the private one. */
bool is_noise(const struct plan *plan, const char *path, enum access wanted);
/* Noise only if it was tried through $HOME. By its real path, the run meant that very file. */
bool is_routine_dotfile(const struct plan *plan, const char *path);

#endif
