/* Where a grant would apply: a workspace, a profile, and the plan of their next start. */
#ifndef WICKET_APPROVE_CLI_REVIEW_WORKSPACE_PLAN_H
#define WICKET_APPROVE_CLI_REVIEW_WORKSPACE_PLAN_H

#include "approve-cli/review/approver.h"
#include "profiles/plan/plan.h"
#include "profiles/plan/workspace.h"

struct setting {
    char *directory;
    char *profile; /* NULL for the default */
    struct workspace workspace;
    struct requests grants; /* in force */
    struct plan plan;
    bool known; /* else `trouble` says why there is no plan */
    struct error trouble;
    struct setting *next;
};

/* Each is compiled once, and lasts until settings_forget(). */
const struct setting *setting_find(struct desk *desk, const char *directory, const char *profile);
/* That of the run that asked. */
const struct setting *setting_of(struct desk *desk, const struct request *request);
/* False where the checkout that the request belongs to is gone or was replaced. */
bool setting_fits(const struct setting *setting, const struct request *request);
void settings_forget(struct desk *desk);

/* The plan around one more grant, which is its last slot. */
MUST_CHECK bool setting_try(const struct desk *desk, const struct setting *setting, enum kind kind,
                            const char *target, struct plan *plan, struct error *err);

#endif
