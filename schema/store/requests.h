/* Requests, and the grants that approved ones become. */
#ifndef WICKET_SCHEMA_STORE_REQUESTS_H
#define WICKET_SCHEMA_STORE_REQUESTS_H

#include "common/json.h"
#include "common/kind.h"
#include "schema/store/store.h"

#include <stdint.h>

#define PENDING_LIMIT 200

enum request_state {
    STATE_PENDING,
    STATE_APPROVED,
    STATE_DENIED,
    STATE_REVOKED,
    STATE_EXPIRED,
    STATE_USED,
};

/* Who put it in the queue: a run's signed file, `grant`, or wicket on seeing a refusal. */
enum request_origin { ORIGIN_AGENT, ORIGIN_PERSON, ORIGIN_REFUSAL };

/* Texts that do not apply are NULL, and such instants 0. */
struct request {
    int64_t id;
    enum request_state state;
    enum request_origin origin;
    enum kind kind;
    char *target;
    char *reason;
    char *workspace;
    char *scope;
    char *run;
    int64_t asked_at;

    enum kind granted_kind;
    char *granted_target;
    bool once;
    bool everywhere;
    int64_t expires_at;
    char *note;
    char *decided_by;
    int64_t decided_at;
    int64_t earlier_denial; /* the id of the last denial of the same, in the same scope */
};

struct requests {
    struct request *items;
    size_t count;
};

void request_free(struct request *request);
void requests_free(struct requests *requests);
/* Frees one, and keeps the order of the rest. */
void requests_drop(struct requests *requests, size_t index);
/* As granted, or as asked where nothing was. */
enum kind request_final_kind(const struct request *request);
const char *request_final_target(const struct request *request);
const char *request_state_name(enum request_state state);
/* The JSON form that both sides share; the callers add `risks` or `active`. */
json_t *request_to_json(const struct request *request);

/* Reading. A grant past its time reads as expired, even before a start has recorded that. */

#define STATE_BIT(state) (1U << (state))

/* Members left at zero match everything. */
struct request_filter {
    unsigned states;    /* STATE_BITs */
    const char *scope;  /* also matches grants made for every workspace */
    const char *target; /* as asked or as granted */
    const char *workspace;
    size_t newest; /* only this many, counted from the last */
};

/* Fails with err->number ENOENT if there is no such request. */
MUST_CHECK bool request_get(struct store *store, int64_t id, struct request *request,
                            struct error *err);
/* In order of id. */
MUST_CHECK bool requests_list(struct store *store, const struct request_filter *filter,
                              struct requests *requests, struct error *err);
/* For a start: records the expiries that are due, into `expired`, and lists what is in force. */
MUST_CHECK bool grants_for_start(struct store *store, const char *scope, struct requests *in_force,
                                 struct requests *expired, struct error *err);

/* Asking. */

/* The workspace and scope are those of the run. */
struct submission {
    const char *run;
    enum kind kind;
    const char *target;
    const char *reason;
    /* For `log --verify`: the whole signed file, and its nonce. NULL for ORIGIN_REFUSAL. */
    const char *nonce;
    const void *file;
    size_t file_length;
};

enum submit_outcome {
    SUBMIT_RECORDED,
    SUBMIT_DUPLICATE,  /* the same is pending or granted: `id` is that one */
    SUBMIT_REPLAYED,   /* the nonce was used: `id` is what it led to then */
    SUBMIT_QUEUE_FULL, /* PENDING_LIMIT */
    SUBMIT_NO_KEY,     /* the run is unknown or its key is retired */
};

struct submit_result {
    enum submit_outcome outcome;
    int64_t id;
};

MUST_CHECK bool request_submit(struct store *store, const struct submission *submission,
                               struct submit_result *result, struct error *err);
/* Leaves the next `count` ids unused. */
MUST_CHECK bool requests_skip_ids(struct store *store, size_t count, struct error *err);

/* Deciding. Each is all or none, and its events name the user and the terminal. */

struct terms {
    bool once;
    bool everywhere;
    int64_t span; /* from now; 0 for ever */
    const char *note;
};

struct approval {
    int64_t id; /* for grants_create(), filled in */
    enum kind kind;
    const char *target;          /* as it was shown */
    const struct strings *risks; /* that were accepted; may be NULL */
};

MUST_CHECK bool requests_approve(struct store *store, const struct approval *approvals,
                                 size_t count, const struct terms *terms, struct error *err);
MUST_CHECK bool grants_create(struct store *store, const char *workspace, const char *scope,
                              struct approval *approvals, size_t count, const struct terms *terms,
                              struct error *err);
MUST_CHECK bool requests_deny(struct store *store, const int64_t *ids, size_t count,
                              const char *note, struct error *err);
MUST_CHECK bool grants_revoke(struct store *store, const int64_t *ids, size_t count,
                              const char *note, struct error *err);
/* For a grant that has read as expired: records that, so that no change of the clock undoes it. */
MUST_CHECK bool grant_settle_expiry(struct store *store, const struct request *grant,
                                    struct error *err);

#endif
