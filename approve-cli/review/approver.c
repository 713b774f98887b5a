#include "approve-cli/review/approver.h"

#include "approve-cli/review/workspace_plan.h"
#include "approve-cli/review/target.h"
#include "approve-cli/terminal/terminal.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

bool desk_open(struct desk *desk, const struct places *places, struct error *err)
{
    *desk = (struct desk){.places = places};
    page_open(&desk->page, stdout);
    desk->store = store_open(places, STORE_FULL, err);
    return desk->store != NULL;
}

void desk_close(struct desk *desk)
{
    terminal_release();
    settings_forget(desk);
    store_close(&desk->store);
    page_close(&desk->page);
}

int desk_serve(const struct arguments *arguments, desk_work *work, const void *parsed)
{
    if (inside_run()) {
        remark("`wicket %s` works only outside the sandbox, where a person decides",
               arguments->command->name);
        remark("in here, ask with `wicket request` and see the answers with `wicket status`");
        return STATUS_FAILED;
    }
    struct error err = {0};
    AUTO(places_free) struct places places = {0};
    AUTO(desk_close) struct desk desk = {0};
    if (places_find(&places, &err) && desk_open(&desk, &places, &err) &&
        work(&desk, arguments, parsed, &err))
        return STATUS_OK;
    (void)fflush(stdout);
    return err.cause[0] != '\0' ? error_report(&err) : STATUS_FAILED;
}

bool ids_parse(const struct arguments *arguments, struct ids *ids)
{
    if (arguments->operands.count == 0) {
        usage_error(arguments, "name a request by its id; `wicket pending` and `wicket grants` "
                               "list them");
        return false;
    }
    for (size_t i = 0; i < arguments->operands.count; i++) {
        int64_t id;
        if (!text_to_number(arguments->operands.items[i], 1, INT64_MAX, &id)) {
            usage_error(arguments, "'%s' is not a request's id", arguments->operands.items[i]);
            return false;
        }
        size_t seen = 0;
        while (seen < ids->count && ids->items[seen] != id)
            seen++;
        if (seen == ids->count)
            *APPEND(ids->items, ids->count) = id;
    }
    return true;
}

void ids_free(struct ids *ids)
{
    free(ids->items);
    *ids = (struct ids){0};
}

bool desk_get(struct desk *desk, const struct ids *ids, struct requests *requests,
              struct error *err)
{
    for (size_t i = 0; i < ids->count; i++) {
        if (!request_get(desk->store, ids->items[i], APPEND(requests->items, requests->count), err))
            return false;
    }
    return true;
}

bool desk_get_pending(struct desk *desk, const struct ids *ids, struct requests *requests,
                      struct error *err)
{
    bool fine = desk_get(desk, ids, requests, err);
    for (size_t i = 0; fine && i < requests->count; i++)
        fine = request_check_pending(&requests->items[i], err);
    return fine;
}

/* A workspace that was deleted has no scope any more, but its requests still name its path. */
static bool list_by_path(struct desk *desk, const char *directory, unsigned states,
                         struct requests *requests, struct error *err)
{
    AUTO_FREE char *typed = target_absolute(directory, err);
    if (typed == NULL)
        return false;
    AUTO_FREE char *path = target_as_recorded(typed);
    struct request_filter filter = {.states = states, .workspace = path};
    return requests_list(desk->store, &filter, requests, err) &&
           (requests->count > 0 || FAIL(err, "there is no workspace at %s", path));
}

bool desk_list(struct desk *desk, const char *directory, unsigned states, struct requests *requests,
               struct error *err)
{
    AUTO(workspace_free) struct workspace workspace = {0};
    if (directory != NULL && access(directory, F_OK) != 0 && errno == ENOENT)
        return list_by_path(desk, directory, states, requests, err);
    if (directory != NULL && !workspace_find(desk->places, directory, &workspace, err))
        return false;
    struct request_filter filter = {.states = states, .scope = workspace.scope};
    return requests_list(desk->store, &filter, requests, err);
}

bool request_check_pending(const struct request *request, struct error *err)
{
    if (request->state == STATE_PENDING)
        return true;
    error_set(err, "request %" PRId64 " is already %s: %s decided it %s", request->id,
              request_state_name(request->state),
              request->decided_by != NULL ? request->decided_by : "someone",
              time_ago(request->decided_at).text);
    if (request->state == STATE_APPROVED)
        return ADVISE(err, "`wicket revoke %" PRId64 "` takes it back", request->id);
    return ADVISE(err, "`wicket grant` gives access without a request");
}
