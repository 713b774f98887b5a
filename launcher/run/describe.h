/* Explains the next start without making it. */
#ifndef WICKET_LAUNCHER_RUN_DESCRIBE_H
#define WICKET_LAUNCHER_RUN_DESCRIBE_H

#include "common/command.h"

/* `wicket why`, inside a run or outside. Returns the exit status. */
int launcher_why(const struct arguments *arguments);

#endif
