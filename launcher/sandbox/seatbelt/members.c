#include "launcher/sandbox/seatbelt/members.h"

#include "common/memory.h"
#include "common/path.h"
#include "launcher/sandbox/seatbelt/system.h"

#include <signal.h>
#include <unistd.h>

enum { MOST_ROUNDS = 1000 };

struct signalled {
    pid_t *items;
    size_t count;
};

char *members_mark(const struct plan *plan)
{
    const char *run = plan->run_directory != NULL ? path_name(plan->run_directory) : "ID";

    return xasprintf("wicket.run.%s.member", run);
}

static bool is_member(pid_t process, const char *mark, const char *control)
{
    if (process <= 1 || process == getpid())
        return false;
    /* The monitor's process group: true even before sandbox-exec has applied the profile. */
    if (getpgid(process) == getpid())
        return true;
    /* A process with no sandbox, or a permissive one, may look up both names. */
    return seatbelt_ask_lookup(process, mark) == LOOKUP_ALLOWED &&
           seatbelt_ask_lookup(process, control) == LOOKUP_DENIED;
}

static bool was_signalled(const struct signalled *signalled, pid_t process)
{
    for (size_t i = 0; i < signalled->count; i++) {
        if (signalled->items[i] == process)
            return true;
    }
    return false;
}

/* Returns whether it found a member that it had not seen before. */
static bool signal_round(const char *mark, int number, struct signalled *signalled)
{
    AUTO_FREE char *control = xasprintf("%s.not", mark);
    const size_t before = signalled->count;
    size_t count = 0;
    AUTO_FREE pid_t *processes = seatbelt_list_processes(&count);

    for (size_t i = 0; i < count; i++) {
        if (!is_member(processes[i], mark, control))
            continue;
        (void)kill(processes[i], number);
        if (!was_signalled(signalled, processes[i]))
            *APPEND(signalled->items, signalled->count) = processes[i];
    }
    return signalled->count > before;
}

void members_signal(const char *mark, int number)
{
    struct signalled signalled = {0};
    int rounds = number == SIGKILL ? MOST_ROUNDS : 1;

    while (rounds > 0 && signal_round(mark, number, &signalled))
        rounds--;
    free_indirect((void *)&signalled.items);
}
