/* The supervisor's side of monitor.h. */
#include "launcher/sandbox/monitor.h"

#include "common/buffer.h"
#include "common/channel.h"
#include "common/platform.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t fork_monitor(const struct launch *launch, struct error *err)
{
    if (launch->backend->fork_monitor != NULL)
        return launch->backend->fork_monitor(launch, err);
    const pid_t pid = fork();
    if (pid < 0)
        error_set_errno(err, "cannot start a process");
    return pid;
}

bool monitor_spawn(struct launch *launch, const sigset_t *signal_mask, struct monitor *monitor,
                   struct error *err)
{
    int channel[2] = {-1, -1};
    int source[2] = {-1, -1};
    const bool connected =
        socket_pair(channel) && (!launch->backend->private_loopback || socket_pair(source));
    AUTO_CLOSE int far_channel = channel[1];
    AUTO_CLOSE int far_source = source[1];

    *monitor = (struct monitor){.channel = channel[0], .socket_source = source[0]};
    if (!connected)
        return FAIL_ERRNO(err, "cannot make a socket pair");
    const pid_t pid = fork_monitor(launch, err);
    if (pid == 0)
        monitor_main(launch, signal_mask, far_channel, far_source);
    monitor->pid = pid > 0 ? pid : 0;
    return pid > 0;
}

void monitor_send(const struct monitor *monitor, enum monitor_command_kind kind, int number)
{
    const struct monitor_command order = {kind, number};
    const bool sent = channel_send(monitor->channel, &order, sizeof order, -1);

    (void)sent;
}

void monitor_send_build(const struct monitor *monitor, const struct strings *environment)
{
    AUTO(buffer_free) struct buffer entries = {0};

    for (size_t i = 0; i < environment->count; i++)
        buffer_add(&entries, environment->items[i], strlen(environment->items[i]) + 1);
    monitor_send(monitor, COMMAND_BUILD, (int)entries.length);
    const bool sent = channel_send(monitor->channel, entries.data, entries.length, -1);
    (void)sent;
}

bool monitor_expect(const struct monitor *monitor, enum monitor_event_kind kind, struct error *err)
{
    struct monitor_event event;

    if (!channel_receive(monitor->channel, &event, sizeof event, NULL))
        return FAIL(err, "the sandbox's first process died before the command started");
    if (event.kind != kind)
        *err = event.text;
    return event.kind == kind;
}

void monitor_reap(struct monitor *monitor)
{
    close_indirect(&monitor->channel);
    close_indirect(&monitor->socket_source);
    while (monitor->pid > 0 && waitpid(monitor->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    monitor->pid = 0;
}
