/* The members of a JSON object that make up a login. */
#ifndef WICKET_LAUNCHER_INSPECT_LOGIN_JSON_H
#define WICKET_LAUNCHER_INSPECT_LOGIN_JSON_H

#include "common/buffer.h"
#include "common/strings.h"

/* What a private home's file and the shared one hold. A file that is no JSON object gives none. */
struct login_contents {
    struct buffer own;        /* its members, in one spelling; empty if it has none */
    struct buffer shared;     /* the same */
    struct buffer logged_in;  /* the private home's whole file, with the shared members */
    struct buffer logged_out; /* and with none; both are empty if it is no object */
};

/* `own` is NULL for a missing file. */
void login_json_read(const struct strings *keys, const struct buffer *own,
                     const struct buffer *shared, struct login_contents *contents);
void login_contents_free(struct login_contents *contents);

#endif
