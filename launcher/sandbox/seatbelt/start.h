/*
 * Starts the command through sandbox-exec, which executes wicket again, inside the sandbox,
 * to check the canary and execute the command. Until then stderr is a channel to the monitor, so
 * that a failure of sandbox-exec is never taken for the command's own.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_SEATBELT_START_H
#define WICKET_LAUNCHER_SANDBOX_SEATBELT_START_H

#include "common/command.h"
#include "launcher/sandbox/seatbelt/sbpl.h"

extern const struct command seatbelt_start_command;

/* In the command's process. Returns only on failure, with the status to exit with. */
int start_through(const char *program, const struct sbpl *sbpl, const struct launch *launch,
                  int channel, struct error *err);
/* In the monitor: waits at the channel's other end until sandbox-exec has applied the profile. */
MUST_CHECK bool start_await(int channel, struct error *err);

#endif
