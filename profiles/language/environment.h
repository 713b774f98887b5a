/* `env` rules and --env flags: NAME, PREFIX* or NAME=value. */
#ifndef WICKET_PROFILES_LANGUAGE_ENVIRONMENT_H
#define WICKET_PROFILES_LANGUAGE_ENVIRONMENT_H

#include "common/error.h"
#include "common/strings.h"

MUST_CHECK bool environment_rule_check(const char *rule, struct error *err);
/* Adds to `environment` what a checked rule sets, or passes on from this process. */
void environment_rule_apply(const char *rule, struct strings *environment);

#endif
