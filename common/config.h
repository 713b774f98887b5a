/* The user's settings, from the file `config` in wicket's config directory. */
#ifndef WICKET_COMMON_CONFIG_H
#define WICKET_COMMON_CONFIG_H

#include "common/places.h"
#include "common/strings.h"

struct config {
    struct strings notify; /* `notify COMMAND ARG...`: run when a request arrives */
    bool syslog;           /* `syslog on`: mirror each event */
};

/* A missing file gives the defaults. */
MUST_CHECK bool config_load(const struct places *places, struct config *config, struct error *err);
void config_free(struct config *config);

#endif
