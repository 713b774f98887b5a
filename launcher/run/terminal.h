/*
 * A run shares wicket's terminal and stderr, and can stop, fill or garble them. So wicket holds its
 * warnings back until the end is recorded, puts the terminal in order, and only then prints.
 */
#ifndef WICKET_LAUNCHER_RUN_TERMINAL_H
#define WICKET_LAUNCHER_RUN_TERMINAL_H

#include "common/error.h"

#include <sys/ioctl.h>
#include <sys/types.h>
#include <termios.h>

struct terminal {
    int fd;       /* stderr's terminal, or the controlling one; or -1 */
    int flags[3]; /* F_GETFL of the standard streams, which the run shares */
    struct termios modes;
    struct winsize size;
    mode_t permissions;
    bool in_foreground; /* at the start */
    int real_stderr;    /* -1 unless warnings are held */
};

void terminal_save(struct terminal *terminal);
/* From now on, descriptor 2 is a file in memory. Without one, warnings are printed at once. */
void terminal_hold_warnings(struct terminal *terminal);
/* Once every process of the run is dead. A command that `was_killed` could restore no mode. */
void terminal_restore(struct terminal *terminal, bool was_killed);
/* Its last step: resets the screen and prints. It cuts `lines` up. `most_columns` may be 0. */
void terminal_print(char *lines, size_t most_columns);

#endif
