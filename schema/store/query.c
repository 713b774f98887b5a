#include "schema/store/query.h"

#include "common/clock.h"

#include <errno.h>
#include <string.h>

static void explain_disk_error(const struct store *store, struct error *err)
{
    int number = sqlite3_system_errno(store->db);

    error_set(err, "cannot use the store %s: %s", store->path,
              number ? strerror(number) : sqlite3_errmsg(store->db));
    error_advise(err, "check that %s is yours, is writable and has free space",
                 store->places.state);
}

bool store_failed(const struct store *store, struct error *err)
{
    switch (sqlite3_errcode(store->db) & 0xff) {
    case SQLITE_BUSY:
        error_set(err, "the store %s is locked by another program", store->path);
        error_advise(err, "end the sqlite3 session or the stopped wicket that holds it, and retry");
        err->number = EBUSY;
        break;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        error_set(err, "the store %s is corrupt: %s", store->path, sqlite3_errmsg(store->db));
        error_advise(err, "restore a backup, or move %s aside to start again with no grants",
                     store->places.state);
        break;
    case SQLITE_FULL:
        error_set(err, "cannot write to the store %s: the disk is full", store->path);
        error_advise(err, "nothing was changed; free some space and retry");
        err->number = ENOSPC;
        break;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        explain_disk_error(store, err);
        break;
    default:
        error_set(err, "the store %s refused: %s", store->path, sqlite3_errmsg(store->db));
        error_advise(err, "`wicket log --verify` tells whether the store was altered");
    }
    return false;
}

static sqlite3_stmt *take_idle(struct store *store, const char *sql)
{
    for (size_t i = 0; i < COUNT_OF(store->idle); i++)
        if (store->idle[i] != NULL && strcmp(sqlite3_sql(store->idle[i]), sql) == 0)
            return take_pointer((void *)&store->idle[i]);
    return NULL;
}

static void keep_idle(struct store *store, sqlite3_stmt *statement)
{
    size_t slot = 0;

    while (slot < COUNT_OF(store->idle) && store->idle[slot] != NULL)
        slot++;
    if (slot == COUNT_OF(store->idle)) {
        slot = store->next_evicted++ % COUNT_OF(store->idle);
        sqlite3_finalize(store->idle[slot]);
    }
    store->idle[slot] = statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct value *value)
{
    /* SQLITE_TRANSIENT is SQLite's own cast of -1 to a pointer. */
    const sqlite3_destructor_type copy = SQLITE_TRANSIENT; // NOLINT(performance-no-int-to-ptr)

    if (value->type == VALUE_NUMBER)
        return sqlite3_bind_int64(statement, index, value->number);
    if (value->type == VALUE_TEXT)
        return sqlite3_bind_text(statement, index, value->bytes, -1, copy);
    if (value->type == VALUE_BLOB)
        return sqlite3_bind_blob64(statement, index, value->bytes, (uint64_t)value->number, copy);
    if (value->type == VALUE_INSTANT && value->number != 0) {
        struct time_text instant = instant_format(value->number);

        return sqlite3_bind_text(statement, index, instant.text, -1, copy);
    }
    return sqlite3_bind_null(statement, index);
}

struct query query_start(struct store *store, const char *sql, const struct value *values,
                         struct error *err)
{
    struct query query = {.store = store, .statement = take_idle(store, sql), .err = err};
    int result = SQLITE_OK;

    if (query.statement == NULL)
        result = sqlite3_prepare_v2(store->db, sql, -1, &query.statement, NULL);
    for (int i = 0; result == SQLITE_OK && values != NULL && values[i].type != VALUE_END; i++)
        result = bind_value(query.statement, i + 1, &values[i]);
    if (result != SQLITE_OK)
        query.failed = !store_failed(store, err);
    return query;
}

bool query_next(struct query *query)
{
    if (query->failed)
        return false;
    int result = sqlite3_step(query->statement);

    if (result != SQLITE_ROW && result != SQLITE_DONE)
        query->failed = !store_failed(query->store, query->err);
    return result == SQLITE_ROW;
}

void query_end(struct query *query)
{
    if (query->statement == NULL)
        return;
    sqlite3_reset(query->statement);
    sqlite3_clear_bindings(query->statement);
    keep_idle(query->store, query->statement);
    query->statement = NULL;
}

int64_t query_number(const struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

const char *query_text(const struct query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

int64_t query_instant(const struct query *query, int column)
{
    return instant_or_zero(query_text(query, column));
}

bool store_execute(struct store *store, const char *sql, const struct value *values,
                   struct error *err)
{
    AUTO(query_end) struct query query = query_start(store, sql, values, err);

    while (query_next(&query))
        continue;
    return !query.failed;
}

bool store_number(struct store *store, const char *sql, const struct value *values, int64_t *number,
                  struct error *err)
{
    AUTO(query_end) struct query query = query_start(store, sql, values, err);

    *number = query_next(&query) ? query_number(&query, 0) : 0;
    return !query.failed;
}
