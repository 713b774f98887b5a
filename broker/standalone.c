/* `wicket broker`: serves inboxes from outside any run. */
#include "broker/broker.h"
#include "broker/commands.h"
#include "broker/watch.h"
#include "common/memory.h"
#include "profiles/plan/workspace.h"
#include "schema/store/provenance.h"

#include <stdlib.h>
#include <string.h>

#define POLL_INTERVAL 1000

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct served {
    char *workspace;
    char *identity;
    struct broker *broker;
};

struct server {
    struct places places;
    struct store *store;
    struct workspace here; /* always served; its path is NULL where there is none */
    recover_function *recover;
    bool only_here;
    bool once;
    bool failed;

    struct served *served;
    size_t served_count;
    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    uv_timer_t poll;
    struct watch *watch;
};

static void server_free(struct server *server)
{
    free(server->served);
    workspace_free(&server->here);
    store_close(&server->store);
    places_free(&server->places);
}

static bool is_same(const struct served *served, const char *workspace, const char *identity)
{
    return strcmp(served->workspace, workspace) == 0 && strcmp(served->identity, identity) == 0;
}

static void serve(struct server *server, const char *workspace, const char *identity)
{
    for (size_t i = 0; i < server->served_count; i++)
        if (is_same(&server->served[i], workspace, identity))
            return;
    struct error err = {0};
    struct broker *broker = broker_create_standalone(&server->places, workspace, &err);
    if (broker == NULL)
        (void)error_report(&err);
    else if (!server->once)
        broker_watch(broker, &server->loop);
    *APPEND(server->served, server->served_count) =
        (struct served){xstrdup(workspace), xstrdup(identity), broker};
}

static bool is_wanted(const struct server *server, const struct served *served,
                      const struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        if (is_same(served, runs->items[i].workspace, runs->items[i].identity))
            return true;
    return server->here.path != NULL && is_same(served, server->here.path, server->here.identity);
}

static void dismiss(struct server *server, size_t index)
{
    struct served served = server->served[index];
    server->served[index] = server->served[--server->served_count];
    if (served.broker != NULL && !broker_finish(served.broker))
        server->failed = true;
    free(served.workspace);
    free(served.identity);
}

/* Keeps one broker for each workspace in which a key is valid. */
static bool follow_runs(struct server *server)
{
    const char *filter = server->only_here ? server->here.path : NULL;
    AUTO(runs_free) struct runs runs = {0};
    struct error err = {0};
    if (!server->recover(&server->places, server->store, filter, &err) ||
        !runs_unretired(server->store, filter, &runs, &err)) {
        (void)error_report(&err);
        return false;
    }
    for (size_t i = server->served_count; i > 0; i--)
        if (!is_wanted(server, &server->served[i - 1], &runs))
            dismiss(server, i - 1);
    if (server->here.path != NULL)
        serve(server, server->here.path, server->here.identity);
    for (size_t i = 0; i < runs.count; i++)
        serve(server, runs.items[i].workspace, runs.items[i].identity);
    return true;
}

static void dismiss_all(struct server *server)
{
    while (server->served_count > 0)
        dismiss(server, server->served_count - 1);
}

static void on_store_changed(void *context)
{
    (void)follow_runs(context);
}

static void on_poll(uv_timer_t *timer)
{
    (void)follow_runs(timer->data);
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
    (void)number;
    uv_stop(handle->loop);
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static bool start_listening(struct server *server)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (uv_signal_init(&server->loop, &server->signals[i]) != 0 ||
            uv_signal_start(&server->signals[i], on_stop_signal, stop_signals[i]) != 0)
            return false;
    const struct watch_plan plan = {
        .state = server->places.state, .context = server, .store_changed = on_store_changed};
    server->watch = watch_start(&server->loop, &plan);
    server->poll.data = server;
    return watch_sees_all(server->watch) ||
           (uv_timer_init(&server->loop, &server->poll) == 0 &&
            uv_timer_start(&server->poll, on_poll, POLL_INTERVAL, POLL_INTERVAL) == 0);
}

static bool serve_until_stopped(struct server *server)
{
    if (uv_loop_init(&server->loop) != 0) {
        warning("cannot start an event loop");
        return false;
    }
    bool listening = start_listening(server);
    if (!listening)
        warning("cannot listen for signals");
    bool started = listening && follow_runs(server);
    if (started) {
        warning("serving requests from %s; Ctrl-C ends it",
                server->only_here ? server->here.path : "every workspace");
        (void)uv_run(&server->loop, UV_RUN_DEFAULT);
    }
    dismiss_all(server);
    watch_stop(server->watch);
    uv_walk(&server->loop, close_handle, NULL);
    (void)uv_run(&server->loop, UV_RUN_DEFAULT);
    (void)uv_loop_close(&server->loop);
    return started;
}

int broker_serve(const struct arguments *arguments, recover_function *recover)
{
    if (inside_run()) {
        warning("this run already has a broker, outside the sandbox; ask with `wicket request`");
        return STATUS_FAILED;
    }
    const char *directory = flag_value(arguments, "workspace");
    AUTO(server_free)
    struct server server = {
        .recover = recover, .only_here = directory != NULL, .once = flag_given(arguments, "once")};
    struct error err = {0};
    if (!places_find(&server.places, &err))
        return error_report(&err);
    server.store = store_open(&server.places, STORE_FULL, &err);
    if (server.store == NULL)
        return error_report(&err);
    if (!workspace_find(&server.places, store_provenance(server.store), directory, &server.here,
                        &err) &&
        directory != NULL)
        return error_report(&err);

    bool served = server.once ? follow_runs(&server) : serve_until_stopped(&server);
    dismiss_all(&server);
    return served && !server.failed ? STATUS_OK : STATUS_FAILED;
}

static const struct flag broker_flags[] = {
    {"workspace", "DIR", "serve only this workspace"},
    {"once", NULL, "sweep each inbox once and exit"},
    {0},
};

const struct command broker_command = {
    .name = "broker",
    .summary = "move requests from inboxes to the queue, without a run",
    .details = "Every run has a broker of its own, so this is rarely needed. It serves the\n"
               "current workspace and each one that has a run, also while that run's wicket is\n"
               "suspended, and sweeps up after runs that were killed.",
    .example = "wicket broker --once",
    .flags = broker_flags,
};
