/* `wicket broker`: serves inboxes from outside any run. */
#include "broker/broker.h"
#include "broker/commands.h"
#include "broker/watch.h"
#include "common/memory.h"
#include "profiles/plan/workspace.h"

#include <stdlib.h>
#include <string.h>

#define POLL_INTERVAL 1000

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct served {
    char *workspace;
    char *identity;
    struct broker *broker;
};

struct office {
    struct places places;
    struct store *store;
    struct workspace here; /* always served; its path is NULL where there is none */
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

static void office_free(struct office *office)
{
    free(office->served);
    workspace_free(&office->here);
    store_close(&office->store);
    places_free(&office->places);
}

static bool is_same(const struct served *served, const char *workspace, const char *identity)
{
    return strcmp(served->workspace, workspace) == 0 && strcmp(served->identity, identity) == 0;
}

static void serve(struct office *office, const char *workspace, const char *identity)
{
    for (size_t i = 0; i < office->served_count; i++)
        if (is_same(&office->served[i], workspace, identity))
            return;
    struct error err = {0};
    struct broker *broker = broker_create_standalone(&office->places, workspace, &err);
    if (!broker)
        (void)error_report(&err);
    else if (!office->once)
        broker_watch(broker, &office->loop);
    *APPEND(office->served, office->served_count) =
        (struct served){xstrdup(workspace), xstrdup(identity), broker};
}

static bool is_wanted(const struct office *office, const struct served *served,
                      const struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        if (is_same(served, runs->items[i].workspace, runs->items[i].identity))
            return true;
    return office->here.path && is_same(served, office->here.path, office->here.identity);
}

static void dismiss(struct office *office, size_t index)
{
    struct served served = office->served[index];
    office->served[index] = office->served[--office->served_count];
    if (served.broker && !broker_finish(served.broker))
        office->failed = true;
    free(served.workspace);
    free(served.identity);
}

/* Keeps one broker for each workspace in which a key is valid. */
static bool follow_runs(struct office *office)
{
    const char *filter = office->only_here ? office->here.path : NULL;
    AUTO(runs_free) struct runs runs = {0};
    struct error err = {0};
    if (!broker_recover(&office->places, office->store, filter, &err) ||
        !runs_unretired(office->store, filter, &runs, &err)) {
        (void)error_report(&err);
        return false;
    }
    for (size_t i = office->served_count; i > 0; i--)
        if (!is_wanted(office, &office->served[i - 1], &runs))
            dismiss(office, i - 1);
    if (office->here.path)
        serve(office, office->here.path, office->here.identity);
    for (size_t i = 0; i < runs.count; i++)
        serve(office, runs.items[i].workspace, runs.items[i].identity);
    return true;
}

static void dismiss_all(struct office *office)
{
    while (office->served_count > 0)
        dismiss(office, office->served_count - 1);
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

static bool start_listening(struct office *office)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (uv_signal_init(&office->loop, &office->signals[i]) != 0 ||
            uv_signal_start(&office->signals[i], on_stop_signal, stop_signals[i]) != 0)
            return false;
    const struct watch_plan plan = {
        .state = office->places.state, .context = office, .store_changed = on_store_changed};
    office->watch = watch_start(&office->loop, &plan);
    office->poll.data = office;
    return watch_sees_all(office->watch) ||
           (uv_timer_init(&office->loop, &office->poll) == 0 &&
            uv_timer_start(&office->poll, on_poll, POLL_INTERVAL, POLL_INTERVAL) == 0);
}

static bool serve_until_stopped(struct office *office)
{
    if (uv_loop_init(&office->loop) != 0) {
        remark("cannot start an event loop");
        return false;
    }
    bool listening = start_listening(office);
    if (!listening)
        remark("cannot listen for signals");
    bool started = listening && follow_runs(office);
    if (started) {
        remark("serving requests from %s; Ctrl-C ends it",
               office->only_here ? office->here.path : "every workspace");
        (void)uv_run(&office->loop, UV_RUN_DEFAULT);
    }
    dismiss_all(office);
    watch_stop(office->watch);
    uv_walk(&office->loop, close_handle, NULL);
    (void)uv_run(&office->loop, UV_RUN_DEFAULT);
    (void)uv_loop_close(&office->loop);
    return started;
}

static int run_broker(const struct arguments *arguments)
{
    if (inside_run()) {
        remark("this run already has a broker, outside the sandbox; ask with `wicket request`");
        return STATUS_FAILED;
    }
    const char *directory = flag_value(arguments, "workspace");
    AUTO(office_free)
    struct office office = {.only_here = directory != NULL, .once = flag_given(arguments, "once")};
    struct error err = {0};
    if (!places_find(&office.places, &err))
        return error_report(&err);
    if (!workspace_find(&office.places, directory, &office.here, &err) && directory)
        return error_report(&err);
    office.store = store_open(&office.places, STORE_FULL, &err);
    if (!office.store)
        return error_report(&err);

    bool served = office.once ? follow_runs(&office) : serve_until_stopped(&office);
    dismiss_all(&office);
    return served && !office.failed ? STATUS_OK : STATUS_FAILED;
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
    .run = run_broker,
};
