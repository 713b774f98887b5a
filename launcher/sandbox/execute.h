/* The last steps of a start, in the confined process. */
#ifndef WICKET_LAUNCHER_SANDBOX_EXECUTE_H
#define WICKET_LAUNCHER_SANDBOX_EXECUTE_H

#include "common/error.h"
#include "launcher/sandbox/launch.h"

/* Checks from inside that the store cannot be opened and the run's directory not be written. */
MUST_CHECK bool canary_check(const char *store_path, const char *run_directory, struct error *err);
/* For a backend's own checks: says that `what` was possible, and returns false. */
bool canary_failed(struct error *err, const char *what);

/* In the monitor: STATUS_OK, or what execute_command() is sure to return. */
int execute_check(const struct launch *launch, struct error *err);
/* Looks the command up as a shell does. Returns only on failure, with the status to exit with. */
int execute_command(const struct strings *command, const struct strings *environment,
                    const char *directory, struct error *err);

#endif
