/*
 * Login files that a profile's private homes share. The shared copy is among wicket's own files,
 * out of every run's reach. Each run gets a copy of its own, which its program may replace as it
 * likes; the supervisor carries changes both ways, and takes the copy away at the end, so that the
 * workspace's runs under other profiles do not find it.
 */
#ifndef WICKET_LAUNCHER_HOME_LOGINS_H
#define WICKET_LAUNCHER_HOME_LOGINS_H

#include "common/places.h"
#include "profiles/plan/plan.h"

#include <uv.h>

struct logins;

/* NULL if the profile shares nothing. Trouble gets a remark, and the run starts logged out. */
struct logins *logins_begin(const struct places *places, const struct plan *plan, uv_loop_t *loop);
/* Once the run's processes are dead. Takes NULL. The memory is freed when the loop next runs. */
void logins_end(struct logins *logins);

#endif
