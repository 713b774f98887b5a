/* `run --trace`, as the supervisor sees it. docs/trace.md says what is listed. */
#ifndef WICKET_LAUNCHER_TRACE_TRACE_H
#define WICKET_LAUNCHER_TRACE_TRACE_H

#include "launcher/sandbox/backend.h"
#include "launcher/trace/attempts.h"
#include "schema/store/runs.h"

/* Makes the launch a traced one, before the monitor's fork. */
MUST_CHECK bool trace_begin(struct launch *launch, int private_directory, struct error *err);
/*
 * Once every process of the run is dead, and before its key is retired: lists and audits what was
 * refused, and with `offer` queues it for review. Warns of every failure.
 */
void trace_report(const struct launch *launch, struct store *store, const struct run *run,
                  bool offer);

#endif
