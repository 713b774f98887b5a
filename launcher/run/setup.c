#include "launcher/run/setup.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/path.h"
#include "launcher/home/agent_command.h"
#include "profiles/plan/compile.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

bool setup_begin(const struct run_options *options, struct setup *setup, struct error *err)
{
    setup->options = options;
    if (!places_find(&setup->places, err) ||
        !workspace_find(&setup->places, options->workspace, &setup->workspace, err))
        return false;
    setup->store = store_open(&setup->places, STORE_FULL, err);
    return setup->store != NULL;
}

static bool read_grants(struct setup *setup, bool for_start, struct requests *grants,
                        struct error *err)
{
    const struct request_filter filter = {.states = STATE_BIT(STATE_APPROVED),
                                          .scope = setup->workspace.scope};
    AUTO(requests_free) struct requests expired = {0};

    if (!for_start)
        return requests_list(setup->store, &filter, grants, err);
    if (!grants_for_start(setup->store, setup->workspace.scope, grants, &expired, err))
        return false;
    /* A second try at a start finds none, and must not forget the first's. */
    if (setup->expired.count == 0) {
        requests_free(&setup->expired);
        setup->expired = expired;
        expired = (struct requests){0};
    }
    return true;
}

bool setup_plan(struct setup *setup, const char *run, struct error *err)
{
    const struct run_options *options = setup->options;
    AUTO(requests_free) struct requests grants = {0};

    plan_free(&setup->plan);
    if (!read_grants(setup, run != NULL, &grants, err))
        return false;
    AUTO_FREE struct slot *slots = xcalloc(grants.count + options->slot_count, sizeof *slots);
    for (size_t i = 0; i < grants.count; i++) {
        const struct request *grant = &grants.items[i];
        slots[i] = (struct slot){.id = grant->id,
                                 .kind = grant->granted_kind,
                                 .target = grant->granted_target,
                                 .expires_at = grant->expires_at,
                                 .once = grant->once};
    }
    for (size_t i = 0; i < options->slot_count; i++)
        slots[grants.count + i] = options->slots[i];
    AUTO_FREE char *temp =
        options->backend->own_root ? NULL : places_run_temp(run != NULL ? run : "RUN");
    const struct plan_input input = {
        .places = &setup->places,
        .workspace = &setup->workspace,
        .profile = options->profile,
        .command = options->command.count > 0 ? options->command.items[0] : NULL,
        .run = run,
        .temp = temp,
        .slots = slots,
        .slot_count = grants.count + options->slot_count,
        .env = options->env,
        .limits = options->limits,
        .net = options->net,
    };
    return plan_compile(&input, &setup->plan, err) &&
           (options->backend->adapt == NULL ||
            options->backend->adapt(&setup->plan, &setup->plan.warnings, err));
}

static char *starting_directory(const struct plan *plan)
{
    char current[PATH_MAX];

    if (getcwd(current, sizeof current) != NULL && path_within(current, plan->workspace))
        return xstrdup(current);
    return xstrdup(plan->workspace);
}

static void build_environment(const struct launch *launch, const char *run,
                              struct strings *environment)
{
    const struct plan *plan = launch->plan;
    const char *given_path = environment_get(&plan->environment, "PATH");
    AUTO_FREE char *inbox = path_join(plan->workspace, ".wicket/inbox");

    strings_add_all(environment, &plan->environment);
    environment_set(environment, "HOME", plan->private_home);
    environment_set(environment, "PWD", launch->directory);
    if (environment_get(environment, "TMPDIR") == NULL)
        environment_set(environment, "TMPDIR", plan->temp != NULL ? plan->temp : "/tmp");
    environment_set(environment, "WICKET_INBOX", inbox);
    if (run == NULL)
        return;
    AUTO_FREE char *path = xasprintf(
        "%s:%s", plan->run_directory,
        given_path != NULL && given_path[0] != '\0' ? given_path : "/usr/local/bin:/usr/bin:/bin");
    environment_set(environment, "PATH", path);
    environment_set(environment, "WICKET_RUN", run);
    environment_set(environment, "WICKET_RUN_DIR", plan->run_directory);
}

bool setup_launch(const struct setup *setup, const char *run, struct launch *launch,
                  struct error *err)
{
    AUTO_FREE char *store_path = path_join(setup->places.state, STORE_FILE);

    *launch = (struct launch){
        .backend = setup->options->backend,
        .plan = &setup->plan,
        .directory = starting_directory(&setup->plan),
        .user = geteuid(),
        .group = getegid(),
    };
    plan_regions(&setup->plan, &launch->regions);
    guards_find(&launch->regions, &launch->guards);
    agent_command(&setup->plan, &setup->options->command, &launch->command);
    build_environment(launch, run, &launch->environment);
    launch->store_path = realpath(store_path, NULL);
    return launch->store_path != NULL || FAIL_ERRNO(err, "cannot find %s", store_path);
}

void launch_free(struct launch *launch)
{
    regions_free(&launch->regions);
    guards_free(&launch->guards);
    strings_free(&launch->command);
    strings_free(&launch->environment);
    free(launch->directory);
    free(launch->store_path);
    *launch = (struct launch){0};
}

static void announce_slot(const struct slot *slot, bool quiet)
{
    const char *kind = kind_name(slot->kind);

    if (slot->problem != NULL)
        warning("slot %" PRId64 " stays empty: %s %s: %s", slot->id, kind, slot->target,
                slot->problem);
    else if (quiet)
        return;
    else if (slot->id == 0)
        warning("flag: %s %s, for this run only", kind, slot->target);
    else if (slot->once || slot->expires_at == 0)
        warning("slot %" PRId64 ": %s %s, %s", slot->id, kind, slot->target,
                slot->once ? "for this run only" : "until revoked");
    else
        warning("slot %" PRId64 ": %s %s, expires in %s", slot->id, kind, slot->target,
                span_format(slot->expires_at - clock_now()).text);
}

void setup_announce(const struct setup *setup)
{
    const struct plan *plan = &setup->plan;
    const bool quiet = setup->options->quiet;

    for (size_t i = 0; i < setup->expired.count; i++) {
        const struct request *grant = &setup->expired.items[i];
        warning("slot %" PRId64 " has expired: %s %s", grant->id, kind_name(grant->granted_kind),
                grant->granted_target);
    }
    for (size_t i = 0; i < plan->slot_count; i++)
        announce_slot(&plan->slots[i], quiet);
    for (size_t i = 0; i < plan->warnings.count; i++)
        warning("%s", plan->warnings.items[i]);
    if (plan->net == NET_OPEN && !quiet)
        warning("--net open exposes the internet, the local network and every service on this "
                "machine's loopback; whatever the run can read, it can send");
}

void setup_free(struct setup *setup)
{
    requests_free(&setup->expired);
    plan_free(&setup->plan);
    store_close(&setup->store);
    workspace_free(&setup->workspace);
    places_free(&setup->places);
}
