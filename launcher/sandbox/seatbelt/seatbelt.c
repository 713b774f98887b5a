#include "launcher/sandbox/seatbelt/seatbelt.h"

#include "common/platform.h"
#include "common/text.h"
#include "launcher/sandbox/seatbelt/ancestors.h"
#include "launcher/sandbox/seatbelt/members.h"
#include "launcher/sandbox/seatbelt/spelling.h"
#include "launcher/sandbox/seatbelt/start.h"
#include "launcher/sandbox/seatbelt/system.h"

/* Stands for the port that a real start would pick. */
enum { EXAMPLE_PROXY_PORT = 49152 };
enum { MONITOR_END, COMMAND_END };

struct sandbox {
    const char *program;
    struct sbpl sbpl;
    int channel[2];
    struct strings made; /* directories, to remove at the end */
};

/* Set once, in the monitor: signal_all() takes no context. */
static char *run_mark;

static void list_shortfalls(struct strings *sentences)
{
    static const char *const all[] = {
        "it has not yet run on a Mac, and Apple has deprecated sandbox-exec with no replacement",
        "a hidden path gives \"Operation not permitted\", which can show that it exists",
        "loopback is the host's: a run listens only on granted ports, and may do so on every "
        "address; an allowed port is reached on all of the machine's own addresses",
        "a run is reported to see the arguments and environment of the user's other processes, and "
        "with them another run's proxy credential",
        "named semaphores are shared with the user's other processes",
        "if wicket's monitor is killed, the run's processes live on, still confined",
        "nothing inside can start a sandbox of its own",
    };

    for (size_t i = 0; i < COUNT_OF(all); i++)
        strings_add(sentences, all[i]);
}

static bool adapt(struct plan *plan, struct strings *warnings, struct error *err)
{
    if (plan->nested)
        strings_add(warnings, "`allow nested-sandboxes` has no effect: macOS allows no sandbox "
                              "within another");
    return spelling_settle(plan, err);
}

static bool describe(const struct launch *launch, FILE *stream, struct error *err)
{
    AUTO(sbpl_free) struct sbpl sbpl = {0};
    struct launch shown = *launch;

    (void)err;
    if (shown.proxy_port == 0)
        shown.proxy_port = EXAMPLE_PROXY_PORT;
    sbpl_generate(&shown, &sbpl);
    (void)fprintf(stream,
                  "\nSeatbelt profile (each run has its own proxy port; not yet run on a Mac)\n"
                  "%s\nSeatbelt parameters\n",
                  buffer_text(&sbpl.text));
    for (size_t i = 0; i < sbpl.parameters.count; i++) {
        AUTO_FREE char *word = text_shell_word(sbpl.parameters.items[i]);
        (void)fprintf(stream, "  -D %s\n", word);
    }
    return true;
}

static bool enter(const struct launch *launch, struct error *err)
{
    (void)launch;
    return seatbelt_program(err) != NULL;
}

static bool build(const struct launch *launch, void **result, struct error *err)
{
    const char *program = seatbelt_program(err);
    int channel[2];

    if (program == NULL)
        return false;
    /* Its metadata may be enough to enter it, but getcwd() would fail there. */
    if (plan_decide(launch->plan, launch->directory).access == ACCESS_NONE) {
        error_set(err, "cannot start in %s, which the sandbox hides", launch->directory);
        return ADVISE(err, "start from a directory that the profile allows");
    }
    if (!socket_pair(channel))
        return FAIL_ERRNO(err, "cannot make a channel to sandbox-exec");

    struct sandbox *sandbox = xcalloc(1, sizeof *sandbox);
    *sandbox = (struct sandbox){.program = program, .channel = {channel[0], channel[1]}};
    sbpl_generate(launch, &sandbox->sbpl);
    ancestors_make(launch, &sandbox->made);
    run_mark = members_mark(launch->plan);
    *result = sandbox;
    return true;
}

static bool await_start(void *context, struct error *err)
{
    struct sandbox *sandbox = context;
    AUTO_CLOSE int channel = take_fd(&sandbox->channel[MONITOR_END]);

    close_indirect(&sandbox->channel[COMMAND_END]);
    return start_await(channel, err);
}

static void finish(void *context)
{
    const struct sandbox *sandbox = context;

    ancestors_remove(&sandbox->made);
}

static void signal_all(int number)
{
    if (run_mark != NULL)
        members_signal(run_mark, number);
}

static int execute(const struct launch *launch, void *context, struct error *err)
{
    const struct sandbox *sandbox = context;

    return start_through(sandbox->program, &sandbox->sbpl, launch, sandbox->channel[COMMAND_END],
                         err);
}

const struct backend seatbelt_backend = {
    .name = "seatbelt",
    .untried = true,
    .shortfalls = list_shortfalls,
    .adapt = adapt,
    .describe = describe,
    .enter = enter,
    .build = build,
    .await_start = await_start,
    .finish = finish,
    .signal_all = signal_all,
    .execute = execute,
};
