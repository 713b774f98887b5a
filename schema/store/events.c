#include "schema/store/events.h"

#include "schema/store/event_row.h"
#include "schema/store/transaction.h"

static bool append_each(struct store *store, struct event event, const json_t *details,
                        struct error *err)
{
    for (size_t i = 0; i < json_array_size(details); i++) {
        event.detail = json_array_get(details, i);
        if (!event_append(store, &event, err))
            return false;
    }
    return true;
}

bool events_record(struct store *store, const char *event, const char *workspace, const char *run,
                   const json_t *details, struct error *err)
{
    struct event common = {.name = event, .workspace = workspace, .run = run};

    if (!json_is_array(details))
        return FAIL(err, "the details of %s are not a list", event);
    if (json_array_size(details) == 0)
        return true;
    return store_begin(store, err) &&
           store_end(store, append_each(store, common, details, err), err);
}
