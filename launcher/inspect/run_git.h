/* Asks git about a repository that a run has had its hands on, and so only from a sandbox. */
#ifndef WICKET_LAUNCHER_INSPECT_RUN_GIT_H
#define WICKET_LAUNCHER_INSPECT_RUN_GIT_H

#include "common/buffer.h"
#include "launcher/sandbox/backend.h"

/*
 * Runs `git ARGUMENTS` in `directory`, in a second sandbox like that of `launch`, whose processes
 * must be dead and whose placeholders must still stand. Git is one that the run could not write,
 * and gets nothing of the run's environment or home. Fails if git does, takes over 5 s or prints
 * over 1 MiB.
 */
MUST_CHECK bool git_errand(const struct launch *launch, const char *directory,
                           const struct strings *arguments, const char *input,
                           struct buffer *output);

#endif
