/* Where a grant would apply: a workspace, a profile, and the plan of their next start. */
#ifndef WICKET_APPROVE_CLI_REVIEW_WORKSPACE_PLAN_H
#define WICKET_APPROVE_CLI_REVIEW_WORKSPACE_PLAN_H

#include "approve-cli/review/approver.h"
#include "profiles/plan/plan.h"
#include "profiles/plan/workspace.h"

struct workspace_plan {
    char *directory;
    char *profile; /* NULL for the default */
    struct workspace workspace;
    struct requests grants; /* in force */
    struct plan plan;
    bool known; /* else `trouble` says why there is no plan */
    struct error trouble;
    struct workspace_plan *next;
};

/* Each is compiled once, and lasts until workspace_plans_forget(). */
const struct workspace_plan *workspace_plan_find(struct approver *approver, const char *directory,
                                                 const char *profile);
/* That of the run that asked. */
const struct workspace_plan *workspace_plan_of(struct approver *approver,
                                               const struct request *request);
/* False where the checkout that the request belongs to is gone or was replaced. */
bool workspace_plan_fits(const struct workspace_plan *workspace_plan,
                         const struct request *request);
void workspace_plans_forget(struct approver *approver);

/* The plan around one more grant, which is its last slot. */
MUST_CHECK bool workspace_plan_try(const struct approver *approver,
                                   const struct workspace_plan *workspace_plan, enum kind kind,
                                   const char *target, struct plan *plan, struct error *err);

#endif
