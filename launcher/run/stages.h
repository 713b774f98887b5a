/* The life of a run, as one table of stages. */
#ifndef WICKET_LAUNCHER_RUN_STAGES_H
#define WICKET_LAUNCHER_RUN_STAGES_H

#include "launcher/run/state.h"

/* Begins each stage until one fails, and ends those in reverse. `state->ending` has the result. */
void stages_run(struct run_state *state);
/* Does for a killed run, from its saved state, what the ends would have done. */
void stages_recover(struct run_state *state);

#endif
