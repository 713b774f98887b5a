/*
 * When git cannot write a file it switches branches all the same, and the next `git add -A` or
 * `git commit -a` takes the old content for a change. The index then looks as it did before the
 * switch, so this follows HEAD's reflog, and asks git what differs between its commits.
 */
#ifndef WICKET_LAUNCHER_INSPECT_SWITCHES_H
#define WICKET_LAUNCHER_INSPECT_SWITCHES_H

#include "launcher/inspect/index_format.h"
#include "launcher/sandbox/backend.h"
#include "profiles/git/repository.h"

/* In hex; "" for a file that a commit does not have. */
struct object_name {
    char text[2 * GIT_SHA256_SIZE + 1];
};

/* A file that a switch had to change. */
struct switched_file {
    char *path;                      /* from the top of the work tree */
    struct object_name before;       /* its content until then */
    struct object_name source;       /* the commit that was switched to */
    struct object_name changed_in;   /* a commit on top of that which changed it, or "" */
    struct object_name committed_as; /* and its content there */
};

/* Start from {0}. */
struct switched_files {
    struct switched_file *items;
    size_t count;
};

/* Where the next entry of HEAD's reflog will start. */
off_t switches_mark(const char *git_dir);
/*
 * Finds the files within `paths` that the switches since `mark` had to change, and that no later
 * one changed back. Git is asked only if there was a switch. False if it gave no answer.
 */
MUST_CHECK bool switches_find(const struct launch *launch, const struct git_repository *checkout,
                              off_t mark, const struct strings *paths,
                              struct switched_files *files);
void switched_files_free(struct switched_files *files);

#endif
