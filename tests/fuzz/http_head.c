/* Whatever the proxy accepts, the next hop must read as the same request to the same host. */
#include "launcher/network/proxy/http.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_body(struct body whole, const char *bytes, size_t length)
{
    struct body piecemeal = whole;
    size_t taken = 0;
    for (size_t at = 0; at < length; at++)
        taken += body_scan(&piecemeal, bytes + at, 1);
    require(body_scan(&whole, bytes, length) == taken && whole.state == piecemeal.state);
}

static void check_passed_on(const struct http_request *request)
{
    AUTO(buffer_free) struct buffer out = {0};
    if (request->tunnel)
        http_write_connect(&request->target, "", &out);
    else
        http_write_request(request, "", &out);
    /* Writing adds two fields and some blanks, which may take it past a limit. */
    if (out.length > HEAD_SIZE_LIMIT || request->head.field_count > 250)
        return;
    AUTO(http_request_free) struct http_request again = {0};
    struct error err = {0};
    require(head_length(out.data, out.length) == out.length);
    require(http_request_parse(out.data, out.length, &again, &err));
    require(strcmp(again.target.name, request->target.name) == 0);
    require(again.target.port == request->target.port && again.target.port != 0);
    require(again.body.state == request->body.state);
    require(again.body.remaining == request->body.remaining);
    require(again.upgrade == request->upgrade && head_count(&again.head, "Host") == 1);
    require(!head_value(&again.head, "Proxy-Authorization"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    size_t length = head_length(bytes, size);
    if (length == 0)
        return 0;
    AUTO(http_request_free) struct http_request request = {0};
    AUTO(http_response_free) struct http_response response = {0};
    AUTO(buffer_free) struct buffer out = {0};
    struct error err = {0};
    if (http_request_parse(bytes, length, &request, &err)) {
        check_passed_on(&request);
        check_body(request.body, bytes + length, size - length);
    } else {
        http_write_error("400 Bad Request", err.cause, &out);
        require(http_response_parse(out.data, head_length(out.data, out.length), "GET", &response,
                                    &err));
        require(response.head.field_count == 3);
        http_response_free(&response);
    }
    if (http_response_parse(bytes, length, "GET", &response, &err)) {
        http_write_response(&response, &out);
        check_body(response.body, bytes + length, size - length);
    }
    return 0;
}
