#include "launcher/sandbox/seccomp/listener.h"

#include "common/channel.h"
#include "common/memory.h"
#include "common/platform.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

/* Linux 6.6: the caller and this thread take turns on one CPU, which is several times faster. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)
#define SYNC_WAKE_UP 1UL

struct listener {
    call_decider *decide;
    void *context;
    int channel;
};

int start_thread(void *(*work)(void *), void *argument)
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

/* Should this end early, the descriptor closes, and every call handed over fails with ENOSYS. */
static void *serve(void *argument)
{
    AUTO_FREE struct listener *listener = argument;
    AUTO_CLOSE int calls = -1;
    char byte = 0;

    if (!channel_receive(listener->channel, &byte, 1, &calls) || calls < 0)
        return NULL;
    (void)ioctl(calls, SET_LISTENER_FLAGS, SYNC_WAKE_UP);
    for (struct pollfd ready = {calls, POLLIN, 0};;) {
        struct call call;
        if (poll(&ready, 1, -1) < 0 && errno == EINTR)
            continue;
        if ((ready.revents & POLLIN) == 0)
            return NULL;
        if (call_receive(calls, &call))
            call_finish(&call, listener->decide(listener->context, &call));
    }
}

bool listener_start(call_decider *decide, void *context, int *channel, struct error *err)
{
    int ends[2];

    if (!socket_pair(ends))
        return FAIL_ERRNO(err, "cannot make a channel for the run's system calls");
    struct listener *listener = xcalloc(1, sizeof *listener);
    *listener = (struct listener){decide, context, ends[0]};
    *channel = ends[1];
    errno = start_thread(serve, listener);
    return errno == 0 || FAIL_ERRNO(err, "cannot start a thread for the run's system calls");
}

bool listener_submit(int channel, const struct filter *filter, struct error *err)
{
    AUTO_CLOSE int calls = filter_load_mediated(filter, err);

    /* Else the monitor could not read this process's calls until the exec. */
    return calls >= 0 &&
           ((prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0 && channel_send(channel, "", 1, calls)) ||
            FAIL_ERRNO(err, "cannot hand the run's system calls to its monitor"));
}
