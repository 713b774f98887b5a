#include "approve-cli/commands/commands.h"
#include "approve-cli/review/report.h"
#include "common/memory.h"
#include "schema/store/decide.h"

static bool deny(struct approver *approver, const struct arguments *arguments, const void *parsed,
                 struct error *err)
{
    const struct ids *ids = parsed;
    AUTO(requests_free) struct requests requests = {0};
    return approver_get_pending(approver, ids, &requests, err) &&
           requests_deny(approver->store, ids->items, ids->count, flag_value(arguments, "note"),
                         err) &&
           report_decisions(approver, ids, flag_given(arguments, "json"), err);
}

static int run_deny(const struct arguments *arguments)
{
    AUTO(ids_free) struct ids ids = {0};
    return ids_parse(arguments, &ids) ? approver_serve(arguments, deny, &ids) : STATUS_USAGE;
}

const struct command deny_command = {
    .name = "deny",
    .operands = "ID...",
    .summary = "deny requests, all or none",
    .example = "wicket deny 7 --note 'use the fixtures in tests/data'",
    .flags =
        (const struct flag[]){
            {"note", "TEXT", "for the agent, which sees it in `wicket status`"},
            {"json", NULL, "print the requests as JSON Lines"},
            {0},
        },
    .run = run_deny,
};
