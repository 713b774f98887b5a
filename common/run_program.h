/* Runs another program, such as systemctl, for its exit status. */
#ifndef WICKET_COMMON_RUN_PROGRAM_H
#define WICKET_COMMON_RUN_PROGRAM_H

#include "common/error.h"

/*
 * Runs one to its end, with no input. `words` starts with its name and ends in NULL.
 * PATH is not searched. The cause of a failure is the first line that the program printed.
 */
MUST_CHECK bool run_program(const char *path, const char *const *words, char *const *environment,
                            struct error *err);

#endif
