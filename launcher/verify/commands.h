#ifndef WICKET_LAUNCHER_VERIFY_COMMANDS_H
#define WICKET_LAUNCHER_VERIFY_COMMANDS_H

#include "common/command.h"

extern const struct command verify_command;

/*
 * Takes stages as digits. For each it prints "INDEX 1" or "INDEX 0" for every probe, by whether
 * the attempt succeeded, then "done", and waits for a line of input.
 */
extern const struct command probe_command;

#endif
