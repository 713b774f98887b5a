/* The meaning of one line of a profile. Only the profile loader uses this. */
#ifndef WICKET_PROFILES_LANGUAGE_DIRECTIVES_H
#define WICKET_PROFILES_LANGUAGE_DIRECTIVES_H

#include "profiles/language/profile.h"

struct loader;

/* A line, and the profile that it adds to. */
struct statement {
    struct profile *profile;
    /* Reads the profile `name` in at this point, unless it has been read already. */
    bool (*include)(struct loader *loader, const char *name, struct error *err);
    struct loader *loader;
    const char *origin; /* "default.profile:12" */
    const char *source_name;
    bool built_in;
    /* Filled by directive_apply(). */
    bool compat;
    const char *directive;
    char *const *operands;
    size_t operand_count;
};

MUST_CHECK bool directive_apply(struct statement *statement, const struct strings *words,
                                struct error *err);

/* Finds the "~", "$WORKSPACE" or "$STATE" that starts `text`; `rest` follows it. */
bool anchor_parse(const char *text, enum anchor *anchor, const char **rest);
/* The closest of `words`, a list ended by NULL, for "did you mean"; NULL if none is close. */
const char *closest_word(const char *typed, const char *const *words);

#endif
