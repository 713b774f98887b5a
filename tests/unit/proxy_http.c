#include "launcher/network/proxy/http.h"
#include "tests/support/world.h"

#include <string.h>

#define GET "GET http://example.com/ HTTP/1.1\r\n"
/* For a literal, which may have a NUL in it. */
#define assert_rejected(head, cause) check_rejected(head, sizeof(head) - 1, cause)

static void check_rejected(const char *head, size_t length, const char *cause)
{
    AUTO(http_request_free) struct http_request request = {0};
    struct error err = {0};
    assert_int_equal(head_length(head, length), length);
    if (http_request_parse(head, length, &request, &err) || !strstr(err.cause, cause))
        fail_msg("%s gave '%s', and not '%s'", head, err.cause, cause);
}

static void assert_forwarded(const char *head, const char *forwarded)
{
    AUTO(http_request_free) struct http_request request = {0};
    AUTO(buffer_free) struct buffer out = {0};
    struct error err = {0};
    if (!http_request_parse(head, strlen(head), &request, &err))
        fail_msg("%s", err.cause);
    http_write_request(&request, NULL, &out);
    assert_string_equal(buffer_text(&out), forwarded);
}

static enum body_state response_framing(const char *method, const char *head)
{
    AUTO(http_response_free) struct http_response response = {0};
    struct error err = {0};
    assert_true(http_response_parse(head, strlen(head), method, &response, &err));
    return response.body.state;
}

static void a_head_ends_at_its_first_empty_line(void **state)
{
    (void)state;
    assert_int_equal(head_length("A\r\nB: c\r\n\r\nrest\r\n\r\n", 19), 11);
    assert_int_equal(head_length("A\n\nrest", 7), 3);
    assert_int_equal(head_length("A\r\nB: c\r\n\r", 10), 0);
}

static void a_request_is_written_anew_without_the_proxys_fields(void **state)
{
    (void)state;
    assert_forwarded("GET HTTP://Example.COM.:80?q HTTP/1.1\nhost: EXAMPLE.com\nA: \t b \n"
                     "Proxy-Authorization: x\nConnection: keep-alive, Hop\nHop: 1\nEmpty:\n"
                     "Keep-Alive: 5\nUpgrade: h2c\n\n",
                     "GET /?q HTTP/1.1\r\nHost: example.com\r\nA: b\r\nEmpty: \r\n"
                     "Connection: close\r\n\r\n");
    assert_forwarded("GET http://[2600::01]:81/a@b HTTP/1.0\r\n\r\n",
                     "GET /a@b HTTP/1.0\r\nHost: [2600::1]:81\r\nConnection: close\r\n\r\n");
}

static void connection_cannot_strip_the_framing(void **state)
{
    (void)state;
    assert_forwarded(GET "Connection: content-length\r\nContent-Length: 5\r\n\r\n",
                     "GET / HTTP/1.1\r\nHost: example.com\r\nContent-Length: 5\r\n"
                     "Connection: close\r\n\r\n");
}

static void an_upgrade_keeps_its_fields(void **state)
{
    (void)state;
    assert_forwarded(GET "Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n",
                     "GET / HTTP/1.1\r\nHost: example.com\r\nUpgrade: websocket\r\n"
                     "Connection: Upgrade\r\n\r\n");
}

static void control_characters_are_rejected(void **state)
{
    (void)state;
    assert_rejected("CONNECT bad.example\0.example.com:443 HTTP/1.1\r\n\r\n", "NUL");
    assert_rejected(GET "A: b\rHost: bad.example\r\n\r\n", "control character");
}

static void a_target_that_could_be_read_two_ways_is_rejected(void **state)
{
    (void)state;
    assert_rejected("GET http://example.com@bad.example/ HTTP/1.1\r\n\r\n", "user name");
    assert_rejected("CONNECT example.com:443@bad.example:443 HTTP/1.1\r\n\r\n", "user name");
    assert_rejected("GET http://bad.example#.example.com/ HTTP/1.1\r\n\r\n", "not a host");
    assert_rejected("GET http://bad.example\\.example.com/ HTTP/1.1\r\n\r\n", "not a host");
    assert_rejected("GET http://bad%00.example.com/ HTTP/1.1\r\n\r\n", "not a host");
    assert_rejected("CONNECT *.example.com:443 HTTP/1.1\r\n\r\n", "wildcard");
    assert_rejected("CONNECT example.com HTTP/1.1\r\n\r\n", "NAME:PORT");
}

static void a_host_field_must_agree_with_the_url(void **state)
{
    (void)state;
    assert_rejected(GET "Host: bad.example\r\n\r\n", "does not agree");
    assert_rejected(GET "Host: example.com:81\r\n\r\n", "does not agree");
    assert_rejected(GET "Host: example.com\r\nHost: bad.example\r\n\r\n", "does not agree");
}

static void malformed_lines_are_rejected(void **state)
{
    (void)state;
    assert_rejected("GET http://example.com/\r\n\r\n", "first line");
    assert_rejected("GET http://example.com/ x HTTP/1.1\r\n\r\n", "first line");
    assert_rejected("PRI * HTTP/2.0\r\n\r\n", "first line");
    assert_rejected("GET / HTTP/1.1\r\nHost: example.com\r\n\r\n", "this is a proxy");
    assert_rejected("GET https://example.com/ HTTP/1.1\r\n\r\n", "CONNECT");
    assert_rejected(GET "Host : example.com\r\n\r\n", "Name: value");
    assert_rejected(GET "A: b\r\n folded\r\n\r\n", "Name: value");
    assert_rejected(GET " \r\nA: b\r\n\r\n", "Name: value");
}

static void trace_is_rejected(void **state)
{
    (void)state;
    assert_rejected("TRACE http://example.com/ HTTP/1.1\r\n\r\n", "not supported");
}

static void too_many_fields_are_rejected(void **state)
{
    (void)state;
    AUTO(buffer_free) struct buffer head = {0};
    buffer_add_text(&head, GET);
    for (int i = 0; i < 257; i++)
        buffer_add_text(&head, "A: b\r\n");
    buffer_add_text(&head, "\r\n");
    check_rejected(head.data, head.length, "more than 256");
}

static void an_ambiguous_body_length_is_rejected(void **state)
{
    (void)state;
    assert_rejected(GET "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "than once");
    assert_rejected(GET "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "than once");
    assert_rejected(GET "Content-Length: +1\r\n\r\n", "not a number");
    assert_rejected(GET "Content-Length: 18446744073709551617\r\n\r\n", "not a number");
    assert_rejected(GET "Transfer-Encoding: identity, chunked\r\n\r\n", "only Transfer-Encoding");
    assert_rejected("PUT http://example.com/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
                    "1.0");
}

static void a_chunked_body_ends_at_the_same_byte_however_it_arrives(void **state)
{
    (void)state;
    const char text[] = "5;x=y\r\n0\r\n\r\n\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\nGET";
    for (size_t cut = 0; cut < sizeof text; cut++) {
        struct body body = {.state = BODY_CHUNKED};
        size_t first = body_scan(&body, text, cut);
        size_t second = body_scan(&body, text + cut, strlen(text + cut));
        assert_int_equal(first + second, strlen(text) - strlen("GET"));
        assert_int_equal(body.state, BODY_COMPLETE);
    }
}

static void a_malformed_chunk_ends_the_body(void **state)
{
    (void)state;
    const char *const texts[] = {"\r\n",     "-1\r\n",   "1\nx",    "1;a\nx",
                                 "1\r\nxyz", "0\r\nA\n", "0x1\r\n", "10000000000000001\r\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct body body = {.state = BODY_CHUNKED};
        assert_true(body_scan(&body, texts[i], strlen(texts[i])) < strlen(texts[i]));
        assert_int_equal(body.state, BODY_MALFORMED);
    }
}

static void a_response_is_framed_by_its_method_status_and_fields(void **state)
{
    (void)state;
    const char *counted = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n";
    assert_int_equal(response_framing("GET", counted), BODY_COUNTED);
    assert_int_equal(response_framing("HEAD", counted), BODY_COMPLETE);
    assert_int_equal(response_framing("GET", "HTTP/1.1 304\r\nContent-Length: 5\r\n\r\n"),
                     BODY_COMPLETE);
    assert_int_equal(response_framing("GET", "HTTP/1.0 200 OK\r\n\r\n"), BODY_ENDLESS);
    assert_int_equal(response_framing("GET", "HTTP/1.1 200 OK\r\nTransfer-Encoding: x\r\n\r\n"),
                     BODY_ENDLESS);
}

static void text_in_an_error_cannot_add_a_field(void **state)
{
    (void)state;
    AUTO(buffer_free) struct buffer out = {0};
    AUTO(http_response_free) struct http_response response = {0};
    struct error err = {0};
    http_write_error("400 Bad Request", "x\r\nInjected: 1", &out);
    size_t length = head_length(out.data, out.length);
    assert_true(http_response_parse(out.data, length, "GET", &response, &err));
    assert_null(head_value(&response.head, "Injected"));
    assert_int_equal(response.body.remaining, out.length - length);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_head_ends_at_its_first_empty_line),
        cmocka_unit_test(a_request_is_written_anew_without_the_proxys_fields),
        cmocka_unit_test(connection_cannot_strip_the_framing),
        cmocka_unit_test(an_upgrade_keeps_its_fields),
        cmocka_unit_test(control_characters_are_rejected),
        cmocka_unit_test(a_target_that_could_be_read_two_ways_is_rejected),
        cmocka_unit_test(a_host_field_must_agree_with_the_url),
        cmocka_unit_test(malformed_lines_are_rejected),
        cmocka_unit_test(trace_is_rejected),
        cmocka_unit_test(too_many_fields_are_rejected),
        cmocka_unit_test(an_ambiguous_body_length_is_rejected),
        cmocka_unit_test(a_chunked_body_ends_at_the_same_byte_however_it_arrives),
        cmocka_unit_test(a_malformed_chunk_ends_the_body),
        cmocka_unit_test(a_response_is_framed_by_its_method_status_and_fields),
        cmocka_unit_test(text_in_an_error_cannot_add_a_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
