/* `wicket connect`: a tunnel through the run's proxy on standard input and output. */
#ifndef WICKET_LAUNCHER_NETWORK_CONNECT_H
#define WICKET_LAUNCHER_NETWORK_CONNECT_H

#include "common/command.h"

extern const struct command connect_command;

#endif
