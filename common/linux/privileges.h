/* Capabilities, and the ways of gaining them. */
#ifndef WICKET_COMMON_LINUX_PRIVILEGES_H
#define WICKET_COMMON_LINUX_PRIVILEGES_H

#include "common/error.h"

/* Gives up every capability, and sets no_new_privs so that no exec brings one back. */
MUST_CHECK bool privileges_drop(struct error *err);
/* For the canary. */
bool privileges_are_dropped(void);

#endif
