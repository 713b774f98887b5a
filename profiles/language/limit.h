/* Resource limits as profiles and --limit spell them. */
#ifndef WICKET_PROFILES_LANGUAGE_LIMIT_H
#define WICKET_PROFILES_LANGUAGE_LIMIT_H

#include "profiles/plan/plan.h"

#include <stdio.h>

/* The value "none" lifts a limit. */
MUST_CHECK bool limit_set(struct limits *limits, const char *name, const char *value, bool asked,
                          struct error *err);
/* One line for each limit that is set. */
void limits_print(const struct limits *limits, FILE *stream);

#endif
