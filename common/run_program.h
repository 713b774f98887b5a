/* The system's own programs, such as systemctl, run outside any sandbox. */
#ifndef WICKET_COMMON_RUN_PROGRAM_H
#define WICKET_COMMON_RUN_PROGRAM_H

#include "common/error.h"

/*
 * Runs one to its end, with no input. `words` ends in NULL, and the first is looked for on PATH
 * unless it has a slash. The cause of a failure is the first line that the program printed.
 */
MUST_CHECK bool run_program(const char *const *words, struct error *err);

#endif
