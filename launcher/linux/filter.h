/* A run's seccomp filters, which generate/filters.c describes and the build compiles. */
#ifndef WICKET_LAUNCHER_LINUX_FILTER_H
#define WICKET_LAUNCHER_LINUX_FILTER_H

#include "common/error.h"

#include <linux/filter.h>

struct filter {
    const struct sock_filter *steps;
    unsigned short count;
};

extern const struct filter standard_filter;
/* The same, but namespaces and mounts may be made. */
extern const struct filter nesting_filter;

/* Needs no_new_privs. */
MUST_CHECK bool filter_load(const struct filter *filter, struct error *err);
/* For the canary: whether a call that every filter refuses is refused. */
bool filter_is_active(void);

#endif
