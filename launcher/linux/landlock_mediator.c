#include "launcher/linux/landlock_mediator.h"

#include "common/channel.h"
#include "common/memory.h"
#include "common/platform.h"
#include "launcher/linux/landlock_call.h"
#include "launcher/linux/landlock_metadata.h"
#include "launcher/linux/landlock_processes.h"
#include "launcher/linux/landlock_sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_CONNECTING = 128 };

struct mediator {
    const struct launch *launch;
    int channel;
    struct servers *servers;
    atomic_int connecting;
};

struct connection_job {
    struct mediator *mediator;
    struct call call;
};

/* The thread takes no signals: those are for the monitor's own. Returns an errno value. */
static int start_thread(void *(*work)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    const int number = pthread_create(&thread, NULL, work, argument);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return number != 0 ? number : pthread_detach(thread);
}

static void *connect_and_answer(void *argument)
{
    AUTO_FREE struct connection_job *job = argument;
    struct mediator *mediator = job->mediator;

    call_finish(&job->call, mediate_connect(&job->call, mediator->launch, mediator->servers));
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

static int decide(struct mediator *mediator, struct call *call)
{
    const struct plan *plan = mediator->launch->plan;

    switch (call->request.data.nr) {
    case SCMP_SYS(connect):
        return plan->net == NET_OPEN ? CALL_CONTINUE : connect_in_background(mediator, call);
    case SCMP_SYS(listen):
        servers_note(mediator->servers, call);
        return CALL_CONTINUE;
    case SCMP_SYS(ioctl):
        return open_terminal_peer(call);
    default:
        return is_metadata_call(call) ? mediate_metadata(call, plan) : mediate_process_call(call);
    }
}

/* Should this end early, the listener closes, and every mediated call fails with ENOSYS. */
static void *serve(void *argument)
{
    struct mediator *mediator = argument;
    AUTO_CLOSE int listener = -1;
    char byte = 0;

    if (!channel_receive(mediator->channel, &byte, 1, &listener) || listener < 0)
        return NULL;
    for (struct pollfd ready = {listener, POLLIN, 0};;) {
        struct call call;
        if (poll(&ready, 1, -1) < 0 && errno == EINTR)
            continue;
        if ((ready.revents & POLLIN) == 0)
            return NULL;
        if (call_receive(listener, &call))
            call_finish(&call, decide(mediator, &call));
    }
}

bool mediator_start(const struct launch *launch, int *channel, struct error *err)
{
    int ends[2];

    if (!socket_pair(ends))
        return FAIL_ERRNO(err, "cannot make a channel to the run's mediator");
    struct mediator *mediator = xcalloc(1, sizeof *mediator);
    mediator->launch = launch;
    mediator->channel = ends[0];
    mediator->servers = servers_new();
    *channel = ends[1];
    errno = start_thread(serve, mediator);
    return errno == 0 || FAIL_ERRNO(err, "cannot start the run's mediator");
}
