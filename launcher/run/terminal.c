#include "launcher/run/terminal.h"

#include "common/file.h"
#include "common/page.h"
#include "common/platform.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { SIGNAL_CHECK_INTERVAL = 100 };

/* A terminal that is not the controlling one has no foreground to ask for. */
static bool is_in_foreground(int fd)
{
    const pid_t group = tcgetpgrp(fd);

    return group < 0 || group == getpgrp();
}

void terminal_save(struct terminal *terminal)
{
    struct stat status;

    *terminal = (struct terminal){
        .fd = isatty(STDERR_FILENO) ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
        .real_stderr = -1,
    };
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        terminal->flags[fd] = fcntl(fd, F_GETFL);
    if (terminal->fd < 0 || tcgetattr(terminal->fd, &terminal->modes) != 0 ||
        ioctl(terminal->fd, TIOCGWINSZ, &terminal->size) != 0 ||
        fstat(terminal->fd, &status) != 0) {
        close_indirect(&terminal->fd);
        return;
    }
    terminal->permissions = status.st_mode & 07777;
    terminal->in_foreground = is_in_foreground(terminal->fd);
}

void terminal_hold_warnings(struct terminal *terminal)
{
    if (terminal->real_stderr >= 0)
        return;
    AUTO_CLOSE int memory = anonymous_file();
    AUTO_CLOSE int real = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (memory >= 0 && real >= 0 && dup2(memory, STDERR_FILENO) >= 0)
        terminal->real_stderr = take_fd(&real);
}

/* Failures are ignored: they mean that the terminal is gone. SIGTTOU is blocked. */
static void restore_device(const struct terminal *terminal, bool was_killed, bool will_print)
{
    /* In a pipeline the modes may be a pager's, and in the background they are the shell's. */
    const bool owns_modes = terminal->in_foreground && is_in_foreground(terminal->fd) &&
                            (was_killed || (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)));
    struct termios modes = terminal->modes;
    struct stat status;

    if (fstat(terminal->fd, &status) == 0 && (status.st_mode & 07777) != terminal->permissions)
        (void)fchmod(terminal->fd, terminal->permissions);
    (void)ioctl(terminal->fd, TIOCNXCL);
    if (!owns_modes && will_print && tcgetattr(terminal->fd, &modes) == 0) {
        modes.c_oflag = terminal->modes.c_oflag;
        modes.c_lflag &= ~(tcflag_t)FLUSHO;
    }
    if (owns_modes || will_print)
        (void)tcsetattr(terminal->fd, TCSANOW, &modes);
    /* TCOON alone undoes only a TCOOFF, and not a stop character. */
    if ((owns_modes || will_print) && tcflow(terminal->fd, TCOOFF) == 0)
        (void)tcflow(terminal->fd, TCOON);
}

/* Signals are blocked, so a pipe that nobody reads would make wicket deaf to SIGTERM. */
static bool await_room(void)
{
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    sigset_t pending;

    while (poll(&output, 1, SIGNAL_CHECK_INTERVAL) == 0) {
        if (sigpending(&pending) != 0 || sigismember(&pending, SIGTERM) == 1)
            return false;
    }
    return true;
}

/* Were the terminal to wrap a line, a name that the run chose could pass for a warning. */
void terminal_print(char *lines, size_t most_columns)
{
    AUTO(page_close) struct page page;
    char *rest = NULL;

    page_open(&page, stderr);
    if (isatty(STDERR_FILENO) && most_columns != 0 && page.columns > most_columns)
        page.columns = most_columns;
    /* In the background the screen is another program's, and in a pipeline it may be. */
    if (page.escapes && is_in_foreground(STDERR_FILENO))
        page_control(&page, isatty(STDOUT_FILENO) ? PAGE_RESET : PAGE_RESUME PAGE_PLAIN "\n");
    for (const char *line = strtok_r(lines, "\n", &rest); line != NULL && await_room();
         line = strtok_r(NULL, "\n", &rest))
        page_line(&page, STYLE_PLAIN, "%s", line);
}

void terminal_restore(struct terminal *terminal, bool was_killed)
{
    AUTO(buffer_free) struct buffer held = {0};
    AUTO_CLOSE int real = take_fd(&terminal->real_stderr);

    if (real >= 0) {
        if (lseek(STDERR_FILENO, 0, SEEK_SET) != 0 || !read_all(STDERR_FILENO, SIZE_MAX, &held))
            buffer_add_text(&held, "wicket: some warnings were lost; see `wicket log`\n");
        (void)dup2(real, STDERR_FILENO);
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        (void)fcntl(fd, F_SETFL, terminal->flags[fd]);
    if (terminal->fd >= 0)
        restore_device(terminal, was_killed, held.length > 0 && isatty(STDERR_FILENO));
    /* The run may have recorded a larger size than the window has. */
    if (held.length > 0)
        terminal_print(held.data, terminal->size.ws_col);
    close_indirect(&terminal->fd);
}
