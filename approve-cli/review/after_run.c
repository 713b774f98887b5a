#include "approve-cli/review/after_run.h"

#include "approve-cli/review/describe.h"
#include "approve-cli/terminal/prompt.h"
#include "approve-cli/review/review.h"
#include "approve-cli/terminal/terminal.h"
#include "schema/store/runs.h"

/* Keeps the grants that the next start would get and this run could not. */
static bool list_new_grants(struct desk *desk, const struct run *run, struct requests *grants,
                            struct error *err)
{
    struct request_filter filter = {.states = STATE_BIT(STATE_APPROVED), .scope = run->scope};
    if (!requests_list(desk->store, &filter, grants, err))
        return false;
    for (size_t i = grants->count; i-- > 0;) {
        if (grants->items[i].decided_at < run->started_at)
            requests_drop(grants, i);
    }
    return true;
}

static bool ask_restart(struct page *page, const struct requests *grants, const char *command_line)
{
    static const struct choice choices[] = {
        {'r', "restart"}, {'y', NULL}, {'q', "quit"}, {'n', NULL}, {0},
    };
    page_end_line(page);
    page_heading(page, "start again?");
    for (size_t i = 0; i < grants->count; i++) {
        AUTO_FREE char *access = describe_access(&grants->items[i]);
        page_field(page, "new", STYLE_GOOD, "%s", access);
    }
    page_field(page, "command", STYLE_PLAIN, "%s", command_line);
    int key = prompt_choose(page, choices);
    return key == 'r' || key == 'y';
}

static bool make_offer(struct desk *desk, const struct run *run, const char *command_line,
                       bool *restart, struct error *err)
{
    AUTO(review_free) struct review review = {.scope = run->scope, .restart_follows = true};
    AUTO(requests_free) struct requests pending = {0};
    AUTO(requests_free) struct requests grants = {0};
    if (!review_unseen(desk, &review, &pending, err) ||
        (pending.count == 0 && !list_new_grants(desk, run, &grants, err)))
        return false;
    if (pending.count == 0 && grants.count == 0)
        return true;

    if (!terminal_take(&desk->page, err))
        return false;
    terminal_reset(&desk->page);
    page_line(&desk->page, STYLE_PLAIN, "wicket: the run has ended%s",
              pending.count > 0 ? ", and there is something to decide" : "");
    page_flush(&desk->page);
    prompt_settle();

    requests_free(&grants);
    if (!review_queue(desk, &review, err) || !list_new_grants(desk, run, &grants, err))
        return false;
    if (review.decided > 0 || grants.count > 0)
        *restart = ask_restart(&desk->page, &grants, command_line);
    if (!*restart && review.decided < review.seen.count)
        page_line(&desk->page, STYLE_PLAIN, "wicket: `wicket review` has what is still pending");
    return true;
}

bool offer_review_and_restart(const struct places *places, const char *run,
                              const char *command_line)
{
    if (!terminal_is_ours())
        return false;
    struct error err = {0};
    AUTO(desk_close) struct desk desk = {0};
    AUTO(run_free) struct run ended = {0};
    bool restart = false;
    if (!desk_open(&desk, places, &err) || !run_get(desk.store, run, &ended, &err) ||
        !make_offer(&desk, &ended, command_line, &restart, &err))
        error_report(&err);
    return restart;
}
