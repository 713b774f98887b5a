/* `review --watch`: sleeps until the store's head changes or a key is pressed. */
#include "approve-cli/log/head_watch.h"
#include "approve-cli/review/review.h"
#include "approve-cli/terminal/prompt.h"
#include "common/memory.h"

/* False if the person quits first. The terminal stays out of libuv, which would unblock it. */
static bool await_change(struct approver *approver, struct head_watch *watch)
{
    static const struct choice quit[] = {{'q', NULL}, {0}};
    while (!head_watch_check(watch)) {
        if (prompt_await(&approver->page, quit, head_watch_descriptor(watch)) != PROMPT_WOKEN)
            return false;
    }
    return true;
}

bool review_watch(struct approver *approver, struct review *review, struct error *err)
{
    AUTO(head_watch_stop) struct head_watch watch = {0};
    if (!head_watch_start(&watch, approver->places, err))
        return false;
    for (bool first = true; first || await_change(approver, &watch); first = false) {
        AUTO(requests_free) struct requests unseen = {0};
        if (!review_unseen(approver, review, &unseen, err))
            return false;
        if (unseen.count == 0 && !first)
            continue;
        if (!first)
            page_control(&approver->page, "\a");
        if (!review_queue(approver, review, err))
            return false;
        if (review->quit)
            break;
        page_line(&approver->page, STYLE_FAINT, "Waiting for requests; q quits.");
    }
    return true;
}
