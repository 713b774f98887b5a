#include "launcher/service/list.h"

#include "common/json.h"
#include "common/path.h"
#include "common/text.h"
#include "launcher/service/manager.h"
#include "launcher/service/record.h"
#include "schema/store/runs.h"

#include <string.h>
#include <unistd.h>

struct row {
    const char *name;
    const char *state;
    const char *run; /* NULL unless it is running */
    const char *unit;
    const struct record *record;
};

static const char *live_run(const struct places *places, const struct runs *runs, const char *name)
{
    for (size_t i = 0; i < runs->count; i++) {
        const struct run *run = &runs->items[i];
        if (run->service != NULL && strcmp(run->service, name) == 0 && run_is_live(places, run->id))
            return run->id;
    }
    return NULL;
}

static void print_json(const struct row *row)
{
    json_auto_t *line = json_object();

    json_put(line, "name", json_from_text(row->name));
    json_put(line, "state", json_from_text(row->state));
    json_put(line, "run", json_from_text(row->run));
    json_put(line, "workspace", json_from_text(row->record->workspace));
    json_put(line, "command", json_from_strings(&row->record->command));
    json_put(line, "unit", json_from_text(row->unit));
    json_print_line(line, stdout);
}

static void print_text(const struct row *row, const char *home)
{
    AUTO_FREE char *name = text_safe(row->name);
    AUTO_FREE char *short_path = path_abbreviate(row->record->workspace, home);
    AUTO_FREE char *workspace = text_safe(short_path);
    AUTO_FREE char *command = text_shell_command(&row->record->command);

    (void)printf("%-16s %-8s %-24s %s\n", name, row->state, workspace, command);
}

static bool print_service(const struct places *places, const struct runs *runs, const char *name,
                          bool as_json, struct error *err)
{
    AUTO(record_free) struct record record = {0};
    AUTO_FREE char *unit = native_manager->unit_path(places, name);

    if (!record_load(places, name, &record, err))
        return false;
    struct row row = {name, "running", live_run(places, runs, name), unit, &record};
    if (row.run == NULL)
        row.state = access(unit, F_OK) == 0 ? "stopped" : "missing";
    if (record.workspace != NULL && as_json)
        print_json(&row);
    else if (record.workspace != NULL)
        print_text(&row, places->home);
    return true;
}

bool services_list(const struct places *places, struct store *store, bool as_json,
                   struct error *err)
{
    AUTO(strings_free) struct strings names = {0};
    AUTO(runs_free) struct runs runs = {0};
    bool is_whole = true;

    if (!record_names(places, &names, err))
        return false;
    if (names.count == 0) {
        if (!as_json)
            warning("no service is installed; see `wicket service --help`");
        return true;
    }
    if (store != NULL && !runs_unretired(store, NULL, &runs, err))
        return false;
    if (!as_json)
        (void)printf("%-16s %-8s %-24s %s\n", "NAME", "STATE", "WORKSPACE", "COMMAND");
    /* One damaged record does not hide the others. */
    for (size_t i = 0; i < names.count; i++)
        is_whole = print_service(places, &runs, names.items[i], as_json, err) && is_whole;
    return is_whole;
}
