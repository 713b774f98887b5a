/* The macOS backend: the plan as SBPL, under sandbox-exec. It has not yet run on a Mac. */
#ifndef WICKET_LAUNCHER_SANDBOX_SEATBELT_SEATBELT_H
#define WICKET_LAUNCHER_SANDBOX_SEATBELT_SEATBELT_H

#include "common/command.h"
#include "launcher/sandbox/backend.h"

extern const struct backend seatbelt_backend;
/* Hidden: sandbox-exec starts it. */
extern const struct command seatbelt_start_command;

#endif
