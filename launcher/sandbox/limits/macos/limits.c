/* macOS has nothing that bounds a tree of processes: its rlimits count per process or per user. */
#include "launcher/sandbox/limits/limits.h"

#include "common/memory.h"

#include <stdlib.h>
#include <unistd.h>

struct limiter {
    char unused;
};

static void refuse(const char *name, struct error *err)
{
    error_set(err, "cannot enforce the %s limit: macOS has no way to bound a run", name);
    error_advise(err, "lift it with --limit %s=none, or run wicket in a Linux virtual machine",
                 name);
}

struct limiter *limiter_create(const struct limits *limits, const char *run, bool user_namespace,
                               struct error *err)
{
    (void)run, (void)user_namespace;
    if (limits->memory.asked)
        refuse("memory", err);
    else if (limits->cpu.asked)
        refuse("cpu", err);
    else if (limits->processes.asked)
        refuse("processes", err);
    else if (limits->tmp.asked)
        refuse("tmp", err);
    else
        return xcalloc(1, sizeof(struct limiter));
    return NULL;
}

char *limiter_path(const struct limiter *limiter)
{
    (void)limiter;
    return NULL;
}

struct limiter *limiter_open(const struct limits *limits, const char *path)
{
    (void)limits, (void)path;
    return NULL;
}

int limiter_descriptor(const struct limiter *limiter)
{
    (void)limiter;
    return -1;
}

pid_t limiter_fork(const struct limiter *limiter, struct error *err)
{
    const pid_t child = fork();

    (void)limiter;
    if (child < 0)
        error_set_errno(err, "cannot start the command");
    return child;
}

const char *limiter_report(const struct limiter *limiter)
{
    (void)limiter;
    return NULL;
}

void limiter_free(struct limiter **address)
{
    free(take_pointer((void *)address));
}

void limits_survey(bool user_namespace, struct limit_support support[LIMIT_SUPPORT_COUNT])
{
    static const char *const names[LIMIT_SUPPORT_COUNT] = {"built-in bound on processes",
                                                           "processes", "memory", "cpu"};

    (void)user_namespace;
    for (size_t i = 0; i < LIMIT_SUPPORT_COUNT; i++) {
        support[i] = (struct limit_support){.name = names[i]};
        error_set(&support[i].problem, "macOS has no way to bound a run");
    }
}
