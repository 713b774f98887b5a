/*
 * The request parser. An input is tried as a whole file and as the JSON after a good first line.
 * What parses must be sound, and must survive being signed and parsed again.
 */
#include "broker/request_format.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define RUN "0123456789abcdef"
#define BLANK_SIGNATURE                                                                            \
    "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const uint8_t seed[REQUEST_SEED_SIZE] = {1};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_round_trip(const struct request_body *body)
{
    AUTO(buffer_free) struct buffer file = {0};
    struct error err = {0};
    if (!request_file_sign(RUN, seed, body, &file, &err)) {
        /* Its escapes may be longer than those of the input. */
        require(err.number == E2BIG);
        return;
    }
    struct request_body again;
    require(request_file_parse(file.data, file.length, &again, &err));
    require(again.kind == body->kind && strcmp(again.nonce, body->nonce) == 0 &&
            strcmp(again.target, body->target) == 0 && strcmp(again.reason, body->reason) == 0);
}

static void check_parse(const void *file, size_t length)
{
    struct request_body body;
    struct error err = {0};
    if (request_file_parse(file, length, &body, &err)) {
        require(request_body_is_sound(&body));
        check_round_trip(&body);
    } else {
        require(err.cause[0] != '\0');
    }
}

static void check_signature_fails(const void *file, size_t length)
{
    char run[REQUEST_RUN_LENGTH + 1];
    if (!request_file_run(file, length, run))
        return;
    uint8_t public_key[crypto_sign_PUBLICKEYBYTES];
    uint8_t secret_key[crypto_sign_SECRETKEYBYTES];
    require(crypto_sign_seed_keypair(public_key, secret_key, seed) == 0);
    require(!request_file_verify(file, length, public_key));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_parse(data, size);
    check_signature_fails(data, size);

    AUTO(buffer_free) struct buffer file = {0};
    buffer_add_text(&file, "wicket-request 1 " RUN " " BLANK_SIGNATURE "\n");
    buffer_add(&file, data, size);
    check_parse(file.data, file.length);
    return 0;
}
