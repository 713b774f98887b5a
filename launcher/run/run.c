#include "launcher/run/run.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "launcher/guard/placeholders.h"
#include "launcher/home/agent_command.h"
#include "launcher/home/agent_files.h"
#include "launcher/home/git_settings.h"
#include "launcher/home/logins.h"
#include "launcher/home/private_home.h"
#include "launcher/network/network.h"
#include "launcher/run/launch.h"
#include "launcher/run/record.h"
#include "launcher/run/run_directory.h"
#include "launcher/run/supervisor.h"
#include "launcher/sandbox/limits/limits.h"
#include "launcher/trace/trace.h"
#include "launcher/verify/last_verified.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A start is tried again when a grant is revoked or used up between the plan and the record. */
enum { START_ATTEMPTS = 5 };

/* All that one attempt holds, in the order in which it gets them. */
struct attempt {
    struct setup *setup;
    uv_loop_t *loop;
    struct run run;
    struct run_directory directory;
    struct launch launch;
    struct network *network;
    struct monitor monitor;
    int home_lock;
    struct logins *logins;
    struct changes *changes;
    enum start_result record;
    struct broker *broker;
};

static bool make_plan(struct attempt *self, struct error *err)
{
    if (!setup_plan(self->setup, self->run.id, err))
        return false;
    record_describe(self->setup, &self->run);
    return setup_launch(self->setup, self->run.id, &self->launch, err);
}

static bool spawn_monitor(struct attempt *self, const sigset_t *signal_mask, struct error *err)
{
    struct launch *launch = &self->launch;
    const struct backend *backend = launch->backend;

    if (self->setup->options->trace && !trace_begin(launch, err))
        return false;
    launch->limiter = limiter_create(&launch->plan->limits, backend->user_namespace, err);
    if (launch->limiter == NULL)
        return false;
    self->network = network_create(launch->plan, self->setup->store, &self->run,
                                   backend->private_loopback, &launch->environment, err);
    if (self->network == NULL)
        return false;
    launch->proxy_port = network_proxy_port(self->network);
    if (backend->mounts_root) {
        launch->placeholders =
            placeholders_open(&self->setup->places, launch->plan, self->run.id, err);
        if (launch->placeholders == NULL)
            return false;
    }
    return monitor_spawn(launch, signal_mask, &self->monitor, err);
}

/* Meanwhile the monitor makes the namespaces. */
static bool prepare_files(struct attempt *self, struct error *err)
{
    struct launch *launch = &self->launch;
    struct setup *setup = self->setup;
    AUTO(strings_free) struct strings placeholders = {0};
    AUTO(strings_free) struct strings warnings = {0};

    self->home_lock = private_home_link(launch, err);
    if (self->home_lock < 0 ||
        (launch->placeholders != NULL &&
         !placeholders_make(launch->placeholders, &launch->guards, &placeholders, err)) ||
        !agent_placeholders_make(launch, &placeholders, err) ||
        !git_settings_prepare(&setup->places, launch->plan, self->directory.fd, &placeholders,
                              &launch->environment, &warnings, err))
        return false;
    self->logins = logins_begin(&setup->places, launch->plan, self->loop);
    if (!setup->options->quiet)
        strings_add_all(&setup->warnings, &warnings);
    return true;
}

/* Meanwhile the monitor builds the sandbox. */
static bool record_run(struct attempt *self, struct error *err)
{
    struct setup *setup = self->setup;

    if (!last_verified_check(&setup->places, setup->options->backend, setup->plan,
                             setup->options->command.items[0], &setup->warnings, err) ||
        !run_directory_fill(&self->directory, setup->plan, &self->run, err))
        return false;
    self->changes = changes_begin(setup->plan);
    self->record = record_start(setup, &self->run, err);
    if (self->record != START_RECORDED)
        return false;
    self->broker = broker_create(&setup->places, &self->run, err);
    return self->broker != NULL;
}

/* When this succeeds, the sandbox stands and the run's record is durable. */
static bool get_ready(struct attempt *self, const sigset_t *signal_mask, struct error *err)
{
    if (!run_directory_create(&self->setup->places, &self->run, &self->directory, err) ||
        !make_plan(self, err) || !spawn_monitor(self, signal_mask, err) ||
        !prepare_files(self, err) || !monitor_expect(&self->monitor, EVENT_ENTERED, err))
        return false;
    monitor_send_build(&self->monitor, &self->launch.environment);
    if (!record_run(self, err))
        return false;
    /* Asked early, the monitor answers without a sleep. If its build failed, that is the cause. */
    const bool listening =
        network_listen(self->network, self->loop, take_fd(&self->monitor.socket_source), err);
    return monitor_expect(&self->monitor, EVENT_BUILT, err) && listening;
}

static void explain_ending(const struct attempt *self, struct ending *ending)
{
    if (ending->cause == END_BY_TIME)
        warning("the run was ended at its time limit of %s",
                span_format(self->setup->plan->limits.time.value).text);
    else if (ending->cause == END_BY_REVOKE)
        warning("the run was ended by `wicket revoke --stop`");
    if (ending->cause != END_BY_FAILURE || self->record == START_STALE)
        return;
    if (ending->status == STATUS_NOT_FOUND)
        error_advise(&ending->failure, "if it or its interpreter is installed outside the places "
                                       "that the profile allows, add --read DIRECTORY");
    (void)error_report(&ending->failure);
}

static void record_end(const struct setup *setup, const struct run *run,
                       const struct ending *ending, json_t *detail, bool retire_key)
{
    struct error err = {0};

    if (ending->cause == END_BY_TIME)
        json_put(detail, "limit", json_from_text("time"));
    else if (ending->cause == END_BY_REVOKE)
        json_put(detail, "stopped", json_true());
    else if (ending->cause == END_BY_FAILURE)
        json_put(detail, "error", json_from_text(ending->failure.cause));
    if (!run_finish(setup->store, run->id, ending->status, detail, retire_key, &err)) {
        error_prefix(&err, "cannot record the end of the run");
        (void)error_report(&err);
    }
}

/* No process of the run is left. Meanwhile the monitor exits, and its mounts are torn down. */
static void wind_up(struct attempt *self, const struct ending *ending)
{
    const struct setup *setup = self->setup;
    json_auto_t *detail = json_object();

    if (ending->cause == END_BY_FAILURE)
        monitor_reap(&self->monitor);
    if (self->network != NULL)
        network_finish(self->network, !setup->options->no_review);
    const bool swept = self->broker == NULL || broker_finish(self->broker);
    if (self->record == START_RECORDED) {
        const char *limit = limiter_report(self->launch.limiter);
        if (limit != NULL)
            json_put(detail, "limit", json_from_text(limit));
        if (self->launch.attempts != NULL)
            trace_report(&self->launch, setup->store, &self->run, !setup->options->no_review);
        changes_report(self->changes, &self->launch, setup->store, &self->run);
        /* Both wait for the disk. */
        placeholders_begin_close(self->launch.placeholders);
        record_end(setup, &self->run, ending, detail, swept);
    }
    logins_end(self->logins);
    (void)uv_run(self->loop, UV_RUN_DEFAULT);
    run_directory_remove(&setup->places, &self->run, &self->directory);
    monitor_reap(&self->monitor);
    limiter_free(&self->launch.limiter);
    placeholders_close(&self->launch.placeholders);
    close_indirect(&self->home_lock);
    changes_free(&self->changes);
    attempts_free(&self->launch.attempts);
    launch_free(&self->launch);
}

/* Returns false if it is worth another attempt. */
static bool attempt_run(struct setup *setup, uv_loop_t *loop, const sigset_t *signal_mask,
                        struct run_outcome *outcome)
{
    struct attempt self = {
        .setup = setup,
        .loop = loop,
        .monitor = {.channel = -1, .socket_source = -1},
        .home_lock = -1,
        .record = START_FAILED,
    };
    struct ending ending = {.cause = END_BY_FAILURE, .status = STATUS_RUN_FAILED};

    if (get_ready(&self, signal_mask, &ending.failure)) {
        setup_announce(setup);
        supervise(&(struct supervision){loop, &self.monitor, self.broker, self.changes,
                                        setup->plan->limits.time.value},
                  &ending);
    }
    explain_ending(&self, &ending);
    wind_up(&self, &ending);
    outcome->status = ending.status;
    outcome->killed_by_key = ending.cause == END_BY_KEY;
    if (ending.cause == END_BY_ITSELF || ending.cause == END_BY_KEY ||
        ending.cause == END_BY_TIME) {
        memcpy(outcome->run, self.run.id, sizeof outcome->run);
        agent_resume_command(setup->plan, &setup->options->command, &outcome->resume);
    }
    run_free(&self.run);
    return self.record != START_STALE;
}

static bool check_surroundings(struct error *err)
{
    struct stat status;

    if (inside_run()) {
        error_set(err, "this is already a wicket run, and one cannot start inside another");
        return ADVISE(err,
                      "run the command directly; for more access, see `wicket request --help`");
    }
    /* Everything beneath such a descriptor, and above it, would be within reach. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fstat(fd, &status) != 0 || S_ISDIR(status.st_mode))
            return FAIL(err, "descriptor %d is a directory; redirect it to a file or /dev/null",
                        fd);
    }
    return true;
}

static bool attempt_until_recorded(struct setup *setup, struct run_outcome *outcome,
                                   struct error *err)
{
    struct signal_state signals;
    uv_loop_t loop;
    bool settled = false;

    if (uv_loop_init(&loop) != 0)
        return FAIL(err, "cannot make an event loop: out of descriptors or memory");
    if (signals_hold(&signals, err)) {
        for (int count = 0; !settled && count < START_ATTEMPTS; count++)
            settled = attempt_run(setup, &loop, &signals.mask, outcome);
        signals_release(&signals);
        if (!settled)
            error_set(err, "the grants keep changing while the run starts; try again");
    }
    (void)uv_loop_close(&loop);
    return settled;
}

void launcher_run(const struct run_options *options, struct run_outcome *outcome)
{
    AUTO(setup_free) struct setup setup = {0};
    struct error err = {0};

    *outcome = (struct run_outcome){.status = STATUS_RUN_FAILED};
    if (!check_surroundings(&err) || !setup_begin(options, &setup, &err) ||
        !broker_recover(&setup.places, setup.store, setup.workspace.path, &err) ||
        !attempt_until_recorded(&setup, outcome, &err))
        (void)error_report(&err);
}
