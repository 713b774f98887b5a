/* What the files of the test harness share. Tests use world.h. */
#ifndef WICKET_TESTS_SUPPORT_JOB_H
#define WICKET_TESTS_SUPPORT_JOB_H

#include "tests/support/world.h"

/* What a marked() script writes, and the same for printf(1), so that an echoed command has none. */
#define START_MARK "\036started\036"
#define START_MARK_FORMAT "\\036started\\036"

/* Starts `script`, which the job then owns. */
struct job *job_launch(struct world *world, char *script, bool on_terminal);
/* Ends the job's process group if it still lives, and frees it. */
void job_free(struct job *job);

#endif
