/* `wicket profile list|show|check`. */
#ifndef WICKET_PROFILES_EXPLAIN_PROFILE_COMMAND_H
#define WICKET_PROFILES_EXPLAIN_PROFILE_COMMAND_H

#include "common/command.h"

extern const struct command profile_command;

#endif
