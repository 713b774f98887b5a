/* `wicket service`: a daemon that a service manager starts through `wicket run`. */
#ifndef WICKET_LAUNCHER_SERVICE_COMMAND_H
#define WICKET_LAUNCHER_SERVICE_COMMAND_H

#include "common/command.h"

extern const struct command service_command;

#endif
