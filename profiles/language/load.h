/* Finds profiles and follows their includes. */
#ifndef WICKET_PROFILES_LANGUAGE_LOAD_H
#define WICKET_PROFILES_LANGUAGE_LOAD_H

#include "common/buffer.h"
#include "common/places.h"
#include "profiles/language/profile.h"

#define PROFILE_SUFFIX ".profile"

MUST_CHECK bool profile_load(const struct places *places, const char *name, struct profile *profile,
                             struct error *err);
/* The profile for `command`, which may be NULL: the one with its base name, else "default". */
MUST_CHECK bool profile_load_for(const struct places *places, const char *command,
                                 struct profile *profile, struct error *err);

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
