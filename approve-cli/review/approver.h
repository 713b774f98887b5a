/* What each of the person's commands works with. */
#ifndef WICKET_APPROVE_CLI_REVIEW_APPROVER_H
#define WICKET_APPROVE_CLI_REVIEW_APPROVER_H

#include "approve-cli/terminal/page.h"
#include "common/command.h"
#include "common/memory.h"
#include "schema/store/requests.h"

struct workspace_plan;

struct approver {
    const struct places *places;
    struct store *store;
    struct page page;
    struct workspace_plan *workspace_plans; /* see setting.h */
};

MUST_CHECK bool approver_open(struct approver *approver, const struct places *places,
                              struct error *err);
/* Also gives the terminal back. */
void approver_close(struct approver *approver);

/* Gets what the command made of its arguments. A failure with no cause was already explained. */
typedef bool approver_work(struct approver *approver, const struct arguments *arguments,
                           const void *parsed, struct error *err);
/* Does the work at an open desk and returns the exit status. Refuses inside a run. */
int approver_serve(const struct arguments *arguments, approver_work *work, const void *parsed);

struct ids {
    int64_t *items;
    size_t count;
};

/* The operands, each once. On failure it has reported the wrong call. */
MUST_CHECK bool ids_parse(const struct arguments *arguments, struct ids *ids);
void ids_free(struct ids *ids);
MUST_CHECK bool approver_get(struct approver *approver, const struct ids *ids,
                             struct requests *requests, struct error *err);
/* The same, but fails as request_check_pending() does. */
MUST_CHECK bool approver_get_pending(struct approver *approver, const struct ids *ids,
                                     struct requests *requests, struct error *err);
/* Those in `states`, of the workspace in `directory` or, if NULL, of all. */
MUST_CHECK bool approver_list(struct approver *approver, const char *directory, unsigned states,
                              struct requests *requests, struct error *err);
/* Fails, saying who decided what and when, unless the request is pending. */
MUST_CHECK bool request_check_pending(const struct request *request, struct error *err);

#endif
