/*
 * Every write goes like this, where change() calls store_execute() and event_append():
 *
 *     return store_begin(store, err) && store_end(store, change(store, err), err);
 */
#ifndef WICKET_SCHEMA_STORE_TRANSACTION_H
#define WICKET_SCHEMA_STORE_TRANSACTION_H

#include "schema/store/query.h"

/* Takes the write lock, waiting for it as long as other writers make progress. */
MUST_CHECK bool store_begin(struct store *store, struct error *err);
/* If `succeeded`, commits durably and advances the head; else rolls back and returns false. */
MUST_CHECK bool store_end(struct store *store, bool succeeded, struct error *err);
/* SQLite's busy handler: pauses, and returns whether to try again. */
int store_wait(void *context, int attempts);
/* Before closing: empties the write-ahead log if it is long and nobody is using it. */
void store_trim_log(struct store *store);

#endif
