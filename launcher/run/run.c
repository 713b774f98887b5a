#include "launcher/run/run.h"

#include "launcher/home/agent_command.h"
#include "launcher/run/recover.h"
#include "launcher/run/stages.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A start is tried again when a grant is revoked or used up between the plan and the record. */
enum { START_ATTEMPTS = 5 };
/* With fewer descriptors a start cannot succeed, and libuv may abort. */
enum { LEAST_DESCRIPTORS = 32 };

/* Returns false if it is worth another attempt. */
static bool attempt_run(struct setup *setup, uv_loop_t *loop, const sigset_t *signal_mask,
                        struct run_outcome *outcome)
{
    AUTO(run_state_free) struct run_state state = run_state_new(setup);
    const struct ending *ending = &state.ending;

    state.loop = loop;
    state.signal_mask = signal_mask;
    state.no_review = setup->options->no_review;
    stages_run(&state);
    outcome->status = ending->status;
    outcome->window = state.terminal.size;
    outcome->killed_by_key = ending->cause == END_BY_KEY;
    if (ending->cause == END_BY_ITSELF || ending->cause == END_BY_KEY ||
        ending->cause == END_BY_TIME) {
        memcpy(outcome->run, state.run.id, sizeof outcome->run);
        agent_resume_command(setup->plan, &setup->options->command, &outcome->resume);
    }
    return state.record != START_STALE;
}

static bool attempt_until_recorded(struct setup *setup, const sigset_t *signal_mask,
                                   struct run_outcome *outcome, struct error *err)
{
    uv_loop_t loop;
    bool settled = false;

    if (!signals_hold(err))
        return false;
    const int status = uv_loop_init(&loop);
    if (status != 0)
        return FAIL(err, "cannot make an event loop: %s", uv_strerror(status));
    for (int count = 0; !settled && count < START_ATTEMPTS; count++)
        settled = attempt_run(setup, &loop, signal_mask, outcome);
    (void)uv_loop_close(&loop);
    return settled || FAIL(err, "the grants keep changing while the run starts; try again");
}

static bool check_surroundings(struct error *err)
{
    struct stat status;
    struct rlimit files;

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
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < LEAST_DESCRIPTORS) {
        error_set(err, "the limit on open files is %d, and a run needs at least %d",
                  (int)files.rlim_cur, LEAST_DESCRIPTORS);
        return ADVISE(err, "raise it, as with `ulimit -n 1024`");
    }
    return true;
}

void launcher_run(const struct run_options *options, struct run_outcome *outcome)
{
    AUTO(setup_free) struct setup setup = {0};
    struct error err = {0};
    sigset_t pipe;
    sigset_t before;

    /* Blocked, not ignored, so that the command needs only its mask back. These cannot fail. */
    (void)sigemptyset(&pipe);
    (void)sigaddset(&pipe, SIGPIPE);
    (void)sigprocmask(SIG_BLOCK, &pipe, &before);
    *outcome = (struct run_outcome){.status = STATUS_RUN_FAILED};
    if (!check_surroundings(&err) || !setup_begin(options, &setup, &err) ||
        !recover_before_start(&setup.places, setup.store, setup.workspace.path, &err) ||
        !attempt_until_recorded(&setup, &before, outcome, &err))
        (void)error_report(&err);
    /* Ignoring a signal discards it if it is pending. */
    (void)signal(SIGPIPE, signal(SIGPIPE, SIG_IGN));
    (void)sigprocmask(SIG_SETMASK, &before, NULL);
}
