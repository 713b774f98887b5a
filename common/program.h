/* How execvp() and the kernel find a program. Nothing here asks who wrote it. */
#ifndef WICKET_COMMON_PROGRAM_H
#define WICKET_COMMON_PROGRAM_H

#include "common/strings.h"

#define SYSTEM_PATH "/usr/bin:/bin"

/* As many scripts as Linux follows, each the interpreter of the one before. */
enum { INTERPRETER_LIMIT = 4 };

/* The entries of a value of PATH, which may be NULL. An empty entry becomes ".". */
void search_path_split(const char *list, struct strings *directories);
/*
 * The executable files that `name` can mean with `list` as PATH, the one that execvp() takes
 * first. Relative ones are joined to `start`, and so stay relative if that is "".
 */
void program_candidates(const char *name, const char *list, const char *start,
                        struct strings *found);
/* The words after the "#!" of the script at a real path; none if it is no script. */
void shebang_read(const char *path, struct strings *words);
/* The NAME of "#!/usr/bin/env [-S] [VARIABLE=value] NAME"; NULL for other words. */
const char *shebang_env_operand(const struct strings *words);

#endif
