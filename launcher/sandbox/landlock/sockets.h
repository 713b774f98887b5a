/* connect(), done for the run: to its proxy, to what was granted, and to its own servers. */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_SOCKETS_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_SOCKETS_H

#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/seccomp/call.h"

/* The sockets on which the run has listened. Safe across threads, and never freed. */
struct servers;

struct servers *servers_new(void);
/* For a call of listen(). */
void servers_note(struct servers *servers, const struct call *call);
/* May block. */
int mediate_connect(const struct call *call, const struct launch *launch, struct servers *servers);

#endif
