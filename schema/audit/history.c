#include "schema/audit/history.h"

#include "common/path.h"
#include "schema/store/detail.h"
#include "schema/store/event_row.h"
#include "schema/store/query.h"
#include "schema/store/runs.h"

#include <string.h>

/* Rows are read in batches: an open query, stuck behind a pager, would stop checkpoints. */
#define BATCH_SIZE 256

#define SELECT_BATCH                                                                               \
    "SELECT " EVENT_COLUMNS " FROM events AS this NOT INDEXED WHERE seq > ?1 AND seq <= ?2"        \
    " AND (?3 ISNULL OR at >= ?3) AND (?4 ISNULL OR workspace = ?4)"

static const char select_all[] = SELECT_BATCH " ORDER BY seq LIMIT ?5";

/* Whether the run that the event `began` starts could reach the path. Most have no list to parse.
 */
#define REACHES(began)                                                                             \
    "(wicket_near(" began ".workspace) OR"                                                         \
    " NOT instr(" began ".detail, '\"slots\":[]') AND json_valid(" began ".detail) AND EXISTS("    \
    "  SELECT 1 FROM json_each(" began ".detail, '$.slots') CROSS JOIN requests"                   \
    "  ON requests.id = value WHERE wicket_near(granted_target)) OR"                               \
    " instr(" began ".detail, '\"flags\":[{') AND json_valid(" began ".detail) AND EXISTS("        \
    "  SELECT 1 FROM json_each(" began ".detail, '$.flags')"                                       \
    "  WHERE wicket_near(json_extract(value, '$.target'))))"

/* clang-format off */
static const char select_by_path[] =
    SELECT_BATCH " AND CASE"
    " WHEN request NOTNULL THEN (SELECT wicket_near(coalesce(granted_target, target))"
    "  FROM requests WHERE id = this.request)"
    " WHEN event = 'run.start' THEN CASE WHEN " REACHES("this") " THEN 1"
    "  ELSE wicket_pass_over(run) END"
    " WHEN event = 'run.exit' THEN CASE WHEN NOT wicket_passed_over(run) THEN EXISTS("
    "  SELECT 1 FROM events AS began"
    "  WHERE began.run = this.run AND began.event = 'run.start' AND " REACHES("began") ") END"
    " WHEN event IN ('file.changed', 'path.denied') THEN"
    "  json_valid(detail) AND wicket_near(json_extract(detail, '$.path'))"
    " END ORDER BY seq LIMIT ?5";
/* clang-format on */

struct path_search {
    const struct strings *paths;
    /* The latest runs whose start did not match, which spares looking it up at their end. */
    char passed_over[16][RUN_ID_LENGTH + 1];
    size_t passed_count;
};

/* wicket_near(TARGET): whether it is a path at, above or beneath one of the filter's. */
static void sql_near(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const struct path_search *search = sqlite3_user_data(context);
    const struct strings *paths = search->paths;
    const char *target = (const char *)sqlite3_value_text(arguments[0]);
    bool near = false;

    (void)count;
    for (size_t i = 0; target && *target == '/' && i < paths->count; i++)
        near = near || path_within(paths->items[i], target) || path_within(target, paths->items[i]);
    sqlite3_result_int(context, near);
}

/* wicket_pass_over(RUN): notes the run, and yields NULL. */
static void sql_pass_over(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct path_search *search = sqlite3_user_data(context);
    const char *run = (const char *)sqlite3_value_text(arguments[0]);

    (void)count;
    if (run && strlen(run) == RUN_ID_LENGTH)
        memcpy(search->passed_over[search->passed_count++ % COUNT_OF(search->passed_over)], run,
               RUN_ID_LENGTH);
}

static void sql_passed_over(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const struct path_search *search = sqlite3_user_data(context);
    const char *run = (const char *)sqlite3_value_text(arguments[0]);
    bool found = false;

    (void)count;
    for (size_t i = 0; run && !found && i < COUNT_OF(search->passed_over); i++)
        found = strcmp(search->passed_over[i], run) == 0;
    sqlite3_result_int(context, found);
}

/* Only select_by_path calls these, and each reading defines them anew. */
static bool define_search(struct store *store, struct path_search *search, struct error *err)
{
    const struct {
        const char *name;
        void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    } functions[] = {{"wicket_near", sql_near},
                     {"wicket_pass_over", sql_pass_over},
                     {"wicket_passed_over", sql_passed_over}};

    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (sqlite3_create_function(store->db, functions[i].name, 1, SQLITE_UTF8, search,
                                    functions[i].call, NULL, NULL) != SQLITE_OK)
            return store_failed(store, err);
    return true;
}

/* A decision never changes, so the row says today what it said at that start. */
static bool describe_slot(struct store *store, int64_t id, json_t *grants, struct error *err)
{
    AUTO(query_end)
    struct query query = query_start(
        store, "SELECT granted_kind, granted_target, origin, decided_by FROM requests WHERE id = ?",
        VALUES(SQL_NUMBER(id)), err);
    json_t *grant = json_object();

    json_put(grant, "id", json_integer(id));
    if (query_next(&query)) {
        json_put(grant, "kind", json_from_text(query_text(&query, 0)));
        detail_put_path(grant, "target", query_text(&query, 1));
        json_put(grant, "origin", json_from_text(query_text(&query, 2)));
        json_put(grant, "decided_by", json_from_text(query_text(&query, 3)));
    }
    json_push(grants, grant);
    return !query.failed;
}

static bool describe_slots(struct store *store, json_t *line, struct error *err)
{
    const json_t *slots = json_object_get(line, "slots");
    json_auto_t *grants = json_array();

    for (size_t i = 0; i < json_array_size(slots); i++)
        if (!describe_slot(store, json_integer_value(json_array_get(slots, i)), grants, err))
            return false;
    if (slots)
        json_put(line, "grants", json_incref(grants));
    return true;
}

static bool read_batch(struct store *store, const struct history_filter *filter, int64_t *position,
                       int64_t last, json_t *lines, struct error *err)
{
    AUTO(query_end)
    struct query query =
        query_start(store, filter->paths.count ? select_by_path : select_all,
                    VALUES(SQL_NUMBER(*position), SQL_NUMBER(last), SQL_INSTANT(filter->since),
                           SQL_TEXT(filter->workspace), SQL_NUMBER(BATCH_SIZE)),
                    err);

    while (query_next(&query)) {
        struct chain_row row = event_from_query(&query);
        json_t *line = event_to_json(&row);

        json_push(lines, line);
        *position = row.seq;
        if (!describe_slots(store, line, err))
            return false;
    }
    if (json_array_size(lines) < BATCH_SIZE)
        *position = last;
    return !query.failed;
}

/* Times need not rise with the numbers, so this asks the index rather than search. */
static bool skip_to_since(struct store *store, int64_t since, int64_t last, int64_t *position,
                          struct error *err)
{
    int64_t first = 0;

    if (!store_number(store, "SELECT min(+seq) FROM events INDEXED BY events_at WHERE at >= ?",
                      VALUES(SQL_INSTANT(since)), &first, err))
        return false;
    *position = first > 0 && first <= last ? first - 1 : last;
    return true;
}

bool history_read(struct store *store, const struct history_filter *filter, int64_t *position,
                  history_visitor *visit, void *context, struct error *err)
{
    struct path_search search = {.paths = &filter->paths};
    int64_t last = 0;

    if (!store_number(store, "SELECT max(seq) FROM events", NULL, &last, err) ||
        (filter->paths.count > 0 && !define_search(store, &search, err)) ||
        (filter->since && *position == 0 &&
         !skip_to_since(store, filter->since, last, position, err)))
        return false;
    while (*position < last) {
        json_auto_t *lines = json_array();

        if (!read_batch(store, filter, position, last, lines, err))
            return false;
        for (size_t i = 0; i < json_array_size(lines); i++)
            visit(context, json_array_get(lines, i));
    }
    return true;
}
