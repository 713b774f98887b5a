/* The user's own git files, which lie in a workspace when that is where dotfiles are kept. */
#ifndef WICKET_PROFILES_GIT_USER_FILES_H
#define WICKET_PROFILES_GIT_USER_FILES_H

#include "profiles/git/config.h"

/* The settings that name a file which each run gets a copy of, ending with NULL. */
extern const char *const git_copied_files[];

/*
 * Adds the files of `global` that may lie in `root`. Those that are only copied count too: a link
 * in their place would have a secret copied.
 */
void git_user_files_in(const struct places *places, const struct git_config *global,
                       const char *root, struct strings *paths);

#endif
