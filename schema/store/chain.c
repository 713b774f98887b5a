#include "schema/store/chain.h"

#include <sodium.h>
#include <string.h>

/* The decimal digits of an int64_t, a sign and a NUL. */
#define NUMBER_SIZE 21

/* Writes backwards from the end of `space`. snprintf() would halve the speed of verifying. */
static const char *decimal(int64_t number, char space[NUMBER_SIZE])
{
    char *start = space + NUMBER_SIZE - 1;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    *start = '\0';
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0)
        *--start = '-';
    return start;
}

/* No field holds a NUL, so one after each keeps them apart. */
static void hash_field(crypto_generichash_state *state, const char *text)
{
    const char *field = text != NULL ? text : "";

    crypto_generichash_update(state, (const unsigned char *)field, strlen(field) + 1);
}

struct chain_link chain_origin(void)
{
    struct chain_link origin = {0};

    memset(origin.hash, '0', CHAIN_HASH_LENGTH);
    return origin;
}

struct chain_link chain_next(const char *previous, const struct chain_row *row)
{
    struct chain_link link = {.seq = row->seq};
    crypto_generichash_state state;
    unsigned char digest[CHAIN_HASH_LENGTH / 2];
    char space[NUMBER_SIZE];

    crypto_generichash_init(&state, NULL, 0, sizeof digest);
    hash_field(&state, previous);
    hash_field(&state, decimal(row->seq, space));
    hash_field(&state, row->at);
    hash_field(&state, row->event);
    hash_field(&state, row->workspace);
    hash_field(&state, row->request ? decimal(row->request, space) : NULL);
    hash_field(&state, row->run);
    hash_field(&state, row->detail);
    crypto_generichash_final(&state, digest, sizeof digest);
    sodium_bin2hex(link.hash, sizeof link.hash, digest, sizeof digest);
    return link;
}

bool chain_is_hash(const char *text)
{
    return strspn(text, "0123456789abcdef") == CHAIN_HASH_LENGTH && text[CHAIN_HASH_LENGTH] == '\0';
}
