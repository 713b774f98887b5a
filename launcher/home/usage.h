/*
 * Which live runs use something that a workspace's runs share, such as a private home or a login in
 * it. A use is an empty file in the run's private directory, so it counts only while the run lives.
 */
#ifndef WICKET_LAUNCHER_HOME_USAGE_H
#define WICKET_LAUNCHER_HOME_USAGE_H

#include "common/places.h"

struct usage {
    const struct places *places;
    const char *run;
    const char *what; /* any text that names it, such as its path */
};

/* Fails with errno. */
MUST_CHECK bool usage_begin(const struct usage *usage);
void usage_end(const struct usage *usage);
/* Whether another live run uses the same; true if that cannot be told. */
bool usage_is_shared(const struct usage *usage);

#endif
