/* One copy of a shared login: a whole file, or some members of the JSON object in a file. */
#ifndef WICKET_LAUNCHER_HOME_LOGIN_FILE_H
#define WICKET_LAUNCHER_HOME_LOGIN_FILE_H

#include "common/buffer.h"
#include "common/strings.h"

#include <stdint.h>

/* No link is followed to it, since a run may write there. */
struct login_file {
    int directory;
    const char *path;
    const struct strings *keys; /* none for the whole file */
};

struct login_copy {
    struct buffer content; /* empty if there is none, or it cannot be read */
    int64_t changed;
    bool is_absent; /* known not to be there, as after a logout */
};

void login_file_read(const struct login_file *file, struct login_copy *copy);
/*
 * Stores a copy's content, or removes the login if that is empty. Other members stay. Sets errno
 * on failure: EINVAL if there are keys and the file holds no JSON object.
 */
MUST_CHECK bool login_file_write(const struct login_file *file, const struct buffer *content);
void login_copy_free(struct login_copy *copy);

#endif
