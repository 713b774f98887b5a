#include "broker/request_format.h"
#include "tests/support/staged_run.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

#define RUN "0123456789abcdef"
#define NONCE "00112233445566778899aabbccddeeff"
#define WITH_NONCE "{\"nonce\":\"" NONCE "\","
#define WITH_TARGET(kind, target)                                                                  \
    WITH_NONCE "\"kind\":\"" kind "\",\"target\":\"" target "\",\"reason\":\"r\"}"

static const uint8_t seed[REQUEST_SEED_SIZE] = {7};

static void sign_example(struct buffer *file, uint8_t *public_key)
{
    uint8_t secret_key[crypto_sign_SECRETKEYBYTES];
    struct request_body body;
    struct error err = {0};
    assert_int_equal(crypto_sign_seed_keypair(public_key, secret_key, seed), 0);
    assert_true(request_body_make(&body, NONCE, KIND_WRITE, "/srv/é", "a \"b\"\n", &err));
    assert_true(request_file_sign(RUN, seed, &body, file, &err));
}

static bool parse(const char *json, size_t length, struct request_body *body, struct error *err)
{
    AUTO(buffer_free) struct buffer file = {0};
    buffer_printf(&file, "wicket-request 1 " RUN " %086d==\n", 0);
    buffer_add(&file, json, length);
    return request_file_parse(file.data, file.length, body, err);
}

static void a_signed_file_verifies_and_parses(void **state)
{
    (void)state;
    AUTO(buffer_free) struct buffer file = {0};
    uint8_t key[REQUEST_PUBLIC_KEY_SIZE];
    char run[REQUEST_RUN_LENGTH + 1];
    struct request_body body;
    struct error err = {0};
    sign_example(&file, key);
    assert_true(request_file_verify(file.data, file.length, key));
    assert_true(request_file_run(file.data, file.length, run));
    assert_string_equal(run, RUN);
    assert_true(request_file_parse(file.data, file.length, &body, &err));
    assert_int_equal(body.kind, KIND_WRITE);
    assert_string_equal(body.nonce, NONCE);
    assert_string_equal(body.target, "/srv/é");
    assert_string_equal(body.reason, "a \"b\"\n");
}

static void no_byte_can_be_changed_cut_or_added(void **state)
{
    (void)state;
    AUTO(buffer_free) struct buffer file = {0};
    uint8_t key[REQUEST_PUBLIC_KEY_SIZE];
    sign_example(&file, key);
    for (size_t i = 0; i < file.length; i++) {
        assert_false(request_file_verify(file.data, i, key));
        file.data[i] ^= 1;
        assert_false(request_file_verify(file.data, file.length, key));
        file.data[i] ^= 1;
    }
    buffer_add_text(&file, " ");
    assert_false(request_file_verify(file.data, file.length, key));
}

struct example {
    const char *name;
    const char *json;
    const char *expected; /* the target, or a part of the cause */
};

static struct example accepted[] = {
    {"a_path_gets_one_spelling", WITH_TARGET("read", "/a//b/./c/../"), "/a/b"},
    {"a_host_gets_one_spelling", WITH_TARGET("host", "Example.COM.:443"), "example.com:443"},
    {"a_port_is_a_number", WITH_TARGET("port", "8080"), "8080"},
    {"other_members_are_ignored",
     "{\"x\":[1],\"reason\":\"\",\"kind\":\"socket\",\"target\":\"/s\",\n"
     "\"nonce\":\"00112233445566778899AABBCCDDEEFF\"}\r\n",
     "/s"},
};

static struct example rejected[] = {
    {"no_json", "", "not valid"},
    {"an_array", "[]", "must be an object"},
    {"text_after_the_object", WITH_TARGET("read", "/a") "{}", "not valid"},
    {"a_duplicate_key",
     WITH_NONCE "\"kind\":\"read\",\"target\":\"/a\",\"target\":\"/b\",\"reason\":\"r\"}",
     "duplicate"},
    {"an_escaped_nul", WITH_TARGET("read", "/a\\u0000b"), "not valid"},
    {"bad_utf8", WITH_TARGET("read", "/a\xff"), "not valid"},
    {"a_relative_target", WITH_TARGET("read", "a/b"), "absolute"},
    {"a_tilde", WITH_TARGET("write", "~/a"), "absolute"},
    {"an_empty_target", WITH_TARGET("socket", ""), "absolute"},
    {"an_unknown_kind", WITH_TARGET("exec", "/a"), "the kind must"},
    {"a_bad_host", WITH_TARGET("host", "a b"), "host"},
    {"a_bad_port", WITH_TARGET("port", "65536"), "65535"},
    {"a_missing_reason", WITH_NONCE "\"kind\":\"read\",\"target\":\"/a\"}", "reason"},
    {"a_target_that_is_no_string", WITH_NONCE "\"kind\":\"port\",\"target\":1,\"reason\":\"r\"}",
     "strings"},
    {"a_short_nonce", "{\"nonce\":\"00\",\"kind\":\"read\",\"target\":\"/a\",\"reason\":\"r\"}",
     "32 hex"},
};

static void is_accepted(void **state)
{
    const struct example *example = *state;
    struct request_body body;
    struct error err = {0};
    assert_true(parse(example->json, strlen(example->json), &body, &err));
    assert_string_equal(body.target, example->expected);
    assert_string_equal(body.nonce, NONCE);
    assert_true(request_body_is_sound(&body));
}

static void is_rejected(void **state)
{
    const struct example *example = *state;
    struct request_body body;
    struct error err = {0};
    assert_false(parse(example->json, strlen(example->json), &body, &err));
    assert_mentions(err.cause, example->expected);
}

static void a_raw_nul_is_rejected(void **state)
{
    (void)state;
    static const char json[] = WITH_TARGET("read", "/a");
    struct request_body body;
    struct error err = {0};
    assert_false(parse(json, sizeof json, &body, &err));
    assert_mentions(err.cause, "NUL");
}

static void limits_are_exact_and_named(void **state)
{
    (void)state;
    struct request_body body;
    struct error err = {0};
    AUTO_FREE char *text = xasprintf("//%04094d", 0);
    const char *reason = text + strlen(text) - REQUEST_REASON_LIMIT;
    assert_true(request_body_make(&body, NONCE, KIND_READ, text + 1, reason, &err));
    assert_false(request_body_make(&body, NONCE, KIND_READ, "/a", reason - 1, &err));
    assert_mentions(err.cause, "limit is 2000");
    assert_false(request_body_make(&body, NONCE, KIND_READ, text, "", &err));
    assert_mentions(err.cause, "limit is 4095");

    AUTO_FREE char *padded = xasprintf("%-16384s", WITH_TARGET("read", "/a"));
    assert_true(parse(padded, REQUEST_FILE_LIMIT - 123, &body, &err));
    assert_false(parse(padded, REQUEST_FILE_LIMIT - 122, &body, &err));
    assert_mentions(err.cause, "limit is 16384");
    assert_int_equal(err.number, E2BIG);
}

static void escapes_cannot_make_a_file_too_long_unnoticed(void **state)
{
    (void)state;
    char target[4000] = {0};
    memset(target, '\1', sizeof target - 1);
    target[0] = '/';
    struct request_body body;
    AUTO(buffer_free) struct buffer file = {0};
    struct error err = {0};
    assert_true(request_body_make(&body, NONCE, KIND_READ, target, "", &err));
    assert_false(request_file_sign(RUN, seed, &body, &file, &err));
    assert_mentions(err.cause, "limit is 16384");
    assert_false(request_file_sign("no run", seed, &body, &file, &err));
    assert_mentions(err.cause, "not the id of a run");
}

static void a_damaged_record_is_not_sound(void **state)
{
    (void)state;
    struct request_body good;
    struct error err = {0};
    assert_true(request_body_make(&good, NONCE, KIND_READ, "/a", "r", &err));
    struct request_body bad[] = {good, good, good, good, good, good};
    memset(&bad[0].kind, 0x7f, sizeof bad[0].kind);
    memset(bad[1].target, '/', sizeof bad[1].target);
    memset(bad[2].reason, 'r', sizeof bad[2].reason);
    memcpy(bad[3].target, "/a/../b", sizeof "/a/../b");
    bad[4].nonce[0] = 'A';
    bad[5].reason[0] = '\xff';
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(request_body_is_sound(&bad[i]));
}

int main(void)
{
    enum { PLAIN = 6 };
    struct CMUnitTest tests[PLAIN + COUNT_OF(accepted) + COUNT_OF(rejected)] = {
        cmocka_unit_test(a_signed_file_verifies_and_parses),
        cmocka_unit_test(no_byte_can_be_changed_cut_or_added),
        cmocka_unit_test(a_raw_nul_is_rejected),
        cmocka_unit_test(limits_are_exact_and_named),
        cmocka_unit_test(escapes_cannot_make_a_file_too_long_unnoticed),
        cmocka_unit_test(a_damaged_record_is_not_sound),
    };
    size_t count = PLAIN;
    for (size_t i = 0; i < COUNT_OF(accepted); i++)
        tests[count++] =
            (struct CMUnitTest){accepted[i].name, is_accepted, NULL, NULL, &accepted[i]};
    for (size_t i = 0; i < COUNT_OF(rejected); i++)
        tests[count++] =
            (struct CMUnitTest){rejected[i].name, is_rejected, NULL, NULL, &rejected[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
