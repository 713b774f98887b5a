/* Every change of a request's state. Each reads the state again under the write lock. */
#include "schema/store/internal.h"

#include "common/clock.h"

#include <inttypes.h>

static bool get_in_state(struct store *store, int64_t id, enum request_state wanted,
                         struct request *request, struct error *err)
{
    if (!request_get(store, id, request, err))
        return false;
    if (request->state == wanted)
        return true;
    if (request->state == STATE_PENDING) {
        error_set(err, "request %" PRId64 " is pending, so there is no grant to revoke", id);
        return ADVISE(err, "nothing was changed; `wicket deny %" PRId64 "` turns it down", id);
    }
    error_set(err, "request %" PRId64 " is already %s", id, request_state_name(request->state));
    return ADVISE(err, "nothing was changed; `wicket show %" PRId64 "` tells who decided", id);
}

static json_t *describe(enum kind kind, const char *target, const char *note)
{
    json_t *detail = json_object();

    json_put(detail, "kind", json_from_text(kind_name(kind)));
    detail_put_path(detail, "target", target);
    if (note)
        detail_put_path(detail, "note", note);
    return detail;
}

static bool approve(struct store *store, const struct request *request,
                    const struct approval *approval, const struct terms *terms, struct error *err)
{
    json_auto_t *detail = describe(approval->kind, approval->target, terms->note);
    bool standing = request->origin == ORIGIN_PERSON;
    int64_t expires_at = terms->span ? store->now + terms->span : 0;
    struct time_text expiry = instant_format(expires_at);

    if (standing)
        detail_put_path(detail, "scope", request->scope);
    json_put(detail, "once", json_boolean(terms->once));
    json_put(detail, "everywhere", json_boolean(terms->everywhere));
    json_put(detail, "expires_at", json_from_text(expires_at ? expiry.text : NULL));
    json_put(detail, "risks", approval->risks ? json_from_strings(approval->risks) : json_array());
    detail_put_person(detail);
    return event_append(store,
                        &(struct event){standing ? "grant.created" : "request.approved",
                                        request->workspace, request->id, request->run, detail},
                        err) &&
           store_execute(store,
                         "UPDATE requests SET state = 'approved', granted_kind = ?, "
                         "granted_target = ?, once = ?, everywhere = ?, expires_at = ?, note = ?, "
                         "decided_by = ?, decided_at = ?, decided_seq = ? WHERE id = ?",
                         VALUES(SQL_TEXT(kind_name(approval->kind)), SQL_TEXT(approval->target),
                                SQL_NUMBER(terms->once), SQL_NUMBER(terms->everywhere),
                                SQL_INSTANT(expires_at), SQL_TEXT(terms->note),
                                SQL_TEXT(json_text_at(detail, "user")), SQL_INSTANT(store->now),
                                SQL_NUMBER(store->tip.seq), SQL_NUMBER(request->id)),
                         err);
}

bool requests_approve(struct store *store, const struct approval *approvals, size_t count,
                      const struct terms *terms, struct error *err)
{
    bool ok = true;

    if (!store_begin(store, err))
        return false;
    for (size_t i = 0; ok && i < count; i++) {
        AUTO(request_free) struct request request = {0};

        ok = get_in_state(store, approvals[i].id, STATE_PENDING, &request, err) &&
             approve(store, &request, &approvals[i], terms, err);
    }
    return store_end(store, ok, err);
}

bool grants_create(struct store *store, const char *workspace, const char *scope,
                   struct approval *approvals, size_t count, const struct terms *terms,
                   struct error *err)
{
    bool ok = true;

    if (!store_begin(store, err))
        return false;
    for (size_t i = 0; ok && i < count; i++) {
        AUTO(request_free)
        struct request request = {
            .origin = ORIGIN_PERSON,
            .kind = approvals[i].kind,
            .target = xstrdup(approvals[i].target),
            .workspace = xstrdup(workspace ? workspace : ""),
            .scope = xstrdup(scope ? scope : ""),
        };

        ok = request_insert(store, &request, NULL, 0, err) &&
             approve(store, &request, &approvals[i], terms, err);
        approvals[i].id = request.id;
    }
    return store_end(store, ok, err);
}

static bool deny(struct store *store, const struct request *request, const char *note,
                 struct error *err)
{
    json_auto_t *detail = describe(request->kind, request->target, note);

    detail_put_person(detail);
    return event_append(store,
                        &(struct event){"request.denied", request->workspace, request->id,
                                        request->run, detail},
                        err) &&
           store_execute(store,
                         "UPDATE requests SET state = 'denied', note = ?, decided_by = ?, "
                         "decided_at = ?, decided_seq = ? WHERE id = ?",
                         VALUES(SQL_TEXT(note), SQL_TEXT(json_text_at(detail, "user")),
                                SQL_INSTANT(store->now), SQL_NUMBER(store->tip.seq),
                                SQL_NUMBER(request->id)),
                         err);
}

bool requests_deny(struct store *store, const int64_t *ids, size_t count, const char *note,
                   struct error *err)
{
    bool ok = true;

    if (!store_begin(store, err))
        return false;
    for (size_t i = 0; ok && i < count; i++) {
        AUTO(request_free) struct request request = {0};

        ok = get_in_state(store, ids[i], STATE_PENDING, &request, err) &&
             deny(store, &request, note, err);
    }
    return store_end(store, ok, err);
}

static bool record_ending(struct store *store, const struct request *grant,
                          enum request_state state, const char *run, const json_t *detail,
                          struct error *err)
{
    AUTO_FREE char *name = xasprintf("grant.%s", request_state_name(state));
    AUTO_FREE char *note = detail_path(detail, "note");

    return event_append(store, &(struct event){name, grant->workspace, grant->id, run, detail},
                        err) &&
           store_execute(
               store, "UPDATE requests SET state = ?, note = coalesce(?, note) WHERE id = ?",
               VALUES(SQL_TEXT(request_state_name(state)), SQL_TEXT(note), SQL_NUMBER(grant->id)),
               err);
}

bool grant_end(struct store *store, const struct request *grant, enum request_state state,
               const char *run, const char *note, struct error *err)
{
    json_auto_t *detail = describe(grant->granted_kind, grant->granted_target, note);

    if (state == STATE_REVOKED)
        detail_put_person(detail);
    if (state == STATE_EXPIRED)
        json_put(detail, "clock_set_back", json_boolean(store->now < grant->expires_at));
    return record_ending(store, grant, state, run, detail, err);
}

bool grants_revoke_all(struct store *store, const char *note, size_t *count, struct error *err)
{
    AUTO(requests_free) struct requests grants = {0};
    AUTO(query_end)
    struct query query = query_start(
        store, "SELECT " REQUEST_COLUMNS " FROM requests WHERE state = 'approved' ORDER BY id",
        NULL, err);
    bool ok = requests_from_query(&query, &grants);

    *count = grants.count;
    for (size_t i = 0; ok && i < grants.count; i++) {
        const struct request *grant = &grants.items[i];
        json_auto_t *detail = describe(grant->granted_kind, grant->granted_target, note);

        ok = record_ending(store, grant, STATE_REVOKED, NULL, detail, err);
    }
    return ok;
}

bool grant_settle_expiry(struct store *store, const struct request *grant, struct error *err)
{
    int64_t unrecorded = 0;

    if (!store_begin(store, err))
        return false;
    bool ok = store_number(store, "SELECT state = 'approved' FROM requests WHERE id = ?",
                           VALUES(SQL_NUMBER(grant->id)), &unrecorded, err) &&
              (!unrecorded || grant_end(store, grant, STATE_EXPIRED, NULL, NULL, err));

    return store_end(store, ok, err);
}

bool grants_revoke(struct store *store, const int64_t *ids, size_t count, const char *note,
                   struct error *err)
{
    bool ok = true;

    if (!store_begin(store, err))
        return false;
    for (size_t i = 0; ok && i < count; i++) {
        AUTO(request_free) struct request grant = {0};

        ok = get_in_state(store, ids[i], STATE_APPROVED, &grant, err) &&
             grant_end(store, &grant, STATE_REVOKED, NULL, note, err);
    }
    return store_end(store, ok, err);
}

/* The grants recorded as approved, parted into those in force and those whose time is up. */
static bool list_grants(struct store *store, const char *scope, struct requests *in_force,
                        struct requests *lapsed, struct error *err)
{
    AUTO(query_end)
    struct query query = query_start(store,
                                     "SELECT " REQUEST_COLUMNS " FROM requests "
                                     "WHERE id IN (" SELECT_GRANT_IDS ") ORDER BY id",
                                     VALUES(SQL_TEXT(scope)), err);

    requests_free(in_force);
    requests_free(lapsed);
    while (query_next(&query)) {
        struct request grant;

        request_from_query(&query, &grant);
        struct requests *list = grant.state == STATE_APPROVED ? in_force : lapsed;

        *APPEND(list->items, list->count) = grant;
    }
    return !query.failed;
}

static bool record_expiries(struct store *store, const char *scope, struct requests *in_force,
                            struct requests *expired, struct error *err)
{
    if (!store_begin(store, err))
        return false;
    bool ok = list_grants(store, scope, in_force, expired, err);

    for (size_t i = 0; ok && i < expired->count; i++)
        ok = grant_end(store, &expired->items[i], STATE_EXPIRED, NULL, NULL, err);
    return store_end(store, ok, err);
}

bool grants_for_start(struct store *store, const char *scope, struct requests *in_force,
                      struct requests *expired, struct error *err)
{
    int64_t first = 0;

    *in_force = (struct requests){0};
    *expired = (struct requests){0};
    /* Most starts have no grant, and this takes a third as long to prepare as the full query. */
    if (!store_number(store, SELECT_GRANT_IDS, VALUES(SQL_TEXT(scope)), &first, err))
        return false;
    if (first == 0)
        return true;
    if (list_grants(store, scope, in_force, expired, err) &&
        (expired->count == 0 || record_expiries(store, scope, in_force, expired, err)))
        return true;
    requests_free(in_force);
    requests_free(expired);
    return false;
}
