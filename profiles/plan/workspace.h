/* The directory that a run works in, and what tells it from any other. */
#ifndef WICKET_PROFILES_PLAN_WORKSPACE_H
#define WICKET_PROFILES_PLAN_WORKSPACE_H

#include "common/places.h"

struct workspace {
    char *path;     /* real */
    char *identity; /* its directory_identity() */
    /* What grants belong to: identity and path, of the main work tree for a linked one. */
    char *scope;
};

/*
 * `directory` as given to --workspace; if NULL, the enclosing git work tree below the home, else
 * the current directory. Refuses /, the home and what is above it, and wicket's own places.
 */
MUST_CHECK bool workspace_find(const struct places *places, const char *directory,
                               struct workspace *workspace, struct error *err);
void workspace_free(struct workspace *workspace);

#endif
