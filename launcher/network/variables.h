/* The variables that make programs in a run use its network with no set-up. */
#ifndef WICKET_LAUNCHER_NETWORK_VARIABLES_H
#define WICKET_LAUNCHER_NETWORK_VARIABLES_H

#include "common/strings.h"

void variables_add_proxy(struct strings *environment, const char *url);
/* Sets SSH_AUTH_SOCK if the user's own agent is among `sockets`, which are real paths. */
void variables_add_ssh_agent(struct strings *environment, const struct strings *sockets);

#endif
