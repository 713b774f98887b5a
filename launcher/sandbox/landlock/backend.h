/* The backend for hosts without user namespaces: Landlock and seccomp on the host's own root. */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_BACKEND_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_BACKEND_H

#include "launcher/sandbox/backend.h"

extern const struct backend landlock_backend;

#endif
