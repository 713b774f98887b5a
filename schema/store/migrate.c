/* The store's format version is the number of migrations applied, kept as its user_version. */
#include "schema/store/migrate.h"

#include "common/embedded.h"
#include "schema/store/transaction.h"

#include <errno.h>
#include <inttypes.h>

static int64_t latest_version(void)
{
    int64_t count = 0;

    while (embedded_migrations[count].name != NULL)
        count++;
    return count;
}

static bool read_version(struct store *store, int64_t *version, struct error *err)
{
    if (!store_number(store, "PRAGMA user_version", NULL, version, err))
        return false;
    if (*version >= 0 && *version <= latest_version())
        return true;
    error_set(
        err, "the store %s is from a newer wicket (format %" PRId64 "; this one knows %" PRId64 ")",
        store->path, *version, latest_version());
    return ADVISE(err, "upgrade wicket; the store was left untouched");
}

/* A restored backup may not be in WAL mode. SQLite does not call the busy handler for this change.
 */
static bool use_wal(struct store *store, struct error *err)
{
    for (int attempts = 0;; attempts++) {
        struct error attempt = {0};

        if (store_execute(store, "PRAGMA journal_mode = WAL", NULL, &attempt))
            return true;
        if (attempt.number != EBUSY || !store_wait(store, attempts)) {
            *err = attempt;
            return false;
        }
    }
}

static bool run_script(struct store *store, const char *sql, struct error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_failed(store, err);
}

static bool apply_migrations(struct store *store, struct error *err)
{
    int64_t version = 0;

    /* Read again under the lock: another process may have been first. */
    if (!read_version(store, &version, err))
        return false;
    for (; embedded_migrations[version].name != NULL; version++) {
        AUTO_FREE char *stamp = xasprintf("PRAGMA user_version = %" PRId64, version + 1);

        if (!run_script(store, embedded_migrations[version].text, err) ||
            !run_script(store, stamp, err))
            return false;
    }
    return true;
}

bool store_migrate(struct store *store, struct error *err)
{
    int64_t version = 0;

    /* On macOS only `fullfsync` reaches the disk; elsewhere it does nothing. */
    if (!read_version(store, &version, err) ||
        !run_script(store, "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON", err) ||
        !use_wal(store, err))
        return false;
    if (version == latest_version())
        return true;
    if (!run_script(store, "BEGIN IMMEDIATE", err) ||
        !store_end(store, apply_migrations(store, err), err))
        return false;
    /* Puts the schema and version in the main file. If it is busy, a later checkpoint does. */
    sqlite3_wal_checkpoint(store->db, NULL);
    return true;
}
