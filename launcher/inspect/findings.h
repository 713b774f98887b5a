/* What a run changed that the user should know of. */
#ifndef WICKET_LAUNCHER_INSPECT_FINDINGS_H
#define WICKET_LAUNCHER_INSPECT_FINDINGS_H

#include "common/error.h"

#include <stddef.h>

/* Each check keeps to this, so that a flood of one kind cannot bury a finding of another. */
#define FINDINGS_OF_A_KIND 10
#define FINDINGS_LIMIT 200

struct finding {
    char *path;
    char *what; /* completes a sentence that starts with the path */
};

/* Start from {0}. */
struct findings {
    struct finding *items;
    size_t count;
};

void findings_add(struct findings *findings, const char *path, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Moves over the first FINDINGS_OF_A_KIND of `more`, and counts the rest under `place`. */
void findings_merge(struct findings *findings, struct findings *more, const char *place);
/* Drops repeats, since rules overlap, and counts under `place` all past FINDINGS_LIMIT. */
void findings_limit(struct findings *findings, const char *place);
void findings_free(struct findings *findings);

#endif
