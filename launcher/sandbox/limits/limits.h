/* The limits that the kernel enforces: memory, CPU and processes. */
#ifndef WICKET_LAUNCHER_SANDBOX_LIMITS_LIMITS_H
#define WICKET_LAUNCHER_SANDBOX_LIMITS_LIMITS_H

#include "common/error.h"
#include "profiles/plan/plan.h"

#include <sys/types.h>

struct limiter;

/*
 * In the supervisor, before it has children. NULL if a limit that was asked for cannot be
 * enforced. `user_namespace` is the backend's.
 */
struct limiter *limiter_create(const struct limits *limits, const char *run, bool user_namespace,
                               struct error *err);
/* Its cgroup's directory, or NULL. The caller frees it. */
char *limiter_path(const struct limiter *limiter);
/* That of a killed run, for limiter_report() and limiter_free(). */
struct limiter *limiter_open(const struct limits *limits, const char *path);
/* The one descriptor that the monitor has to keep for limiter_fork(), or -1. */
int limiter_descriptor(const struct limiter *limiter);
/*
 * In the monitor: fork(), with the limits on the child alone, so that the monitor survives what
 * they do. A child that cannot be put under them says so and exits with STATUS_RUN_FAILED.
 */
pid_t limiter_fork(const struct limiter *limiter, struct error *err);
/* Once the run has ended: warns of each limit that it hit, and returns the worst, or NULL. */
const char *limiter_report(const struct limiter *limiter);
/* In the supervisor, for AUTO(). Ends what still runs under it. Accepts a pointer to NULL. */
void limiter_free(struct limiter **address);

struct limit_support {
    const char *name;     /* "memory", "cpu", "processes" or "built-in bound on processes" */
    const char *means;    /* such as "cgroup v2"; NULL if this host cannot enforce it */
    struct error problem; /* then the cause and the fix */
};

enum { LIMIT_SUPPORT_COUNT = 4 };

/* For `doctor`: sets each limit up as a run would, and takes it down again. */
void limits_survey(bool user_namespace, struct limit_support support[LIMIT_SUPPORT_COUNT]);

#endif
