/* What the audit trail learns of a run's start and end. */
#ifndef WICKET_LAUNCHER_RUN_RECORD_H
#define WICKET_LAUNCHER_RUN_RECORD_H

#include "launcher/run/setup.h"
#include "launcher/run/supervisor.h"
#include "schema/store/runs.h"

/* Fills in all of `run` but its id and key. */
void record_describe(const struct setup *setup, struct run *run);
/* Durable when it returns. */
enum start_result record_start(const struct setup *setup, const struct run *run, struct error *err);
/* `detail` may hold more for the event. A failure is remarked on, and left to the next sweep. */
void record_end(const struct setup *setup, const struct run *run, const struct ending *ending,
                json_t *detail, bool retire_key);

#endif
