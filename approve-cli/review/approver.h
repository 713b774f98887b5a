/* What each of the person's commands works with. */
#ifndef WICKET_APPROVE_CLI_REVIEW_APPROVER_H
#define WICKET_APPROVE_CLI_REVIEW_APPROVER_H

#include "approve-cli/terminal/page.h"
#include "common/command.h"
#include "common/memory.h"
#include "schema/store/requests.h"

struct setting;

struct desk {
    const struct places *places;
    struct store *store;
    struct page page;
    struct setting *settings; /* see setting.h */
};

MUST_CHECK bool desk_open(struct desk *desk, const struct places *places, struct error *err);
/* Also gives the terminal back. */
void desk_close(struct desk *desk);

/* Gets what the command made of its arguments. A failure with no cause was already explained. */
typedef bool desk_work(struct desk *desk, const struct arguments *arguments, const void *parsed,
                       struct error *err);
/* Does the work at an open desk and returns the exit status. Refuses inside a run. */
int desk_serve(const struct arguments *arguments, desk_work *work, const void *parsed);

struct ids {
    int64_t *items;
    size_t count;
};

/* The operands, each once. On failure it has reported the wrong call. */
MUST_CHECK bool ids_parse(const struct arguments *arguments, struct ids *ids);
void ids_free(struct ids *ids);
MUST_CHECK bool desk_get(struct desk *desk, const struct ids *ids, struct requests *requests,
                         struct error *err);
/* The same, but fails as request_check_pending() does. */
MUST_CHECK bool desk_get_pending(struct desk *desk, const struct ids *ids,
                                 struct requests *requests, struct error *err);
/* Those in `states`, of the workspace in `directory` or, if NULL, of all. */
MUST_CHECK bool desk_list(struct desk *desk, const char *directory, unsigned states,
                          struct requests *requests, struct error *err);
/* Fails, saying who decided what and when, unless the request is pending. */
MUST_CHECK bool request_check_pending(const struct request *request, struct error *err);

#endif
