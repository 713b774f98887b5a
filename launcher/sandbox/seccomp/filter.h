/* A run's seccomp filters, which generate/filters.c describes and the build compiles. */
#ifndef WICKET_LAUNCHER_SANDBOX_SECCOMP_FILTER_H
#define WICKET_LAUNCHER_SANDBOX_SECCOMP_FILTER_H

#include "common/error.h"

#include <linux/filter.h>

struct filter {
    const struct sock_filter *steps;
    unsigned short count;
};

extern const struct filter standard_filter;
/* The same, but namespaces and mounts may be made. */
extern const struct filter nesting_filter;

/* The landlock backend stacks some of these on the standard one. */
extern const struct filter only_tcp_filter;
extern const struct filter no_internet_filter;
extern const struct filter no_unix_datagrams_filter;
extern const struct filter no_unix_sockets_filter;
extern const struct filter no_truncation_filter;
/* And then one of these, which hand calls to its mediator. */
extern const struct filter mediated_filter;
extern const struct filter mediated_signals_filter;

/* For --trace: the first hands over the calls that it watches, and the others do so as well. */
extern const struct filter traced_filter;
extern const struct filter traced_mediated_filter;
extern const struct filter traced_mediated_signals_filter;

/* Needs no_new_privs. */
MUST_CHECK bool filter_load(const struct filter *filter, struct error *err);
/* The same for a filter that hands calls over. Returns the descriptor they arrive on, or -1. */
int filter_load_mediated(const struct filter *filter, struct error *err);
/* For the canary: whether a call that every filter refuses is refused. */
bool filter_is_active(void);

#endif
