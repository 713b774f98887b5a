#include "launcher/run/terminal.h"

#include "common/file.h"
#include "common/platform.h"
#include "common/text.h"
#include "common/tty.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INDENT "        "

enum { LEAST_COLUMNS = 20, SIGNAL_CHECK_INTERVAL = 100 };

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

/* The run may have recorded a larger size than the window has. 0 if it is unknown. */
static size_t safe_columns(const struct terminal *terminal)
{
    struct winsize now = {0};

    if (ioctl(terminal->fd, TIOCGWINSZ, &now) != 0 || now.ws_col < LEAST_COLUMNS ||
        now.ws_col > terminal->size.ws_col)
        return terminal->size.ws_col;
    return now.ws_col;
}

/* Where the longest start of `line` that fits ends: at a space if it can. Non-ASCII counts as wide.
 */
static size_t fitting_length(const char *line, size_t room)
{
    size_t length = 0;
    size_t space = 0;

    for (size_t width = 0; line[length] != '\n' && line[length] != '\0';) {
        uint32_t code = 0;
        const size_t size = text_decode(line + length, &code);
        space = code == ' ' ? length : space;
        width += size > 1 ? 2 : 1;
        if (width > room)
            return space >= strlen(INDENT) ? space : length;
        length += size > 1 ? size : 1;
    }
    return length;
}

/* Left to the terminal, a name that the run chose could start a row and pass for a warning. */
static void fold_lines(const char *text, size_t columns, struct buffer *folded)
{
    for (size_t room = columns; *text != '\0';) {
        const size_t length = fitting_length(text, room);
        const bool is_whole = text[length] == '\n' || text[length] == '\0';
        buffer_add(folded, text, length);
        buffer_add_text(folded, is_whole ? "\n" : "\n" INDENT);
        text += length + (text[length] == ' ' || text[length] == '\n');
        room = is_whole ? columns : columns - strlen(INDENT);
    }
}

/* Signals are blocked, so a pipe that nobody reads would make wicket deaf to SIGTERM. */
static void print_lines(const char *text)
{
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    sigset_t pending;

    while (*text != '\0') {
        const size_t length = strcspn(text, "\n") + (strchr(text, '\n') != NULL);
        const int ready = poll(&output, 1, SIGNAL_CHECK_INTERVAL);
        if (ready == 0 && (sigpending(&pending) != 0 || sigismember(&pending, SIGTERM) == 1))
            return;
        if (ready != 0 && !write_all(STDERR_FILENO, text, length))
            return;
        text += ready != 0 ? length : 0;
    }
}

static void print_held(const struct terminal *terminal, const char *held)
{
    const char *name = getenv("TERM");
    const bool is_terminal = terminal->fd >= 0 && isatty(STDERR_FILENO);
    const size_t columns = is_terminal ? safe_columns(terminal) : 0;
    AUTO(buffer_free) struct buffer text = {0};

    /* In the background, the screen is another program's. */
    if (is_terminal && is_in_foreground(terminal->fd))
        buffer_add_text(&text, name == NULL || strcmp(name, "dumb") != 0 ? TTY_RESET : "\n");
    fold_lines(held, columns >= LEAST_COLUMNS ? columns : SIZE_MAX, &text);
    print_lines(buffer_text(&text));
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
    if (held.length > 0)
        print_held(terminal, held.data);
    close_indirect(&terminal->fd);
}
