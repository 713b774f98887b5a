#ifndef WICKET_BROKER_COMMANDS_H
#define WICKET_BROKER_COMMANDS_H

#include "common/command.h"

extern const struct command broker_command;
/* Hidden: the confined process that parses requests. */
extern const struct command reader_command;

#endif
