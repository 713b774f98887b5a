#include "launcher/run/record.h"

#include "common/clock.h"
#include "common/memory.h"

#include <string.h>
#include <unistd.h>

void record_describe(const struct setup *setup, struct run *run)
{
    run->workspace = xstrdup(setup->workspace.path);
    run->identity = xstrdup(setup->workspace.identity);
    run->scope = xstrdup(setup->workspace.scope);
    run->profile = xstrdup(setup->plan->profile);
    run->backend = xstrdup(setup->options->backend->name);
    run->service = xstrdup_or_null(setup->options->service);
    strings_add_all(&run->command, &setup->options->command);
    run->pid = getpid();
    run->started_at = clock_now();
}

static json_t *describe_flag(const struct slot *slot)
{
    json_t *flag = json_object();

    json_put(flag, "kind", json_from_text(kind_name(slot->kind)));
    json_put(flag, "target", json_from_text(slot->target));
    return flag;
}

/* Names only: the values may be secrets. */
static json_t *describe_variables(const struct strings *variables)
{
    json_t *names = json_array();

    for (size_t i = 0; i < variables->count; i++) {
        AUTO_FREE char *name = xstrndup(variables->items[i], strcspn(variables->items[i], "="));
        json_push(names, json_from_text(name));
    }
    return names;
}

enum start_result record_start(const struct setup *setup, const struct run *run, struct error *err)
{
    const struct plan *plan = setup->plan;
    AUTO_FREE int64_t *held = xcalloc(plan->slot_count, sizeof *held);
    size_t held_count = 0;
    json_auto_t *detail = json_object();
    json_t *flags = json_array();

    for (size_t i = 0; i < plan->slot_count; i++) {
        if (plan->slots[i].id == 0)
            json_push(flags, describe_flag(&plan->slots[i]));
        else if (plan->slots[i].problem == NULL)
            held[held_count++] = plan->slots[i].id;
    }
    json_put(detail, "flags", flags);
    json_put(detail, "net", json_from_text(net_mode_name(plan->net)));
    json_put(detail, "profile_digest", json_from_text(plan->profile_digest));
    if (setup->options->env.count > 0)
        json_put(detail, "env", describe_variables(&setup->options->env));
    return run_start(setup->store, run, held, held_count, detail, err);
}
