/* Which `.git` entries are the user's. One that a run could have made decides nothing. */
#ifndef WICKET_PROFILES_PLAN_GIT_TRUST_H
#define WICKET_PROFILES_PLAN_GIT_TRUST_H

#include "common/provenance.h"

enum dot_git {
    DOT_GIT_NONE,
    DOT_GIT_USERS,   /* or at least, the user has had a work tree here */
    DOT_GIT_PLANTED, /* a run could have made it, or moved it here */
    DOT_GIT_REMOVED, /* the user had one here, and a run could have removed it */
};

/* All paths are real. */
enum dot_git dot_git_classify(struct provenance *provenance, const char *directory);
/* Whether it is the user, and no run, who linked the work tree to `git_dir`, outside it. */
bool git_link_is_users(struct provenance *provenance, const char *work_tree, const char *git_dir);

#endif
