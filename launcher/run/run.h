/* One start of a command, from the plan to the record of its end. */
#ifndef WICKET_LAUNCHER_RUN_RUN_H
#define WICKET_LAUNCHER_RUN_RUN_H

#include "launcher/run/options.h"
#include "schema/store/runs.h"

#include <sys/ioctl.h>

struct run_outcome {
    int status;
    char run[RUN_ID_LENGTH + 1]; /* empty unless a review may follow */
    bool killed_by_key;          /* so a script around wicket should end too */
    struct winsize window;       /* the terminal's, before the run could change it */
    struct strings resume;       /* the command that would go on where this one ended */
};

/* Warns of every failure. The caller frees `resume`. */
void launcher_run(const struct run_options *options, struct run_outcome *outcome);
/* For --dry-run. Returns the exit status. */
int launcher_describe(const struct run_options *options);

#endif
