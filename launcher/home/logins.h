/* Keeps a run's shared logins in step with other runs' for as long as it lives. */
#ifndef WICKET_LAUNCHER_HOME_LOGINS_H
#define WICKET_LAUNCHER_HOME_LOGINS_H

#include "common/places.h"
#include "profiles/plan/plan.h"

#include <uv.h>

struct logins;

/*
 * NULL if the profile shares nothing. Trouble gets a warning, and the run starts logged out. The
 * arguments must outlive it.
 */
struct logins *logins_begin(const struct places *places, const struct plan *plan, const char *run,
                            uv_loop_t *loop);
/* Once the run's processes are dead. Takes NULL. The memory is freed when the loop next runs. */
void logins_end(struct logins *logins);
void logins_recover(const struct places *places, const struct plan *plan, const char *run);

#endif
