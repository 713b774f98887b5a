/* What a profile says about the program that it is for. None of it widens a run by itself. */
#ifndef WICKET_PROFILES_LANGUAGE_AGENT_H
#define WICKET_PROFILES_LANGUAGE_AGENT_H

#include "common/error.h"
#include "common/strings.h"

#include <stdio.h>

enum agent_file_kind { AGENT_SEED, AGENT_PLACE, AGENT_COPY, AGENT_PLACEHOLDER, AGENT_SHARE };

struct agent_file {
    enum agent_file_kind kind;
    char *path;          /* clean; from the private home, or for a placeholder from the workspace */
    char *text;          /* to seed or place; for a shared file, the profile whose line it is */
    struct strings keys; /* the members that are shared; none for the whole file */
};

struct agent {
    struct strings commands;
    struct strings *args; /* one for each line */
    size_t args_count;
    struct strings args_unless;
    struct strings resume_keep; /* FLAG, FLAG= or FLAG=... */
    struct agent_file *files;
    size_t file_count;
};

/* Adds a `seed`, `place`, `copy`, `placeholder` or `share` line of the profile `source`. */
MUST_CHECK bool agent_add_file(struct agent *agent, const char *source, const char *directive,
                               char *const *operands, struct error *err);
/* Whether `command`, as typed, is the profile's program. Any is, if the profile names none. */
bool agent_matches(const struct agent *agent, const char *command);
/* Its lines of --dry-run. */
void agent_print(const struct agent *agent, FILE *stream);
void agent_free(struct agent *agent);

#endif
