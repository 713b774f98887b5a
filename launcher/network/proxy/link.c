#include "launcher/network/proxy/link.h"

#include "launcher/network/proxy/sockets.h"

void link_init(struct link *link, uv_loop_t *loop, const struct link_callbacks *callbacks,
               void *owner)
{
    *link = (struct link){
        .client.fd = -1,
        .server.fd = -1,
        .up = {.from = -1, .to = -1},
        .down = {.from = -1, .to = -1},
        .open_handles = 1,
        .callbacks = callbacks,
        .owner = owner,
    };
    uv_timer_init(loop, &link->deadline);
    link->deadline.data = link;
}

bool link_attach(struct link *link, struct link_end *end, int fd)
{
    if (uv_poll_init(link->deadline.loop, &end->poll, fd) != 0) {
        close_indirect(&fd);
        return false;
    }
    end->fd = fd;
    end->poll.data = link;
    link->open_handles++;
    link->up.from = link->down.to = link->client.fd;
    link->up.to = link->down.from = link->server.fd;
    return true;
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct link *link = poll->data;
    /* libuv stops watching a socket with an error. The flows find it, after any data before it. */
    if (status < 0)
        (poll == &link->client.poll ? &link->client : &link->server)->events = 0;
    link->callbacks->ready(link->owner);
}

static void watch_end(struct link_end *end, const struct flow *leaving, const struct flow *arriving)
{
    int events = (flow_wants_input(leaving) ? UV_READABLE : 0) |
                 (flow_has_output(arriving) ? UV_WRITABLE : 0);
    if (end->fd < 0 || events == end->events)
        return;
    end->events = events;
    uv_poll_start(&end->poll, events, on_ready);
}

void link_watch(struct link *link)
{
    watch_end(&link->client, &link->up, &link->down);
    watch_end(&link->server, &link->down, &link->up);
}

static void on_deadline(uv_timer_t *timer)
{
    struct link *link = timer->data;
    link->callbacks->expired(link->owner);
}

void link_set_deadline(struct link *link, int64_t span)
{
    if (span > 0)
        uv_timer_start(&link->deadline, on_deadline, (uint64_t)span, 0);
    else
        uv_timer_stop(&link->deadline);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct link *link = handle->data;
    if (--link->open_handles > 0)
        return;
    flow_free(&link->up);
    flow_free(&link->down);
    link->callbacks->closed(link->owner);
}

static void close_end(struct link_end *end, bool reset)
{
    if (end->fd < 0)
        return;
    uv_close((uv_handle_t *)&end->poll, on_handle_closed);
    if (reset)
        socket_mark_failed(end->fd);
    close_indirect(&end->fd);
}

void link_close(struct link *link, bool reset)
{
    close_end(&link->client, reset);
    close_end(&link->server, reset);
    uv_close((uv_handle_t *)&link->deadline, on_handle_closed);
}
