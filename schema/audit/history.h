/* Reading the audit trail. */
#ifndef WICKET_SCHEMA_AUDIT_HISTORY_H
#define WICKET_SCHEMA_AUDIT_HISTORY_H

#include "common/json.h"
#include "schema/store/store.h"

#include <stdint.h>

/* Members left at zero match everything. */
struct history_filter {
    int64_t since;
    const char *workspace;
    /*
     * Clean spellings of one path. Matches the requests and grants on it, above it or beneath it,
     * the runs that had such a grant, flag or workspace, and changes noticed there.
     */
    struct strings paths;
};

/* Gets a line of `log --json`. No lock is held meanwhile, so it may block. */
typedef void history_visitor(void *context, const json_t *line);

/*
 * Visits the matching events that follow the number *position, in order, and moves that to the
 * last event there is. Start from 0. Each `run.start` gains `grants`, which describes its `slots`.
 */
MUST_CHECK bool history_read(struct store *store, const struct history_filter *filter,
                             int64_t *position, history_visitor *visit, void *context,
                             struct error *err);

#endif
