#include "launcher/run/job_control.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static bool is_foreground(const struct job_control *control)
{
    return control->terminal >= 0 && tcgetpgrp(control->terminal) == getpgrp();
}

static bool set_foreground(const struct job_control *control, pid_t group)
{
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction before;

    if (sigaction(SIGTTOU, &ignore, &before) != 0)
        return false;
    const bool set = tcsetpgrp(control->terminal, group) == 0;
    (void)sigaction(SIGTTOU, &before, NULL);
    return set;
}

void job_control_begin(struct job_control *control, pid_t group)
{
    *control = (struct job_control){
        .terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
        .group = group,
    };
    control->began_in_foreground = is_foreground(control);
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        (void)job_control_lend(control);
}

bool job_control_lend(struct job_control *control)
{
    if (!is_foreground(control))
        return false;
    control->lent = set_foreground(control, control->group);
    return control->lent;
}

bool job_control_take_back(struct job_control *control)
{
    if (!control->lent)
        return false;
    const pid_t holder = tcgetpgrp(control->terminal);
    if (holder > 0 && holder != getpgrp())
        control->group = holder;
    control->lent = false;
    return set_foreground(control, getpgrp());
}

void job_control_relay(int number)
{
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction before;

    if (sigaction(number, &ignore, &before) == 0) {
        (void)kill(0, number);
        (void)sigaction(number, &before, NULL);
    }
}

void job_control_suspend(struct job_control *control, int number)
{
    const struct sigaction standard = {.sa_handler = SIG_DFL};
    const bool had_terminal = job_control_take_back(control);
    struct sigaction before;

    if (number == SIGTTIN || number == SIGTTOU) {
        /* Not that signal itself: where no shell could continue this job, it would spin. */
        (void)raise(SIGSTOP);
    } else if (sigaction(SIGTSTP, &standard, &before) == 0) {
        if (is_foreground(control))
            job_control_relay(SIGTSTP);
        (void)raise(SIGTSTP);
        (void)sigaction(SIGTSTP, &before, NULL);
    }
    if (had_terminal)
        (void)job_control_lend(control);
}

/* A shell inside may have taken the terminal unasked, and left it to a group that is now dead. */
static bool is_abandoned(const struct job_control *control)
{
    const pid_t holder = tcgetpgrp(control->terminal);

    return holder == control->group || (holder > 1 && kill(-holder, 0) != 0 && errno == ESRCH);
}

void job_control_end(struct job_control *control)
{
    control->lent = control->lent || (control->began_in_foreground && is_abandoned(control));
    (void)job_control_take_back(control);
    close_indirect(&control->terminal);
}
