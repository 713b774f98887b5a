/* The AppArmor profile without which Ubuntu 24.04 and later deny wicket its user namespace. */
#ifndef WICKET_LAUNCHER_VERIFY_APPARMOR_H
#define WICKET_LAUNCHER_VERIFY_APPARMOR_H

#include "common/error.h"

/* For the running binary. */
MUST_CHECK bool apparmor_print_profile(struct error *err);
/* The shell command that installs and loads it. The caller frees it. */
char *apparmor_install_command(void);

#endif
