/*
 * Schedules the recorder's work. The store may be locked for seconds and the inbox may be huge, so
 * the work is done in short shifts, each on a thread of its own. The loop's thread and a shift
 * share no memory while it lasts, so there are no locks.
 */
#include "broker/broker.h"

#include "broker/notify.h"
#include "broker/sweep.h"
#include "broker/watch.h"
#include "common/text.h"

#include <pthread.h>
#include <stdlib.h>

/* In milliseconds: the longest that a new file waits for a pass over junk to pause. */
#define SHIFT_LENGTH 5
/* After trouble, doubling. The first is also how often a broker with no watch looks. */
#define FIRST_RETRY 250
#define LAST_RETRY (32 * SECOND)
/* Names that may go ahead of a pass; as many again for those that start with the run's id. */
#define URGENT_LIMIT ((size_t)32)

struct tasks {
    struct strings urgent;
    bool sweep;
    bool publish;
    bool notify;
};

/* All that a shift touches. */
struct worker_state {
    struct tasks tasks;
    struct recorder recorder;
    struct sweep sweep;
    bool status_is_stale;
    bool has_notified; /* false too where the user has no notify command */
    struct error notify_trouble;
    uv_async_t *done;
};

struct broker {
    struct worker_state state;
    pthread_t worker;
    bool working;

    struct tasks waiting;
    const char *run; /* NULL for a standalone broker */
    bool watching;
    struct watch *watch;
    uv_async_t shift_done;
    uv_timer_t retry;
    uv_timer_t notify_pause;
    int open_handles;
    int64_t retry_delay;
    int64_t quiet_until;
};

static void tell_of_arrivals(struct worker_state *state)
{
    struct recorder *recorder = &state->recorder;
    struct error err = {0};
    const char *run = recorder->own ? recorder->own->id : recorder->arrivals.run;
    enum notify_result result =
        notify_of_arrivals(recorder->places, recorder->workspace, run, &recorder->arrivals, &err);
    state->has_notified = result != NOTIFY_UNWANTED;
    if (result == NOTIFY_FAILED)
        state->notify_trouble = err;
    recorder->arrivals.count = 0;
}

static void *work_shift(void *context)
{
    struct worker_state *state = context;
    struct recorder *recorder = &state->recorder;
    struct error err = {0};
    if (state->tasks.sweep)
        sweep_begin(&state->sweep, recorder);
    sweep_named(&state->sweep, recorder, &state->tasks.urgent);
    if (state->tasks.publish)
        state->status_is_stale = !recorder_publish(recorder, &err);
    if (state->tasks.notify)
        tell_of_arrivals(state);
    sweep_continue(&state->sweep, recorder, clock_steady() + SHIFT_LENGTH);
    if (!state->sweep.listing && rejections_are_due(&recorder->rejections) &&
        !recorder_count_rejections(recorder, &state->sweep.trouble))
        state->sweep.left_files = true;
    (void)uv_async_send(state->done);
    return NULL;
}

/* Signals stay with the loop's thread. */
static bool start_worker(struct broker *broker)
{
    sigset_t all;
    sigset_t before;
    if (sigfillset(&all) != 0 || pthread_sigmask(SIG_SETMASK, &all, &before) != 0)
        return false;
    bool started = pthread_create(&broker->worker, NULL, work_shift, &broker->state) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void end_shift(struct broker *broker)
{
    if (broker->working)
        (void)pthread_join(broker->worker, NULL);
    broker->working = false;
    strings_free(&broker->state.tasks.urgent);
}

static void schedule(struct broker *broker);

static void on_retry(uv_timer_t *timer)
{
    struct broker *broker = timer->data;
    broker->waiting.sweep = true;
    broker->waiting.publish = true;
    schedule(broker);
}

static void on_notify_pause_over(uv_timer_t *timer)
{
    schedule(timer->data);
}

/* Whether one may go out now. If not, the timer comes back for it. */
static bool claim_notification(struct broker *broker)
{
    int64_t now = clock_steady();
    if (broker->state.has_notified && now < broker->quiet_until) {
        (void)uv_timer_start(&broker->notify_pause, on_notify_pause_over,
                             (uint64_t)(broker->quiet_until - now), 0);
        return false;
    }
    broker->quiet_until = now + NOTIFY_INTERVAL;
    return true;
}

/* With nothing left undone and a watch that works, no timer runs. */
static void rest(struct broker *broker)
{
    if (!broker->state.sweep.left_files && !broker->state.status_is_stale) {
        broker->retry_delay = FIRST_RETRY;
        if (watch_sees_all(broker->watch)) {
            (void)uv_timer_stop(&broker->retry);
            return;
        }
    }
    if (uv_is_active((uv_handle_t *)&broker->retry))
        return;
    (void)uv_timer_start(&broker->retry, on_retry, (uint64_t)broker->retry_delay, 0);
    broker->retry_delay = broker->retry_delay < LAST_RETRY ? 2 * broker->retry_delay : LAST_RETRY;
}

static void schedule(struct broker *broker)
{
    if (broker->working)
        return;
    struct worker_state *state = &broker->state;
    struct tasks tasks = broker->waiting;
    /* A pass that is under way goes on to its end, or a steady flood would starve its tail. */
    bool in_pass = state->sweep.listing != NULL;
    broker->waiting = (struct tasks){.sweep = tasks.sweep && in_pass};
    tasks.sweep = tasks.sweep && !in_pass;
    tasks.notify = state->recorder.arrivals.count > 0 && claim_notification(broker);
    if (!in_pass && !tasks.sweep && !tasks.publish && !tasks.notify && !tasks.urgent.count) {
        rest(broker);
        return;
    }
    strings_free(&state->tasks.urgent);
    state->tasks = tasks;
    broker->working = start_worker(broker);
    /* At a limit on processes, a slow loop is better than no answer. */
    if (!broker->working)
        (void)work_shift(state);
}

static void on_shift_done(uv_async_t *async)
{
    end_shift(async->data);
    schedule(async->data);
}

static void on_inbox_changed(void *context, const char *name)
{
    struct broker *broker = context;
    bool is_own = name && broker->run && text_starts_with(name, broker->run);
    if (name && broker->waiting.urgent.count < (is_own ? 2 * URGENT_LIMIT : URGENT_LIMIT))
        strings_add_once(&broker->waiting.urgent, name);
    else
        broker->waiting.sweep = true;
    schedule(broker);
}

static void on_store_changed(void *context)
{
    struct broker *broker = context;
    broker->waiting.publish = true;
    schedule(broker);
}

static void broker_free(struct broker *broker)
{
    strings_free(&broker->waiting.urgent);
    free(broker);
}

static struct broker *create(const struct places *places, const char *workspace,
                             const struct run *run, struct error *err)
{
    struct broker *broker = xcalloc(1, sizeof *broker);
    if (!recorder_open(&broker->state.recorder, places, workspace, run, err)) {
        recorder_close(&broker->state.recorder);
        broker_free(broker);
        return NULL;
    }
    broker->state.recorder.serves_all = !run;
    broker->run = run ? run->id : NULL;
    broker->retry_delay = FIRST_RETRY;
    return broker;
}

struct broker *broker_create(const struct places *places, const struct run *run, struct error *err)
{
    return create(places, run->workspace, run, err);
}

struct broker *broker_create_standalone(const struct places *places, const char *workspace,
                                        struct error *err)
{
    return create(places, workspace, NULL, err);
}

void broker_watch(struct broker *broker, uv_loop_t *loop)
{
    /* Should this fail, requests wait for the last sweep, and are not lost. */
    if (broker->watching || uv_async_init(loop, &broker->shift_done, on_shift_done) != 0)
        return;
    (void)uv_timer_init(loop, &broker->retry);
    (void)uv_timer_init(loop, &broker->notify_pause);
    broker->shift_done.data = broker->retry.data = broker->notify_pause.data = broker;
    broker->state.done = &broker->shift_done;
    broker->watching = true;

    const struct recorder *recorder = &broker->state.recorder;
    const struct watch_plan plan = {.workspace = recorder->workspace,
                                    .workspace_fd = recorder->workspace_fd,
                                    .state = broker->run ? recorder->places->state : NULL,
                                    .context = broker,
                                    .inbox_changed = on_inbox_changed,
                                    .store_changed = on_store_changed};
    broker->watch = watch_start(loop, &plan);
    on_retry(&broker->retry);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct broker *broker = handle->data;
    if (--broker->open_handles == 0)
        broker_free(broker);
}

static void release(struct broker *broker)
{
    recorder_close(&broker->state.recorder);
    if (!broker->watching) {
        broker_free(broker);
        return;
    }
    watch_stop(broker->watch);
    uv_handle_t *handles[] = {(uv_handle_t *)&broker->shift_done, (uv_handle_t *)&broker->retry,
                              (uv_handle_t *)&broker->notify_pause};
    broker->open_handles = COUNT_OF(handles);
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        uv_close(handles[i], on_handle_closed);
}

bool broker_finish(struct broker *broker)
{
    struct worker_state *state = &broker->state;
    end_shift(broker);
    sweep_end(&state->sweep);
    struct error err = {0};
    bool swept = sweep_in_full(&state->recorder, JUNK_TIMEOUT, &err);
    if (!swept) {
        error_prefix(&err, "the inbox was not swept in full");
        (void)error_report(&err);
        warning("nothing is lost: the next `wicket run` or `wicket pending` tries again");
    }
    if (state->recorder.arrivals.count > 0)
        tell_of_arrivals(state);
    if (state->notify_trouble.cause[0] != '\0') {
        error_prefix(&state->notify_trouble, "the notify command did not run");
        (void)error_report(&state->notify_trouble);
    }
    release(broker);
    return swept;
}
