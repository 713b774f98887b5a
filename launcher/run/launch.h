/* From the plan to all that a backend needs. */
#ifndef WICKET_LAUNCHER_RUN_LAUNCH_H
#define WICKET_LAUNCHER_RUN_LAUNCH_H

#include "launcher/run/setup.h"

/* What a backend needs, as far as it follows from the plan. */
MUST_CHECK bool setup_launch(const struct setup *setup, const char *run, struct launch *launch,
                             struct error *err);
void launch_free(struct launch *launch);

#endif
