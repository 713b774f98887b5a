/* A profile as written, with its includes read in. Nothing here depends on a workspace. */
#ifndef WICKET_PROFILES_LANGUAGE_PROFILE_H
#define WICKET_PROFILES_LANGUAGE_PROFILE_H

#include "common/buffer.h"
#include "common/places.h"
#include "profiles/plan/plan.h"

#define PROFILE_SUFFIX ".profile"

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

MUST_CHECK bool profile_load(const struct places *places, const char *name, struct profile *profile,
                             struct error *err);
/* The profile for `command`, which may be NULL: the one with its base name, else "default". */
MUST_CHECK bool profile_load_for(const struct places *places, const char *command,
                                 struct profile *profile, struct error *err);
void profile_free(struct profile *profile);

/* One file, without what it includes. */
struct profile_source {
    char *name;
    char *path; /* NULL for a built-in one */
    struct buffer text;
};

/* The user's profile of that name, else the built-in one. */
MUST_CHECK bool profile_source_find(const struct places *places, const char *name,
                                    struct profile_source *source, struct error *err);
void profile_source_free(struct profile_source *source);
MUST_CHECK bool profile_parse(const struct places *places, const struct profile_source *source,
                              struct profile *profile, struct error *err);

/* The names of the user's profiles and the built-in ones, sorted, each once. */
void profile_names(const struct places *places, struct strings *names);
bool profile_is_built_in(const char *name);

#endif
