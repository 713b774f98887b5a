/* Reading requests. Asking is in submit.c, and deciding in decide.c. */
#include "schema/store/requests.h"

#include "common/clock.h"
#include "schema/store/internal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const state_names[] = {
    [STATE_PENDING] = "pending", [STATE_APPROVED] = "approved", [STATE_DENIED] = "denied",
    [STATE_REVOKED] = "revoked", [STATE_EXPIRED] = "expired",   [STATE_USED] = "used",
};

static const char *const origin_names[] = {
    [ORIGIN_AGENT] = "agent",
    [ORIGIN_PERSON] = "person",
    [ORIGIN_REFUSAL] = "refusal",
};

void request_free(struct request *request)
{
    free(request->target);
    free(request->reason);
    free(request->workspace);
    free(request->scope);
    free(request->run);
    free(request->granted_target);
    free(request->note);
    free(request->decided_by);
    *request = (struct request){0};
}

void requests_free(struct requests *requests)
{
    for (size_t i = 0; i < requests->count; i++)
        request_free(&requests->items[i]);
    free(requests->items);
    *requests = (struct requests){0};
}

void requests_drop(struct requests *requests, size_t index)
{
    struct request *dropped = &requests->items[index];

    request_free(dropped);
    memmove(dropped, dropped + 1, (--requests->count - index) * sizeof *dropped);
}

enum kind request_final_kind(const struct request *request)
{
    return request->granted_target ? request->granted_kind : request->kind;
}

const char *request_final_target(const struct request *request)
{
    return request->granted_target ? request->granted_target : request->target;
}

const char *request_state_name(enum request_state state)
{
    return state_names[state];
}

const char *request_origin_name(enum request_origin origin)
{
    return origin_names[origin];
}

static bool find_name(const char *const *names, size_t count, const char *name, size_t *index)
{
    for (*index = 0; name && *index < count; ++*index)
        if (strcmp(names[*index], name) == 0)
            return true;
    *index = 0;
    return false;
}

bool request_origin_parse(const char *name, enum request_origin *origin)
{
    size_t index = 0;
    bool found = find_name(origin_names, COUNT_OF(origin_names), name, &index);

    *origin = (enum request_origin)index;
    return found;
}

static json_t *json_from_instant(int64_t instant)
{
    struct time_text text = instant_format(instant);

    return json_from_text(instant ? text.text : NULL);
}

json_t *request_to_json(const struct request *request)
{
    json_t *object = json_object();
    json_t *granted = request->granted_target ? json_object() : json_null();

    if (request->granted_target) {
        json_put(granted, "kind", json_from_text(kind_name(request->granted_kind)));
        json_put(granted, "target", json_from_text(request->granted_target));
    }
    json_put(object, "id", json_integer(request->id));
    json_put(object, "state", json_from_text(request_state_name(request->state)));
    json_put(object, "kind", json_from_text(kind_name(request->kind)));
    json_put(object, "target", json_from_text(request->target));
    json_put(object, "granted", granted);
    json_put(object, "reason", json_from_text(request->reason));
    json_put(object, "note", json_from_text(request->note));
    json_put(object, "workspace", json_from_text(request->workspace));
    json_put(object, "run", json_from_text(request->run));
    json_put(object, "origin", json_from_text(request_origin_name(request->origin)));
    json_put(object, "asked_at", json_from_instant(request->asked_at));
    json_put(object, "decided_at", json_from_instant(request->decided_at));
    json_put(object, "decided_by", json_from_text(request->decided_by));
    json_put(object, "expires_at", json_from_instant(request->expires_at));
    json_put(object, "once", json_boolean(request->once));
    json_put(object, "everywhere", json_boolean(request->everywhere));
    json_put(object, "earlier_denial",
             request->earlier_denial ? json_integer(request->earlier_denial) : json_null());
    return object;
}

static bool read_names(const struct query *query, struct request *request)
{
    const char *kind = query_text(query, 3);
    const char *granted_kind = query_text(query, 11);
    size_t state = 0;

    if (!find_name(state_names, COUNT_OF(state_names), query_text(query, 1), &state))
        return false;
    request->state = (enum request_state)state;
    if (!request_origin_parse(query_text(query, 2), &request->origin) || !kind ||
        !kind_parse(kind, &request->kind))
        return false;
    if (request->state == STATE_PENDING || request->state == STATE_DENIED)
        return !granted_kind && !request->granted_target;
    return granted_kind && request->granted_target &&
           kind_parse(granted_kind, &request->granted_kind);
}

bool request_from_query(struct query *query, struct request *request)
{
    *request = (struct request){
        .id = query_number(query, 0),
        .target = xstrdup_or_null(query_text(query, 4)),
        .reason = xstrdup_or_null(query_text(query, 5)),
        .workspace = xstrdup_or_null(query_text(query, 6)),
        .scope = xstrdup_or_null(query_text(query, 7)),
        .run = xstrdup_or_null(query_text(query, 8)),
        .asked_at = query_instant(query, 9),
        .earlier_denial = query_number(query, 10),
        .granted_target = xstrdup_or_null(query_text(query, 12)),
        .once = query_number(query, 13) != 0,
        .everywhere = query_number(query, 14) != 0,
        .expires_at = query_instant(query, 15),
        .note = xstrdup_or_null(query_text(query, 16)),
        .decided_by = xstrdup_or_null(query_text(query, 17)),
        .decided_at = query_instant(query, 18),
    };
    if (read_names(query, request) && request->target && request->workspace && request->scope &&
        (request->expires_at != 0 || !query_text(query, 15)))
        return true;
    query->failed = true;
    error_set(query->err, "request %" PRId64 " in the store %s is corrupt", request->id,
              query->store->path);
    return ADVISE(query->err, "restore a backup, or move %s aside to start again with no grants",
                  query->store->places.state);
}

bool requests_from_query(struct query *query, struct requests *requests)
{
    while (query_next(query))
        request_from_query(query, APPEND(requests->items, requests->count));
    if (query->failed)
        requests_free(requests);
    return !query->failed;
}

bool request_get(struct store *store, int64_t id, struct request *request, struct error *err)
{
    AUTO(query_end)
    struct query query = query_start(store, "SELECT " REQUEST_COLUMNS " FROM requests WHERE id = ?",
                                     VALUES(SQL_NUMBER(id)), err);

    *request = (struct request){0};
    if (query_next(&query) && request_from_query(&query, request))
        return true;
    request_free(request);
    if (query.failed)
        return false;
    error_set(err, "there is no request %" PRId64, id);
    err->number = ENOENT;
    return ADVISE(err, "`wicket pending --all` lists the requests");
}

/* Narrows by the recorded state, which is indexed. An expired grant may be recorded as approved. */
static void add_state_condition(struct buffer *sql, unsigned states)
{
    const char *separator = " AND state IN (";

    if (states & STATE_BIT(STATE_EXPIRED))
        states |= STATE_BIT(STATE_APPROVED);
    for (unsigned state = 0; state < COUNT_OF(state_names); state++) {
        if (states & STATE_BIT(state)) {
            buffer_printf(sql, "%s'%s'", separator, state_names[state]);
            separator = ", ";
        }
    }
    if (states)
        buffer_add_text(sql, ")");
}

static void reverse(struct requests *requests)
{
    for (size_t i = 0; i < requests->count / 2; i++) {
        struct request first = requests->items[i];

        requests->items[i] = requests->items[requests->count - 1 - i];
        requests->items[requests->count - 1 - i] = first;
    }
}

bool requests_list(struct store *store, const struct request_filter *filter,
                   struct requests *requests, struct error *err)
{
    AUTO(buffer_free) struct buffer sql = {0};

    buffer_add_text(&sql, "SELECT " REQUEST_COLUMNS " FROM requests"
                          " WHERE (?1 ISNULL OR scope = ?1 OR everywhere)"
                          " AND (?2 ISNULL OR target = ?2 OR granted_target = ?2)"
                          " AND (?3 ISNULL OR workspace = ?3)");
    add_state_condition(&sql, filter->states);
    buffer_add_text(&sql, " ORDER BY id DESC");
    AUTO(query_end)
    struct query query = query_start(
        store, sql.data,
        VALUES(SQL_TEXT(filter->scope), SQL_TEXT(filter->target), SQL_TEXT(filter->workspace)),
        err);

    *requests = (struct requests){0};
    while ((filter->newest == 0 || requests->count < filter->newest) && query_next(&query)) {
        AUTO(request_free) struct request request = {0};

        if (request_from_query(&query, &request) &&
            (filter->states == 0 || (filter->states & STATE_BIT(request.state)))) {
            *APPEND(requests->items, requests->count) = request;
            request = (struct request){0};
        }
    }
    if (query.failed)
        requests_free(requests);
    reverse(requests);
    return !query.failed;
}
