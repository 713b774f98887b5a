/* connect(), done for the run: to its proxy, to what was granted, and to its own servers. */
#ifndef WICKET_LAUNCHER_SANDBOX_LANDLOCK_SOCKETS_H
#define WICKET_LAUNCHER_SANDBOX_LANDLOCK_SOCKETS_H

#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/seccomp/call.h"

#include <pthread.h>

struct server {
    ino_t inode;
    pid_t pid;
};

/* The sockets on which the run has called listen(). Never freed. */
struct servers {
    pthread_mutex_t lock;
    struct server *items; /* a ring: once it is full, the oldest is overwritten */
    size_t count;
    size_t noted;
};

/* For a call of listen(). */
void servers_note(struct servers *servers, const struct call *call);
/* May block. */
int mediate_connect(const struct call *call, const struct launch *launch, struct servers *servers);

#endif
