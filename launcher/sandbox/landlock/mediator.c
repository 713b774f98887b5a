#include "launcher/sandbox/landlock/mediator.h"

#include "common/memory.h"
#include "launcher/sandbox/landlock/metadata.h"
#include "launcher/sandbox/landlock/processes.h"
#include "launcher/sandbox/landlock/sockets.h"
#include "launcher/sandbox/seccomp/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_CONNECTING = 128 };

struct mediator {
    const struct launch *launch;
    struct tracer tracer;
    struct servers servers;
    atomic_int connecting;
};

struct connection_job {
    struct mediator *mediator;
    struct call call;
};

static void *connect_and_answer(void *argument)
{
    AUTO_FREE struct connection_job *job = argument;
    struct mediator *mediator = job->mediator;

    call_finish(&job->call, mediate_connect(&job->call, mediator->launch, &mediator->servers));
    mediator->connecting--;
    return NULL;
}

/* A connection waits while its server's queue is full, and must not hold up other calls. */
static int connect_in_background(struct mediator *mediator, struct call *call)
{
    struct connection_job *job = xcalloc(1, sizeof *job);

    *job = (struct connection_job){mediator, *call};
    if (++mediator->connecting <= MOST_CONNECTING && start_thread(connect_and_answer, job) == 0) {
        call->process = -1;
        return CALL_ANSWERED;
    }
    mediator->connecting--;
    free(job);
    return -EAGAIN;
}

/* TIOCGPTPEER, with which openpty() opens the other end of a terminal that it has just made. */
static int open_terminal_peer(const struct call *call)
{
    const int master = call_int(call, 0);
    const int flags = call_int(call, 2) & (O_ACCMODE | O_NONBLOCK | O_CLOEXEC);
    const long index = call_descriptor_field(call, master, "tty-index:", 10);

    if (index < 0)
        return -ENOTTY;
    AUTO_FREE char *path = xasprintf("/dev/pts/%ld", index);
    AUTO_CLOSE int peer = open(path, flags | O_NOCTTY | O_CLOEXEC);
    if (peer < 0)
        return -errno;
    /* While the peer is open, its number cannot pass to another terminal. */
    if (call_descriptor_field(call, master, "tty-index:", 10) != index)
        return -EBADF;
    return call_give_descriptor(call, peer, -1, flags);
}

static int decide(void *context, struct call *call)
{
    struct mediator *mediator = context;
    const struct plan *plan = mediator->launch->plan;

    if (tracer_record(&mediator->tracer, call) && !is_metadata_call(call))
        return CALL_CONTINUE;
    if (call->process < 0)
        return -EPERM;
    switch (call->request.data.nr) {
    case SCMP_SYS(connect):
        return plan->net == NET_OPEN ? CALL_CONTINUE : connect_in_background(mediator, call);
    case SCMP_SYS(listen):
        servers_note(&mediator->servers, call);
        return CALL_CONTINUE;
    case SCMP_SYS(ioctl):
        return open_terminal_peer(call);
    default:
        return is_metadata_call(call) ? mediate_metadata(call, plan) : mediate_process_call(call);
    }
}

bool mediator_start(const struct launch *launch, int *channel, struct error *err)
{
    struct mediator *mediator = xcalloc(1, sizeof *mediator);

    *mediator = (struct mediator){
        .launch = launch, .tracer.launch = launch, .servers.lock = PTHREAD_MUTEX_INITIALIZER};
    return listener_start(decide, mediator, channel, err);
}
