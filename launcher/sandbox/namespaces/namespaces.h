/* The default backend: namespaces and an empty root, then Landlock, then seccomp. */
#ifndef WICKET_LAUNCHER_SANDBOX_NAMESPACES_NAMESPACES_H
#define WICKET_LAUNCHER_SANDBOX_NAMESPACES_NAMESPACES_H

#include "launcher/sandbox/backend.h"

extern const struct backend namespaces_backend;

/* Whether a run of this plan has Landlock's file rules on this kernel. */
bool namespaces_use_landlock(const struct plan *plan);

#endif
