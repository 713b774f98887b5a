/* The audit trail. */
#ifndef WICKET_SCHEMA_STORE_EVENTS_H
#define WICKET_SCHEMA_STORE_EVENTS_H

#include "common/json.h"
#include "schema/store/store.h"

/*
 * Records events that go with no change to the tables, such as `file.changed`, `net.denied` and
 * `request.rejected`: one for each object in the array `details`, all in one transaction. The
 * members of each become fields of its log line. `workspace` and `run` may be NULL.
 */
MUST_CHECK bool events_record(struct store *store, const char *event, const char *workspace,
                              const char *run, const json_t *details, struct error *err);

#endif
