/*
 * For the files of schema/ only. To read:
 *
 *     AUTO(query_end) struct query query =
 *         query_start(store, "SELECT id FROM requests WHERE run = ?", VALUES(SQL_TEXT(run)), err);
 *     while (query_next(&query))
 *         use(query_number(&query, 0));
 *     return !query.failed;
 *
 * To write, where change() calls store_execute() and event_append():
 *
 *     return store_begin(store, err) && store_end(store, change(store, err), err);
 */
#ifndef WICKET_SCHEMA_STORE_INTERNAL_H
#define WICKET_SCHEMA_STORE_INTERNAL_H

#include "common/buffer.h"
#include "common/json.h"
#include "schema/store/chain.h"
#include "schema/store/requests.h"
#include "schema/store/store.h"

#include <sqlite3.h>

struct store {
    sqlite3 *db;
    char *path;
    char *head_path;
    struct places places; /* only `state` is set */
    bool mirrors;         /* to syslog */

    sqlite3_stmt *idle[16]; /* prepared earlier, and kept for the next use */
    size_t next_evicted;
    int wal_frames; /* as of this connection's last commit */

    /* Waiting for a lock ends once the head has stood still for the span `timeout`. */
    int64_t timeout;
    int64_t waiting_since;
    int64_t waiting_at_seq;

    /* Within store_begin() and store_end(). */
    int64_t now;             /* the instant of all its events; 0 outside */
    struct chain_link tip;   /* what the next event follows */
    bool appended;           /* the tip has moved */
    struct strings mirrored; /* log lines that go to syslog after the commit */
};

/* Queries. */

enum value_type { VALUE_END, VALUE_NULL, VALUE_NUMBER, VALUE_TEXT, VALUE_BLOB, VALUE_INSTANT };

struct value {
    enum value_type type;
    int64_t number;
    const void *bytes; /* copied when bound */
};

/* The values of a statement's parameters, in order. Pass NULL if it has none. */
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {.type = VALUE_END}})
#define SQL_NUMBER(value)                                                                          \
    {                                                                                              \
        .type = VALUE_NUMBER, .number = (value)                                                    \
    }
/* Each of these binds NULL for a NULL pointer or for 0. */
#define SQL_TEXT(text)                                                                             \
    {                                                                                              \
        .type = VALUE_TEXT, .bytes = (text)                                                        \
    }
#define SQL_BLOB(data, length)                                                                     \
    {                                                                                              \
        .type = VALUE_BLOB, .number = (int64_t)(length), .bytes = (data)                           \
    }
#define SQL_ID(id)                                                                                 \
    {                                                                                              \
        .type = (id) ? VALUE_NUMBER : VALUE_NULL, .number = (id)                                   \
    }
#define SQL_INSTANT(instant)                                                                       \
    {                                                                                              \
        .type = VALUE_INSTANT, .number = (instant)                                                 \
    }

struct query {
    struct store *store;
    sqlite3_stmt *statement;
    struct error *err;
    bool failed; /* `err` is set, and there are no more rows */
};

struct query query_start(struct store *store, const char *sql, const struct value *values,
                         struct error *err);
/* Moves to the next row; false at the end and on failure. */
bool query_next(struct query *query);
void query_end(struct query *query);
/* Columns count from 0. NULL reads as 0 or NULL. Text lasts until the next row. */
int64_t query_number(const struct query *query, int column);
int64_t query_instant(const struct query *query, int column);
const char *query_text(const struct query *query, int column);

/* One statement whose rows, if any, are not wanted. */
MUST_CHECK bool store_execute(struct store *store, const char *sql, const struct value *values,
                              struct error *err);
/* The first column of the first row; 0 if there is none. */
MUST_CHECK bool store_number(struct store *store, const char *sql, const struct value *values,
                             int64_t *number, struct error *err);
/* Puts SQLite's last error in a person's words, with the next step. Returns false. */
bool store_failed(const struct store *store, struct error *err);

/* Transactions. */

/* Takes the write lock, waiting for it as long as other writers make progress. */
MUST_CHECK bool store_begin(struct store *store, struct error *err);
/* If `succeeded`, commits durably and advances the head; else rolls back and returns false. */
MUST_CHECK bool store_end(struct store *store, bool succeeded, struct error *err);
/* SQLite's busy handler: pauses, and returns whether to try again. */
int store_wait(void *context, int attempts);
/* Before closing: empties the write-ahead log if it is long and nobody is using it. */
void store_trim_log(struct store *store);
MUST_CHECK bool store_migrate(struct store *store, struct error *err);

/* Events. */

struct event {
    const char *name;
    const char *workspace; /* these three where they apply */
    int64_t request;
    const char *run;
    const json_t *detail; /* an object */
};

/* Within a transaction. The event's number is then store->tip.seq. */
MUST_CHECK bool event_append(struct store *store, const struct event *event, struct error *err);

#define EVENT_COLUMNS "seq, at, event, workspace, request, run, detail, hash"
/* From a query that selects EVENT_COLUMNS first. It lasts until the next row. */
struct chain_row event_from_query(const struct query *query);
/* The row as a line of `log --json`. */
json_t *event_to_json(const struct chain_row *row);

/* JSON cannot hold bytes that are not UTF-8, so such a path is also kept under KEY_hex. */
void detail_put_path(json_t *detail, const char *key, const char *path);
/* The exact bytes, or NULL. The caller frees them. */
char *detail_path(const json_t *detail, const char *key);
/* Adds `user`, `uid` and `terminal` of this process. */
void detail_put_person(json_t *detail);

/* Requests. */

/*
 * True of a row of `requests` whose time is up. The clock alone could be set back, so this also
 * holds once any event since the approval bears the time of expiry or later, or is over five
 * minutes ahead of the clock: then the grant's age cannot be told. wicket_now(SPAN) is the
 * present, or the transaction's instant, plus SPAN.
 */
#define GRANT_LAPSED                                                                               \
    "(expires_at NOTNULL AND (expires_at <= wicket_now(0) OR EXISTS(SELECT 1 FROM events "         \
    "INDEXED BY events_at WHERE at >= min(expires_at, wicket_now(300000)) "                        \
    "AND seq >= decided_seq)))"

/* The ids of the scope ?1's grants, lapsed or not. With OR, SQLite would read every scope's. */
#define SELECT_GRANT_IDS                                                                           \
    "SELECT id FROM requests WHERE state = 'approved' AND everywhere = 0 AND scope = ?1 "          \
    "UNION ALL SELECT id FROM requests WHERE state = 'approved' AND everywhere = 1"

/* What request_from_query() reads, with the state as recorded or as it is by now. */
#define REQUEST_COLUMNS_WITH(state)                                                                \
    "id, " state ", origin, kind, target, reason, workspace, scope, run, asked_at, "               \
    "earlier_denial, granted_kind, granted_target, once, everywhere, expires_at, note, "           \
    "decided_by, decided_at"
#define REQUEST_COLUMN_COUNT 19
#define REQUEST_COLUMNS                                                                            \
    REQUEST_COLUMNS_WITH("iif(state = 'approved' AND " GRANT_LAPSED ", 'expired', state)")

/* Marks the query as failed if the row makes no sense. The caller frees `request` either way. */
bool request_from_query(struct query *query, struct request *request);
/* Appends every row of a query that selects REQUEST_COLUMNS. */
MUST_CHECK bool requests_from_query(struct query *query, struct requests *requests);
const char *request_origin_name(enum request_origin origin);
bool request_origin_parse(const char *name, enum request_origin *origin);

/* Within a transaction: adds a pending row and fills in its id. The caller adds the event. */
MUST_CHECK bool request_insert(struct store *store, struct request *request, const void *file,
                               size_t file_length, struct error *err);
/* Within a transaction: a grant becomes revoked, expired or used. `run` and `note` may be NULL. */
MUST_CHECK bool grant_end(struct store *store, const struct request *grant,
                          enum request_state state, const char *run, const char *note,
                          struct error *err);
/* Within a transaction: revokes every grant of every workspace, in no person's name. */
MUST_CHECK bool grants_revoke_all(struct store *store, const char *note, size_t *count,
                                  struct error *err);

#endif
