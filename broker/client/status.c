/* `wicket status`. */
#include "broker/client/commands.h"
#include "broker/client/overview.h"
#include "common/text.h"

static void print_list(const json_t *overview, const char *key, bool as_json)
{
    json_t *list = json_object_get(overview, key);
    if (as_json) {
        for (size_t i = 0; i < json_array_size(list); i++)
            json_print_line(json_array_get(list, i), stdout);
        return;
    }
    json_auto_t *part = json_object();
    json_put(part, key, json_incref(list));
    overview_print(part, stdout);
}

static int run_status(const struct arguments *arguments)
{
    const struct strings *operands = &arguments->operands;
    bool slots = flag_given(arguments, "slots");
    bool refused = flag_given(arguments, "refused");
    bool as_json = flag_given(arguments, "json");
    int64_t id = 0;
    if (operands->count + slots + refused > 1)
        return usage_error(arguments, "give one ID, --slots or --refused at most");
    if (operands->count == 1 && !text_to_number(operands->items[0], 1, INT64_MAX, &id))
        return usage_error(arguments, "'%s' is not the id of a request", operands->items[0]);

    AUTO(client_close) struct client client;
    struct error err = {0};
    if (!client_open(&client,
                     "from outside, use `wicket pending`, `wicket grants` or `wicket show ID`",
                     &err))
        return error_report(&err);
    json_auto_t *overview = overview_load(&client, id, &err);
    if (overview == NULL)
        return error_report(&err);
    if (slots || refused)
        print_list(overview, slots ? "slots" : "refused", as_json);
    else if (as_json)
        print_list(overview, "requests", true);
    else
        overview_print(overview, stdout);
    return STATUS_OK;
}

static const struct flag status_flags[] = {
    {"slots", NULL, "only what this run holds, from grants and from flags"},
    {"refused", NULL, "only the hosts that this run was refused"},
    {"json", NULL, "a line of JSON for each request, or for each slot or host"},
    {0},
};

const struct command status_command = {
    .name = "status",
    .operands = "[ID]",
    .summary = "show this workspace's requests and what this run holds, from inside",
    .details = "A request is active if this run started with it. One that is approved later\n"
               "becomes active at the next start.",
    .example = "wicket status 7",
    .flags = status_flags,
    .run = run_status,
};
