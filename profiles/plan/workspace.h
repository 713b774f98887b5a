/* The directory that a run works in, and what tells it from any other. */
#ifndef WICKET_PROFILES_PLAN_WORKSPACE_H
#define WICKET_PROFILES_PLAN_WORKSPACE_H

#include "common/places.h"
#include "common/strings.h"
#include "profiles/plan/git_trust.h"

/* What makes a .git file the user's. */
#define RENEW_GIT_FILE "renew it there while no run lives: cp .git .git.new && mv .git.new .git"

struct workspace {
    char *path;     /* real */
    char *identity; /* its directory_identity() */
    /* What grants belong to: identity and path, of the main work tree for a linked one. */
    char *scope;
    char *git_directory;        /* a linked worktree's or submodule's, outside `path`; else NULL */
    char *closed_git_directory; /* in its place, if a run could have made the link to it */
    enum dot_git dot_git;
    struct strings not_tops; /* the directories where a .git was missing or passed over */
    struct strings warnings;
    struct provenance *provenance; /* as given, for the plan */
};

/*
 * `directory` as given to --workspace; if NULL, the user's enclosing git work tree below the home,
 * else the current directory. Refuses /, the home and what is above it, wicket's own places, and
 * a directory that is reached through a link that a run could have made.
 */
MUST_CHECK bool workspace_find(const struct places *places, struct provenance *provenance,
                               const char *directory, struct workspace *workspace,
                               struct error *err);
void workspace_free(struct workspace *workspace);

#endif
