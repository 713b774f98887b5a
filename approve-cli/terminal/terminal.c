#include "approve-cli/terminal/terminal.h"

#include "common/memory.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define BRACKETED_PASTE_ON "\033[?2004h"
#define BRACKETED_PASTE_OFF "\033[?2004l"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/* Global, since the signal handler needs it. */
static struct {
    bool taken;
    int output;
    bool escapes;
    struct termios modes;
    struct sigaction actions[COUNT_OF(fatal_signals)];
} saved;

bool terminal_present(void)
{
    return isatty(STDIN_FILENO) && (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO));
}

bool terminal_is_ours(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) &&
           tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static bool send_mode(const char *sequence)
{
    return !saved.escapes || write(saved.output, sequence, strlen(sequence)) >= 0;
}

/* Failure is ignored: it means that the terminal is gone. Unread input must not reach the shell. */
static void restore_modes(void)
{
    send_mode(BRACKETED_PASTE_OFF);
    tcflush(STDIN_FILENO, TCIFLUSH);
    tcsetattr(STDIN_FILENO, TCSANOW, &saved.modes);
}

static void on_fatal_signal(int number)
{
    restore_modes();
    (void)raise(number);
}

/* Every flag that matters is set, since the modes that were found may be an agent's. */
static bool set_modes(void)
{
    struct termios modes = saved.modes;
    modes.c_iflag = ICRNL;
    modes.c_oflag = OPOST | ONLCR;
    modes.c_lflag = 0;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    return tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0 && tcflow(saved.output, TCOON) == 0 &&
           send_mode(BRACKETED_PASTE_ON);
}

static bool make_blocking(int fd)
{
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && fcntl(fd, F_SETFL, flags & ~O_NONBLOCK) == 0;
}

bool terminal_take(struct page *page, struct error *err)
{
    page_flush(page);
    page_close(page);
    page_open(page, isatty(STDOUT_FILENO) ? stdout : stderr);
    saved.output = fileno(page->stream);
    saved.escapes = page->escapes;
    if (tcgetattr(STDIN_FILENO, &saved.modes) != 0)
        return FAIL_ERRNO(err, "cannot read the terminal's modes");

    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &saved.actions[i]);
        if (saved.actions[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    }
    saved.taken = true;
    if (make_blocking(STDIN_FILENO) && make_blocking(saved.output) && set_modes())
        return true;
    error_set_errno(err, "cannot set the terminal's modes");
    terminal_release();
    return false;
}

void terminal_release(void)
{
    if (!saved.taken)
        return;
    (void)fflush(stdout);
    restore_modes();
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &saved.actions[i], NULL);
    saved.taken = false;
}

void terminal_suspend(void)
{
    restore_modes();
    kill(0, SIGTSTP);
    set_modes();
}

void terminal_reset(struct page *page)
{
    page_control(page, page->escapes ? PAGE_RESET BRACKETED_PASTE_ON : "\n");
    page_flush(page);

    /* Nor should the next start, or the shell, get back an agent's raw mode. */
    saved.modes.c_iflag = (saved.modes.c_iflag & ~(tcflag_t)(IGNCR | INLCR)) | ICRNL;
    saved.modes.c_oflag |= OPOST | ONLCR;
    saved.modes.c_lflag |= ICANON | ECHO | ISIG | IEXTEN;
}
