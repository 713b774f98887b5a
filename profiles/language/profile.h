/* A profile as written, with its includes read in. Nothing here depends on a workspace. */
#ifndef WICKET_PROFILES_LANGUAGE_PROFILE_H
#define WICKET_PROFILES_LANGUAGE_PROFILE_H

#include "common/host.h"
#include "profiles/language/agent.h"
#include "profiles/language/limit.h"

enum rule_kind { RULE_READ, RULE_WRITE, RULE_DENY, RULE_PROTECT, RULE_WATCH };

/* Where a path starts. ANCHOR_EACH_ROOT is a relative path: the workspace and each write slot. */
enum anchor { ANCHOR_ROOT, ANCHOR_HOME, ANCHOR_WORKSPACE, ANCHOR_STATE, ANCHOR_EACH_ROOT };

struct profile_rule {
    enum rule_kind kind;
    enum anchor anchor;
    char *path; /* from the anchor, with no leading slash; may be empty */
    bool names_directory;
    bool compat;
    char *origin;
};

struct profile {
    char *name;
    char *digest;
    struct profile_rule *rules;
    size_t rule_count;
    struct host *hosts;
    size_t host_count;
    struct strings env; /* NAME, PREFIX* or NAME=value */
    struct limits limits;
    bool nested;
    struct strings resume;
    struct agent agent;
};

void profile_free(struct profile *profile);

/* As profiles spell it. */
const char *rule_kind_name(enum rule_kind kind);
MUST_CHECK bool rule_kind_parse(const char *name, enum rule_kind *kind);
bool rule_allows(enum rule_kind kind);

#endif
