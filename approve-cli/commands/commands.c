#include "approve-cli/commands/commands.h"

#include "approve-cli/review/workspace_plan.h"
#include "common/text.h"

int approver_serve(const struct arguments *arguments, approver_work *work, const void *parsed)
{
    if (inside_run()) {
        warning("`wicket %s` works only outside the sandbox, where a person decides",
                arguments->command->name);
        warning("in here, ask with `wicket request` and see the answers with `wicket status`");
        return STATUS_FAILED;
    }
    struct error err = {0};
    AUTO(places_free) struct places places = {0};
    AUTO(approver_close) struct approver approver = {0};
    bool done = places_find(&places, &err) && approver_open(&approver, &places, &err) &&
                work(&approver, arguments, parsed, &err);
    workspace_plans_forget(&approver);
    if (done)
        return STATUS_OK;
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
        if (!ids_contain(ids, id))
            *APPEND(ids->items, ids->count) = id;
    }
    return true;
}
