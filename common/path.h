/* Paths as text: nothing here looks at the disk. Results belong to the caller. */
#ifndef WICKET_COMMON_PATH_H
#define WICKET_COMMON_PATH_H

#include <stdbool.h>
#include <stddef.h>

/* A clean path is absolute, with no ".", "..", doubled or trailing slash. */
bool path_is_clean(const char *path);
/* `path` made clean by spelling alone, starting from `base` if it is relative. */
char *path_clean(const char *base, const char *path);
char *path_join(const char *directory, const char *name);
/* The directory part of a relative path; "." if it has none. */
char *path_parent_relative(const char *relative);

/* The rest take clean paths. */

/* Whether `path` is `directory` or lies beneath it. */
bool path_within(const char *path, const char *directory);
/* What follows `directory` in `path`: "" for the same path, NULL if it is not within. */
const char *path_beneath(const char *path, const char *directory);
/* "/" is its own parent. */
char *path_parent(const char *path);
const char *path_name(const char *path);
/* Like strcmp(), but a directory is directly followed by all that it contains. */
int path_compare(const char *left, const char *right);
/*
 * The index of the first item that does not sort before `path`; those within it follow. Each item
 * is a struct whose first member is its path, and they are sorted by path_compare().
 */
size_t path_search(const void *items, size_t count, size_t item_size, const char *path);
/* For showing: "~/x" for a path in the home. */
char *path_abbreviate(const char *path, const char *home);

#endif
