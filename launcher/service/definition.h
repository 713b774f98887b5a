/* Turns a `wicket service` command line into a unit and a record. It only reads the disk. */
#ifndef WICKET_LAUNCHER_SERVICE_DEFINITION_H
#define WICKET_LAUNCHER_SERVICE_DEFINITION_H

#include "common/command.h"
#include "launcher/service/manager.h"
#include "launcher/service/record.h"

struct definition {
    struct unit unit;
    struct record record;
    const struct plan *plan; /* of a start now, without grants */
};

/* Checks the flags as `run` would, so that a mistake shows now and not in a log. */
MUST_CHECK bool definition_make(const struct places *places, struct provenance *provenance,
                                const struct arguments *arguments, const char *name,
                                const struct strings *command, struct definition *definition,
                                struct error *err);
void definition_free(struct definition *definition);

#endif
