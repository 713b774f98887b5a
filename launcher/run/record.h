/* What the audit trail learns of a run's start. */
#ifndef WICKET_LAUNCHER_RUN_RECORD_H
#define WICKET_LAUNCHER_RUN_RECORD_H

#include "launcher/run/setup.h"
#include "schema/store/runs.h"

/* Fills in all of `run` but its id and key. */
void record_describe(const struct setup *setup, struct run *run);
/* Durable when it returns. */
enum start_result record_start(const struct setup *setup, const struct run *run, struct error *err);

#endif
