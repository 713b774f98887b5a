/* The process that builds a sandbox, starts the command in it and outlives all that is in it. */
#ifndef WICKET_LAUNCHER_SANDBOX_MONITOR_H
#define WICKET_LAUNCHER_SANDBOX_MONITOR_H

#include "launcher/sandbox/backend.h"

#include <signal.h>

/* From the supervisor. If the channel closes, the monitor ends the run. */
enum monitor_command_kind {
    COMMAND_BUILD, /* `number` bytes follow: the environment, each entry ended by a NUL */
    COMMAND_START,
    COMMAND_SIGNAL_COMMAND,
    COMMAND_SIGNAL_GROUP,
    COMMAND_SIGNAL_ALL,
    COMMAND_END,
};

struct monitor_command {
    enum monitor_command_kind kind;
    int number;
};

/* To the supervisor. */
enum monitor_event_kind {
    EVENT_ENTERED,
    EVENT_BUILT,
    EVENT_STOPPED,     /* the command, by signal `number` */
    EVENT_INTERRUPTED, /* a key at the terminal sent signal `number` to the run */
    EVENT_FINDING,     /* `text.cause` is a path, and `text.advice` what happened to it */
    EVENT_FAILED,      /* `text` says why the run ends with status `number` */
    EVENT_ENDED,       /* every process is dead; `number` is the command's wait status */
};

struct monitor_event {
    enum monitor_event_kind kind;
    int number;
    struct error text;
};

struct monitor {
    pid_t pid; /* also the run's process group; 0 once it is reaped */
    int channel;
    int socket_source; /* as network_listen() wants it */
};

/* `signal_mask` is the one that the command gets. */
MUST_CHECK bool monitor_spawn(struct launch *launch, const sigset_t *signal_mask,
                              struct monitor *monitor, struct error *err);
/* A monitor that cannot be told has died, which the next read shows. */
void monitor_send(const struct monitor *monitor, enum monitor_command_kind kind, int number);
void monitor_send_build(const struct monitor *monitor, const struct strings *environment);
/* Waits for the next news, and fails unless it is of that kind. */
MUST_CHECK bool monitor_expect(const struct monitor *monitor, enum monitor_event_kind kind,
                               struct error *err);
/* Ends the run if it still lives, and waits for the monitor. */
void monitor_reap(struct monitor *monitor);

/* The monitor's own side. */
_Noreturn void monitor_main(struct launch *launch, const sigset_t *signal_mask, int channel,
                            int socket_source);

#endif
