/* What programs try on their own account, and do well without. Told by spelling alone. */
#ifndef WICKET_LAUNCHER_TRACE_NOISE_H
#define WICKET_LAUNCHER_TRACE_NOISE_H

#include "profiles/plan/plan.h"

/* `path` is in the real home rather than the private one. */
bool is_noise(const struct plan *plan, const char *path, enum access wanted);
/* More of it, but only where it was sought in the private home: by name, it was meant. */
bool is_home_furniture(const struct plan *plan, const char *path);

#endif
