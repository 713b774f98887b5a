#include "common/host.h"
#include "common/memory.h"
#include "tests/support/world.h"

#include <string.h>

static struct host parsed(const char *text)
{
    struct host host;
    struct error err = {0};
    if (!host_parse(text, &host, &err))
        fail_msg("%s", err.cause);
    return host;
}

static void assert_spelled(const char *text, const char *spelling)
{
    const struct host host = parsed(text);
    AUTO_FREE char *formatted = host_format(&host);
    assert_string_equal(formatted, spelling);
}

static void assert_rejected(const char *text, const char *cause)
{
    struct host host;
    struct error err = {0};
    if (host_parse(text, &host, &err) || !strstr(err.cause, cause))
        fail_msg("'%s' gave '%s', and not '%s'", text, err.cause, cause);
}

static bool matches(const char *rule, const char *wanted)
{
    const struct host hosts[] = {parsed(rule), parsed(wanted)};
    return host_matches(&hosts[0], &hosts[1]);
}

#define assert_scope(scope, ...) check_scope(scope, (const char *const[]){__VA_ARGS__, NULL})

static void check_scope(enum host_scope scope, const char *const *texts)
{
    for (; *texts; texts++) {
        const struct host host = parsed(*texts);
        if (host_scope(&host) != scope)
            fail_msg("%s has scope %d, and not %d", *texts, host_scope(&host), scope);
    }
}

static void case_and_a_trailing_dot_make_no_difference(void **state)
{
    (void)state;
    assert_spelled("API.Example.COM.:8443", "api.example.com:8443");
    assert_spelled("*.Example.com.", "*.example.com");
}

static void every_spelling_of_an_address_becomes_one(void **state)
{
    (void)state;
    const char *const spellings[] = {
        "2130706433", "0x7F000001", "0177.0.0.1",         "127.1",
        "0x7f.1",     "127.0.0.1.", "[::ffff:127.0.0.1]", "[::FFFF:7f00:1]"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_spelled(spellings[i], "127.0.0.1");
    assert_spelled("[0:0:0:0:0:0:0:0001]:80", "[::1]:80");
    assert_spelled("1.2.3.4.example.com", "1.2.3.4.example.com");
}

static void a_number_that_is_no_address_is_rejected(void **state)
{
    (void)state;
    const char *const texts[] = {"1.2.3.256", "1.2.3.4.5", "example.1", "08.0.0.1", "*.0.0.1"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_rejected(texts[i], "not an IPv4 address");
}

static void a_malformed_name_is_rejected_with_its_cause(void **state)
{
    (void)state;
    assert_rejected("https://example.com/", "no scheme or path");
    assert_rejected("user@example.com", "only letters");
    assert_rejected("b\xc3\xbc.example", "xn--");
    assert_rejected("a b.example", "only letters");
    assert_rejected("", "1 to 63");
    assert_rejected("example.com..", "1 to 63");
    assert_rejected("-rf.example", "starts with no '-'");
    assert_rejected("a*.example.com", "wildcard");
    assert_rejected("*.", "wildcard");
}

static void a_malformed_ipv6_address_is_rejected(void **state)
{
    (void)state;
    assert_rejected("::1", "brackets");
    assert_rejected("[::1", "closing bracket");
    assert_rejected("[::1]80", "only :PORT");
    assert_rejected("[fe80::1%eth0]", "IPv6 address");
    assert_rejected("[example.com]", "IPv6 address");
}

static void a_port_is_from_1_to_65535(void **state)
{
    (void)state;
    assert_spelled("example.com:65535", "example.com:65535");
    const char *const texts[] = {"a.b:0", "a.b:65536", "a.b:", "a.b:-1", "a.b:+80", "a.b:http"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_rejected(texts[i], "1 to 65535");
}

static void a_name_has_at_most_253_characters(void **state)
{
    (void)state;
    char name[400] = "";
    for (size_t i = 0; i < 253; i++)
        name[i] = i % 50 == 49 ? '.' : 'a';
    assert_spelled(name, name);
    name[253] = 'a';
    assert_rejected(name, "253");
    memset(name, 'a', sizeof name - 1);
    assert_rejected(name, "253");
    name[64] = '\0';
    assert_rejected(name, "1 to 63");
}

static void a_rule_without_a_port_admits_443_and_80(void **state)
{
    (void)state;
    assert_true(matches("example.com", "example.com:443"));
    assert_true(matches("example.com", "example.com:80"));
    assert_false(matches("example.com", "example.com:22"));
    assert_true(matches("example.com:22", "example.com:22"));
    assert_false(matches("example.com:22", "example.com:443"));
}

static void a_wildcard_admits_only_what_is_beneath_it(void **state)
{
    (void)state;
    assert_true(matches("*.example.com", "a.b.example.com:443"));
    assert_false(matches("*.example.com", "example.com:443"));
    assert_false(matches("*.example.com", "badexample.com:443"));
    assert_false(matches("*.example.com", "a.example.com.example.net:443"));
    assert_false(matches("example.com", "a.example.com:443"));
}

static void a_star_admits_only_what_is_public(void **state)
{
    (void)state;
    assert_true(matches("*", "example.com:443"));
    assert_true(matches("*:22", "8.0.0.1:22"));
    assert_false(matches("*", "example.com:22"));
    assert_false(matches("*", "localhost:80"));
    assert_false(matches("*", "10.0.0.1:80"));
    assert_false(matches("*", "metadata.internal:80"));
}

static void localhost_stands_for_its_two_addresses(void **state)
{
    (void)state;
    assert_true(matches("localhost:5432", "127.0.0.1:5432"));
    assert_true(matches("localhost:5432", "[::1]:5432"));
    assert_false(matches("localhost:5432", "127.0.0.2:5432"));
    assert_false(matches("127.0.0.1:5432", "[::1]:5432"));
}

static void addresses_and_names_have_their_scope(void **state)
{
    (void)state;
    assert_scope(SCOPE_LOOPBACK, "127.255.0.1", "0.0.0.0", "0", "[::1]", "[::]", "localhost",
                 "app.localhost", "*.localhost");
    assert_scope(SCOPE_PRIVATE, "10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1",
                 "100.64.0.1", "[fd12::1]", "[::ffff:10.0.0.1]", "nas.local", "wiki", "*.internal");
    assert_scope(SCOPE_RESERVED, "169.254.169.254", "100.100.100.200", "168.63.129.16", "0.0.0.1",
                 "224.0.0.1", "255.255.255.255", "[fe80::1]", "[ff02::1]", "[fd00:ec2::254]",
                 "[fd20:ce::254]", "[fd00:c1::a9fe:a9fe]");
    assert_scope(SCOPE_PUBLIC, "172.15.255.255", "172.32.0.0", "100.128.0.0", "223.255.255.255",
                 "[2600::1]", "example.com", "localhost.example.com", "*");
}

static void an_embedded_private_address_is_not_public(void **state)
{
    (void)state;
    assert_scope(SCOPE_RESERVED, "[64:ff9b::10.0.0.1]", "[64:ff9b::127.0.0.1]", "[64:ff9b:1::1]",
                 "[2002:c0a8:101::1]", "[2002:a9fe:a9fe::]", "[::10.0.0.1]", "[2001:0:1::1]");
    assert_scope(SCOPE_PUBLIC, "[64:ff9b::8.0.0.1]", "[2002:800:1::1]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_and_a_trailing_dot_make_no_difference),
        cmocka_unit_test(every_spelling_of_an_address_becomes_one),
        cmocka_unit_test(a_number_that_is_no_address_is_rejected),
        cmocka_unit_test(a_malformed_name_is_rejected_with_its_cause),
        cmocka_unit_test(a_malformed_ipv6_address_is_rejected),
        cmocka_unit_test(a_port_is_from_1_to_65535),
        cmocka_unit_test(a_name_has_at_most_253_characters),
        cmocka_unit_test(a_rule_without_a_port_admits_443_and_80),
        cmocka_unit_test(a_wildcard_admits_only_what_is_beneath_it),
        cmocka_unit_test(a_star_admits_only_what_is_public),
        cmocka_unit_test(localhost_stands_for_its_two_addresses),
        cmocka_unit_test(addresses_and_names_have_their_scope),
        cmocka_unit_test(an_embedded_private_address_is_not_public),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
