#include "launcher/sandbox/landlock/backend.h"

#include "common/linux/landlock.h"
#include "common/linux/privileges.h"
#include "common/memory.h"
#include "common/platform.h"
#include "launcher/sandbox/execute.h"
#include "launcher/sandbox/landlock/mediator.h"
#include "launcher/sandbox/landlock/plan.h"
#include "launcher/sandbox/landlock/processes.h"
#include "launcher/sandbox/seccomp/call.h"
#include "launcher/sandbox/seccomp/filter.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct sandbox {
    struct landlock ruleset;
    int to_mediator;
};

static const char *const on_every_kernel[] = {
    "a protected file in a writable tree, such as .git/config, can be written; the change is "
    "reported and audited when the run ends",
    "the names, sizes and times of files outside the plan can be looked up, and a denied "
    "directory within a readable one can be listed",
    "a file that is made or replaced during a run, beside or above a denied path, cannot be read "
    "until the next start",
    "a run can lock the files that it can read, and so hold up programs outside; it can watch any "
    "directory that the user can read, and learn the names that are used there",
    "other processes and their command lines show in /proc; their environment, memory and open "
    "files do not",
    "a run has no loopback of its own: it can listen on any of the host's addresses with no port "
    "grant, and talk to whoever connects; with --net none it has no TCP at all",
    "a run's own servers are told from the host's by a look at the table of sockets, which is not "
    "atomic; a run that wins that race could reach a port on the host's loopback",
    "/dev/shm is the host's: a run cannot list it, but can use the user's files there by name",
    "if the run's monitor is killed from outside, processes that the command started live on, "
    "still confined",
    "some programs fail: those that need /tmp rather than $TMPDIR, System V IPC, extended "
    "attributes, abstract or datagram sockets, a terminal opened by its name or 32-bit calls, "
    "and those that forbid tracing, as ssh-agent does",
};

/* docs/platforms.md has the same sentences. */
static void list_shortfalls(struct strings *sentences)
{
    const uint64_t files = landlock_supported().files;

    for (size_t i = 0; i < COUNT_OF(on_every_kernel); i++)
        strings_add(sentences, on_every_kernel[i]);
    if ((files & LANDLOCK_RESOLVE_UNIX) == 0)
        strings_add(sentences, "before Linux 7.1, a run with --net open has no Unix sockets, not "
                               "even granted ones");
    if ((files & LANDLOCK_REFER) == 0)
        strings_add(sentences, "before Linux 5.19, a file cannot be renamed or linked into another "
                               "directory");
}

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
    /* Orphans are reparented to the monitor, so the run is exactly its descendants. */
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
    .shortfalls = list_shortfalls,
    .adapt = landlock_adapt_plan,
    .enter = enter,
    .build = build,
    .signal_all = signal_descendants,
    .execute = execute,
};
