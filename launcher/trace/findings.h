/* Which attempts were refusals. This looks at the host, so it waits for the run's end. */
#ifndef WICKET_LAUNCHER_TRACE_FINDINGS_H
#define WICKET_LAUNCHER_TRACE_FINDINGS_H

#include "launcher/sandbox/backend.h"

/* Why a refusal is not offered in the review. */
enum objection {
    OBJECTION_NONE,
    OBJECTION_RESERVED, /* wicket's own */
    OBJECTION_RULE,     /* a `deny` or `protect` */
    OBJECTION_BROAD,    /* a directory such as the home */
    OBJECTION_NAME,     /* it is not UTF-8 */
};

struct refused_path {
    char *path; /* real */
    enum access access;
    bool is_socket;
    enum objection objection;
    bool only_looked_at;
    int64_t count; /* of calls */
    int64_t paths; /* that it stands for */
};

struct refused_paths {
    struct refused_path *items; /* the most tried first */
    size_t count;
    int64_t unexamined; /* calls for which there was no room or no time */
};

void refused_paths_find(const struct launch *launch, struct refused_paths *found);
void refused_paths_free(struct refused_paths *found);

/* The `deny` or `protect` that is in the way, or NULL. */
const struct rule *refusing_rule(const struct plan *plan, const char *path, enum access wanted);

#endif
