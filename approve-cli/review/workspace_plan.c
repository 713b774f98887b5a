#include "approve-cli/review/workspace_plan.h"

#include "common/path.h"
#include "profiles/plan/compile.h"
#include "schema/store/runs.h"

#include <stdlib.h>
#include <string.h>

static bool touches(const struct request *grant, const char *path)
{
    return kind_has_path(grant->granted_kind) &&
           (path_within(path, grant->granted_target) || path_within(grant->granted_target, path));
}

/* With an `extra` slot, the grants that lie elsewhere are left out: they cannot bear on it. */
static bool compile(const struct desk *desk, const struct setting *setting,
                    const struct slot *extra, struct plan *plan, struct error *err)
{
    AUTO_FREE struct slot *slots = xcalloc(setting->grants.count + 1, sizeof *slots);
    size_t count = 0;
    for (size_t i = 0; i < setting->grants.count; i++) {
        const struct request *grant = &setting->grants.items[i];
        if (extra == NULL || touches(grant, extra->target))
            slots[count++] = (struct slot){
                .id = grant->id, .kind = grant->granted_kind, .target = grant->granted_target};
    }
    if (extra != NULL)
        slots[count++] = *extra;
    struct plan_input input = {
        .places = desk->places,
        .workspace = &setting->workspace,
        .profile = setting->profile,
        .slots = slots,
        .slot_count = count,
    };
    return plan_compile(&input, plan, err);
}

static bool load(struct desk *desk, struct setting *setting, struct error *err)
{
    if (!workspace_find(desk->places, setting->directory, &setting->workspace, err))
        return false;
    struct request_filter in_force = {.states = STATE_BIT(STATE_APPROVED),
                                      .scope = setting->workspace.scope};
    return requests_list(desk->store, &in_force, &setting->grants, err) &&
           compile(desk, setting, NULL, &setting->plan, err);
}

static bool same(const char *left, const char *right)
{
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

const struct setting *setting_find(struct desk *desk, const char *directory, const char *profile)
{
    for (const struct setting *known = desk->settings; known != NULL; known = known->next) {
        if (same(known->directory, directory) && same(known->profile, profile))
            return known;
    }
    struct setting *setting = xcalloc(1, sizeof *setting);
    setting->directory = xstrdup_or_null(directory);
    setting->profile = xstrdup_or_null(profile);
    setting->known = load(desk, setting, &setting->trouble);
    setting->next = desk->settings;
    desk->settings = setting;
    return setting;
}

bool setting_fits(const struct setting *setting, const struct request *request)
{
    return same(setting->workspace.scope, request->scope);
}

/* A linked worktree may be gone while its repository, whose path ends the scope, lives on. */
static const struct setting *find_in_scope(struct desk *desk, const struct request *request,
                                           const char *profile)
{
    const struct setting *own = setting_find(desk, request->workspace, profile);
    const char *shared = strchr(request->scope, '/');
    if (setting_fits(own, request) || shared == NULL)
        return own;
    const struct setting *main_tree = setting_find(desk, shared, profile);
    return setting_fits(main_tree, request) ? main_tree : own;
}

const struct setting *setting_of(struct desk *desk, const struct request *request)
{
    AUTO(run_free) struct run run = {0};
    struct error err = {0};
    if (request->run == NULL || run_get(desk->store, request->run, &run, &err))
        return find_in_scope(desk, request, run.profile);

    /* Another profile would have other risks, so there is no falling back to the default. */
    struct setting *unknown = xcalloc(1, sizeof *unknown);
    unknown->directory = xstrdup("");
    unknown->trouble = err;
    unknown->next = desk->settings;
    desk->settings = unknown;
    return unknown;
}

void settings_forget(struct desk *desk)
{
    while (desk->settings != NULL) {
        struct setting *setting = desk->settings;
        desk->settings = setting->next;
        free(setting->directory);
        free(setting->profile);
        workspace_free(&setting->workspace);
        requests_free(&setting->grants);
        plan_free(&setting->plan);
        free(setting);
    }
}

bool setting_try(const struct desk *desk, const struct setting *setting, enum kind kind,
                 const char *target, struct plan *plan, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(target);
    /* Any id but 0 makes it a grant rather than a flag. */
    struct slot extra = {.id = INT64_MAX, .kind = kind, .target = copy};
    return compile(desk, setting, &extra, plan, err);
}
