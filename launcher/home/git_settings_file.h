/* Writes git config files, and filtered copies of the user's, into a run's directory. */
#ifndef WICKET_LAUNCHER_HOME_GIT_SETTINGS_FILE_H
#define WICKET_LAUNCHER_HOME_GIT_SETTINGS_FILE_H

#include "profiles/git/config.h"
#include "profiles/plan/plan.h"

struct git_copier {
    const struct plan *plan;
    int run_directory;
    const char *ignored; /* patterns to add to each copy of an ignore file */
    bool has_agent;      /* an ssh-agent can be reached from inside */
    unsigned files_made;
    struct error *err;
};

/* Adds one setting to the text of a config file. `subsection` and `value` may be NULL. */
void git_text_add(struct buffer *text, const char *section, const char *subsection,
                  const char *name, const char *value);
/* Adds the settings that a run may know. The files that they name are copied as well. */
MUST_CHECK bool git_copy_settings(struct git_copier *copier, const struct git_config *config,
                                  struct buffer *text);
/* Copies the file at `path`, if any, and points core.NAME at the copy. */
MUST_CHECK bool git_copy_default(struct git_copier *copier, const char *name, const char *path,
                                 struct buffer *text);
/* A value of user.signingKey as a literal SSH public key, or NULL. The caller frees it. */
char *git_public_key(const struct plan *plan, const char *value);
/* An includeIf's condition, with what it says of the home and of its own file spelled out. */
char *git_condition(const struct plan *plan, const struct git_config *config,
                    const struct git_setting *include);

#endif
