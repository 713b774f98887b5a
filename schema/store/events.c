#include "schema/store/events.h"

#include "schema/store/event_row.h"
#include "schema/store/transaction.h"

bool events_record(struct store *store, const char *event, const char *workspace, const char *run,
                   const json_t *details, struct error *err)
{
    bool ok = true;

    if (!json_is_array(details))
        return FAIL(err, "the details of %s are not a list", event);
    if (json_array_size(details) == 0)
        return true;
    if (!store_begin(store, err))
        return false;
    for (size_t i = 0; ok && i < json_array_size(details); i++)
        ok = event_append(
            store, &(struct event){event, workspace, 0, run, json_array_get(details, i)}, err);
    return store_end(store, ok, err);
}
