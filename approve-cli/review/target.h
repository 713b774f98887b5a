/* What a path really leads to. */
#ifndef WICKET_APPROVE_CLI_REVIEW_TARGET_H
#define WICKET_APPROVE_CLI_REVIEW_TARGET_H

#include "common/error.h"
#include "common/strings.h"

#include <sys/stat.h>

struct target {
    char *path;    /* through no link; its end may be missing */
    char *link;    /* the first link on the way that a run could have made, or NULL */
    char *missing; /* the first part of `path` that does not exist, or NULL */
    struct stat status;
};

/* A typed path as a clean one. NULL if the current directory is needed and gone. */
char *target_absolute(const char *typed, struct error *err);

/* `path` is absolute. */
MUST_CHECK bool target_resolve(const char *path, struct target *target, struct error *err);
void target_free(struct target *target);
/* Fails if the path has come to lead elsewhere since it was resolved. */
MUST_CHECK bool target_check_unmoved(const struct target *target, struct error *err);
/* Makes the missing directories, through no link. */
MUST_CHECK bool target_create(const struct target *target, struct error *err);
/* Removes those again, as far as they are empty. */
void target_uncreate(const struct target *target);

/* Its type and size, and for a directory a few names; never a file's content. Free it. */
char *target_glimpse(const struct target *target, size_t most_bytes);
/* The names of the git repositories directly in it, among as many entries as a glimpse reads. */
void target_list_repositories(const struct target *target, struct strings *repositories);

#endif
