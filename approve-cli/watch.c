/* `review --watch`: sleeps until the store's head changes or a key is pressed. */
#include "approve-cli/prompt.h"
#include "approve-cli/review.h"
#include "common/memory.h"

#include <string.h>
#include <uv.h>

struct watch {
    uv_loop_t loop;
    uv_fs_event_t handle;
    bool changed;
};

static void on_change(uv_fs_event_t *handle, const char *name, int events, int status)
{
    (void)events;
    struct watch *watch = handle->data;
    /* Reading the store touches its other files, which must not wake the reader again. */
    if (status != 0 || name == NULL || strcmp(name, STORE_HEAD_FILE) == 0)
        watch->changed = true;
}

/* Returns false if the person quits first. The terminal stays out of libuv, which would unblock it.
 */
static bool await_change(struct desk *desk, struct watch *watch)
{
    static const struct choice quit[] = {{'q', NULL}, {0}};
    for (;;) {
        uv_run(&watch->loop, UV_RUN_NOWAIT);
        if (watch->changed)
            break;
        if (prompt_await(&desk->page, quit, uv_backend_fd(&watch->loop)) != PROMPT_WOKEN)
            return false;
    }
    watch->changed = false;
    return true;
}

static bool serve(struct desk *desk, struct review *review, struct watch *watch, struct error *err)
{
    for (bool first = true; first || await_change(desk, watch); first = false) {
        AUTO(requests_free) struct requests unseen = {0};
        if (!review_unseen(desk, review, &unseen, err))
            return false;
        if (unseen.count == 0 && !first)
            continue;
        if (!first)
            page_control(&desk->page, "\a");
        if (!review_queue(desk, review, err))
            return false;
        if (review->quit)
            break;
        page_line(&desk->page, STYLE_FAINT, "Waiting for requests; q quits.");
    }
    return true;
}

bool review_watch(struct desk *desk, struct review *review, struct error *err)
{
    struct watch watch = {0};
    int status = uv_loop_init(&watch.loop);
    if (status != 0)
        return FAIL(err, "cannot wait for requests: %s", uv_strerror(status));
    uv_fs_event_init(&watch.loop, &watch.handle);
    watch.handle.data = &watch;
    status = uv_fs_event_start(&watch.handle, on_change, desk->places->state, 0);
    bool fine = status == 0
                    ? serve(desk, review, &watch, err)
                    : FAIL(err, "cannot watch %s: %s", desk->places->state, uv_strerror(status));
    uv_close((uv_handle_t *)&watch.handle, NULL);
    uv_run(&watch.loop, UV_RUN_DEFAULT);
    uv_loop_close(&watch.loop);
    return fine;
}
