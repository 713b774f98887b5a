/* The person's commands. Each refuses to work inside a run, before it touches any file. */
#ifndef WICKET_APPROVE_CLI_COMMANDS_COMMANDS_H
#define WICKET_APPROVE_CLI_COMMANDS_COMMANDS_H

#include "common/command.h"

extern const struct command pending_command;
extern const struct command show_command;
extern const struct command grants_command;
extern const struct command review_command;
extern const struct command approve_command;
extern const struct command deny_command;
extern const struct command grant_command;
extern const struct command revoke_command;

#endif
