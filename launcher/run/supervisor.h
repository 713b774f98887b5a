/* The supervisor's loop: from the start of the command until every process of the run is dead. */
#ifndef WICKET_LAUNCHER_RUN_SUPERVISOR_H
#define WICKET_LAUNCHER_RUN_SUPERVISOR_H

#include "broker/broker.h"
#include "launcher/inspect/changes.h"
#include "launcher/sandbox/monitor.h"

#include <uv.h>

struct supervision {
    uv_loop_t *loop;
    const struct monitor *monitor;
    struct broker *broker;
    struct changes *changes;
    int64_t time_limit; /* 0 for none */
};

enum end_cause {
    END_BY_ITSELF,
    END_BY_KEY,    /* Ctrl-C killed the command */
    END_BY_SIGNAL, /* wicket was told to end, and passed that on */
    END_BY_TIME,
    END_BY_REVOKE,
    END_BY_FAILURE, /* of the sandbox or of the exec */
};

struct ending {
    enum end_cause cause;
    int status;
    struct error failure;
};

/* What the supervisor found, and what the command must find. */
struct signal_state {
    sigset_t mask;
    struct sigaction pipe;
};

/* Puts off the signals that supervise() passes on, so that none interrupts a start or an end. */
MUST_CHECK bool signals_hold(struct signal_state *before, struct error *err);
void signals_release(const struct signal_state *before);

/* Starts the command in a sandbox that is built. Signals are held before and after. */
void supervise(const struct supervision *supervision, struct ending *ending);

#endif
