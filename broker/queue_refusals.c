#include "broker/queue_refusals.h"

#include "common/memory.h"
#include "schema/store/requests.h"

/* Refusals that nobody reviews must not fill the queue and shut the agent's own requests out. */
#define QUEUE_SHARE (PENDING_LIMIT / 2)

bool offers_begin(struct offers *offers, struct store *store, const struct run *run, bool of_paths,
                  struct error *err)
{
    const struct request_filter filter = {.states = STATE_BIT(STATE_PENDING), .scope = run->scope};
    AUTO(requests_free) struct requests pending = {0};

    *offers = (struct offers){.store = store, .run = run};
    if (!requests_list(store, &filter, &pending, err))
        return false;
    for (size_t i = 0; i < pending.count; i++) {
        const struct request *request = &pending.items[i];
        if (of_paths || request->origin != ORIGIN_REFUSAL || !kind_has_path(request->kind))
            offers->pending++;
    }
    return true;
}

bool offers_add(struct offers *offers, enum kind kind, const char *target, const char *reason,
                struct error *err)
{
    const struct request_filter filter = {
        .states = STATE_BIT(STATE_DENIED), .scope = offers->run->scope, .target = target};
    const struct submission submission = {
        .run = offers->run->id, .kind = kind, .target = target, .reason = reason};
    AUTO(requests_free) struct requests denials = {0};
    struct submit_result result;

    if (!requests_list(offers->store, &filter, &denials, err))
        return false;
    /* Otherwise a tool's telemetry would come up for review after every run. */
    if (denials.count > 0)
        return true;
    if (offers->pending + offers->added >= QUEUE_SHARE) {
        error_set(err, "not every refused %s is offered: %zu requests are pending",
                  kind_has_path(kind) ? "path" : "host", offers->pending + offers->added);
        return ADVISE(err, "decide some with `wicket review`");
    }
    if (!request_submit(offers->store, &submission, &result, err))
        return false;
    offers->added += result.outcome == SUBMIT_RECORDED;
    return true;
}
