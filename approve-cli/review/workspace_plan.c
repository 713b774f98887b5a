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
static bool compile(const struct approver *approver, const struct workspace_plan *workspace_plan,
                    const struct slot *extra, struct plan *plan, struct error *err)
{
    AUTO_FREE struct slot *slots = xcalloc(workspace_plan->grants.count + 1, sizeof *slots);
    size_t count = 0;
    for (size_t i = 0; i < workspace_plan->grants.count; i++) {
        const struct request *grant = &workspace_plan->grants.items[i];
        if (extra == NULL || touches(grant, extra->target))
            slots[count++] = (struct slot){
                .id = grant->id, .kind = grant->granted_kind, .target = grant->granted_target};
    }
    if (extra != NULL)
        slots[count++] = *extra;
    struct plan_input input = {
        .places = approver->places,
        .workspace = &workspace_plan->workspace,
        .profile = workspace_plan->profile,
        .slots = slots,
        .slot_count = count,
    };
    return plan_compile(&input, plan, err);
}

static bool load(struct approver *approver, struct workspace_plan *workspace_plan,
                 struct error *err)
{
    if (!workspace_find(approver->places, workspace_plan->directory, &workspace_plan->workspace,
                        err))
        return false;
    struct request_filter in_force = {.states = STATE_BIT(STATE_APPROVED),
                                      .scope = workspace_plan->workspace.scope};
    return requests_list(approver->store, &in_force, &workspace_plan->grants, err) &&
           compile(approver, workspace_plan, NULL, &workspace_plan->plan, err);
}

static bool same(const char *left, const char *right)
{
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

const struct workspace_plan *workspace_plan_find(struct approver *approver, const char *directory,
                                                 const char *profile)
{
    for (const struct workspace_plan *known = approver->workspace_plans; known != NULL;
         known = known->next) {
        if (same(known->directory, directory) && same(known->profile, profile))
            return known;
    }
    struct workspace_plan *workspace_plan = xcalloc(1, sizeof *workspace_plan);
    workspace_plan->directory = xstrdup_or_null(directory);
    workspace_plan->profile = xstrdup_or_null(profile);
    workspace_plan->known = load(approver, workspace_plan, &workspace_plan->trouble);
    workspace_plan->next = approver->workspace_plans;
    approver->workspace_plans = workspace_plan;
    return workspace_plan;
}

bool workspace_plan_fits(const struct workspace_plan *workspace_plan, const struct request *request)
{
    return same(workspace_plan->workspace.scope, request->scope);
}

/* A linked worktree may be gone while its repository, whose path ends the scope, lives on. */
static const struct workspace_plan *
find_in_scope(struct approver *approver, const struct request *request, const char *profile)
{
    const struct workspace_plan *own = workspace_plan_find(approver, request->workspace, profile);
    const char *shared = strchr(request->scope, '/');
    if (workspace_plan_fits(own, request) || shared == NULL)
        return own;
    const struct workspace_plan *main_tree = workspace_plan_find(approver, shared, profile);
    return workspace_plan_fits(main_tree, request) ? main_tree : own;
}

const struct workspace_plan *workspace_plan_of(struct approver *approver,
                                               const struct request *request)
{
    AUTO(run_free) struct run run = {0};
    struct error err = {0};
    if (request->run == NULL || run_get(approver->store, request->run, &run, &err))
        return find_in_scope(approver, request, run.profile);

    /* Another profile would have other risks, so there is no falling back to the default. */
    struct workspace_plan *unknown = xcalloc(1, sizeof *unknown);
    unknown->directory = xstrdup("");
    unknown->trouble = err;
    unknown->next = approver->workspace_plans;
    approver->workspace_plans = unknown;
    return unknown;
}

void workspace_plans_forget(struct approver *approver)
{
    while (approver->workspace_plans != NULL) {
        struct workspace_plan *workspace_plan = approver->workspace_plans;
        approver->workspace_plans = workspace_plan->next;
        free(workspace_plan->directory);
        free(workspace_plan->profile);
        workspace_free(&workspace_plan->workspace);
        requests_free(&workspace_plan->grants);
        plan_free(&workspace_plan->plan);
        free(workspace_plan);
    }
}

bool workspace_plan_try(const struct approver *approver,
                        const struct workspace_plan *workspace_plan, enum kind kind,
                        const char *target, struct plan *plan, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(target);
    /* Any id but 0 makes it a grant rather than a flag. */
    struct slot extra = {.id = INT64_MAX, .kind = kind, .target = copy};
    return compile(approver, workspace_plan, &extra, plan, err);
}
