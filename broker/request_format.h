/* The signed request file, as docs/requests.md describes it. Nothing here touches the store. */
#ifndef WICKET_BROKER_REQUEST_FORMAT_H
#define WICKET_BROKER_REQUEST_FORMAT_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/kind.h"

#include <stdint.h>

/* In bytes. */
#define REQUEST_FILE_LIMIT 16384
#define REQUEST_REASON_LIMIT 2000
#define REQUEST_TARGET_LIMIT 4095

#define REQUEST_RUN_LENGTH 16
#define REQUEST_NONCE_LENGTH 32
#define REQUEST_SEED_SIZE 32
#define REQUEST_PUBLIC_KEY_SIZE 32

/* What a file asks for. It has a fixed size and no pointers, so it can pass between processes. */
struct request_body {
    enum kind kind;
    char nonce[REQUEST_NONCE_LENGTH + 1];
    char target[REQUEST_TARGET_LIMIT + 1];
    char reason[REQUEST_REASON_LIMIT + 1];
};

/*
 * Fills `body`, with the nonce and the target normalised. Fails with err->number
 * E2BIG past a limit, which the cause names.
 */
MUST_CHECK bool request_body_make(struct request_body *body, const char *nonce, enum kind kind,
                                  const char *target, const char *reason, struct error *err);
/* Whether these bytes, from anywhere, are something that request_body_make() could have made. */
bool request_body_is_sound(const struct request_body *body);

/* Appends the whole signed file to `file`. Past REQUEST_FILE_LIMIT it fails with E2BIG. */
MUST_CHECK bool request_file_sign(const char *run, const uint8_t seed[REQUEST_SEED_SIZE],
                                  const struct request_body *body, struct buffer *file,
                                  struct error *err);

/* These two read only the first line, whose fields are at fixed offsets, and parse no JSON. */

/* The run that the file claims to be from; false if it does not start as a request does. */
bool request_file_run(const void *file, size_t length, char run[REQUEST_RUN_LENGTH + 1]);
bool request_file_verify(const void *file, size_t length,
                         const uint8_t public_key[REQUEST_PUBLIC_KEY_SIZE]);

/* Parses the JSON, and fails as request_body_make() does. It does not check the signature. */
MUST_CHECK bool request_file_parse(const void *file, size_t length, struct request_body *body,
                                   struct error *err);

#endif
