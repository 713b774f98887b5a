#include "launcher/sandbox/landlock/backend.h"

#include "common/linux/privileges.h"
#include "common/memory.h"
#include "common/platform.h"
#include "launcher/sandbox/execute.h"
#include "launcher/sandbox/landlock/mediator.h"
#include "launcher/sandbox/landlock/plan.h"
#include "launcher/sandbox/landlock/processes.h"
#include "launcher/sandbox/seccomp/filter.h"
#include "launcher/sandbox/seccomp/listener.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct sandbox {
    struct landlock ruleset;
    int to_mediator;
};

static bool enter(const struct launch *launch, struct error *err)
{
    (void)launch;
    if (landlock_abi() == 0) {
        error_set(err, "this kernel has no Landlock");
        return ADVISE(err, "the landlock backend needs Linux 5.13 or later with `landlock` in the "
                           "lsm= boot option; see `wicket doctor`");
    }
    if (!proc_shows_this_process()) {
        error_set(err, "/proc is missing, or belongs to another PID namespace");
        return ADVISE(err, "mount it, as in `unshare --pid --fork --mount-proc`");
    }
    /* Orphans come to the monitor, so the run is exactly its descendants. */
    return prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0 ||
           FAIL_ERRNO(err, "cannot become the reaper of the run's processes");
}

static bool build(const struct launch *launch, void **result, struct error *err)
{
    struct sandbox *sandbox = xcalloc(1, sizeof *sandbox);

    *result = sandbox;
    /* The mediator acts for the run, so it must have no privilege that the run lacks. */
    return landlock_plan_ruleset(launch, &sandbox->ruleset, err) && privileges_drop(err) &&
           mediator_start(launch, &sandbox->to_mediator, err);
}

/* Closes what this kernel's Landlock leaves open. */
static bool load_static_filters(enum net_mode net, uint64_t handled, struct error *err)
{
    const struct filter *unix_filter =
        net == NET_OPEN ? &no_unix_sockets_filter : &no_unix_datagrams_filter;

    return filter_load(&standard_filter, err) &&
           (net == NET_OPEN ||
            filter_load(net == NET_NONE ? &no_internet_filter : &only_tcp_filter, err)) &&
           ((net == NET_OPEN && (handled & LANDLOCK_RESOLVE_UNIX) != 0) ||
            filter_load(unix_filter, err)) &&
           ((handled & LANDLOCK_TRUNCATE) != 0 || filter_load(&no_truncation_filter, err));
}

static const struct filter *choose_mediated(const struct launch *launch, uint64_t scopes)
{
    const bool traced = launch->observe != NULL;

    if ((scopes & LANDLOCK_SCOPE_SIGNAL) != 0)
        return traced ? &traced_mediated_filter : &mediated_filter;
    return traced ? &traced_mediated_signals_filter : &mediated_signals_filter;
}

static bool check_canaries(const struct launch *launch, struct error *err)
{
    const struct plan *plan = launch->plan;

    if (!privileges_are_dropped())
        return canary_failed(err, "keep a privilege");
    if (!filter_is_active())
        return canary_failed(err, "make a forbidden system call");
    if (kill(getppid(), 0) == 0)
        return canary_failed(err, "signal a process outside");
    /* An owner of -1 changes nothing. */
    if (chown(plan->run_directory, (uid_t)-1, (gid_t)-1) == 0)
        return canary_failed(err, "change a file's metadata outside");
    if (chown(plan->temp, (uid_t)-1, (gid_t)-1) != 0) {
        error_set_errno(err, "the monitor cannot act for the run");
        return ADVISE(err, "the landlock backend reads its children's memory, so it needs "
                           "kernel.yama.ptrace_scope at 0 or 1");
    }
    return canary_check(launch->store_path, plan->run_directory, err);
}

static int execute(const struct launch *launch, void *context, struct error *err)
{
    const struct sandbox *sandbox = context;

    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0) {
        error_set_errno(err, "cannot tie the command to its monitor");
        return STATUS_RUN_FAILED;
    }
    if (!landlock_enforce(&sandbox->ruleset, err) ||
        !load_static_filters(launch->plan->net, sandbox->ruleset.handled.files, err) ||
        !listener_submit(sandbox->to_mediator,
                         choose_mediated(launch, sandbox->ruleset.handled.scopes), err) ||
        !check_canaries(launch, err))
        return STATUS_RUN_FAILED;
    return execute_command(&launch->command, &launch->environment, launch->directory, err);
}

const struct backend landlock_backend = {
    .name = "landlock",
    .can_trace = true,
    .shortfalls = landlock_shortfalls,
    .adapt = landlock_adapt_plan,
    .enter = enter,
    .build = build,
    .signal_all = signal_descendants,
    .execute = execute,
};
