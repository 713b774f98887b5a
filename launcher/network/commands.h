/* The subcommands of the network part. */
#ifndef WICKET_LAUNCHER_NETWORK_COMMANDS_H
#define WICKET_LAUNCHER_NETWORK_COMMANDS_H

#include "common/command.h"

extern const struct command connect_command;
/* Hidden: the supervisor starts it. */
extern const struct command proxy_command;

#endif
