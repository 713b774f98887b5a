/*
 * `wicket mcp`: the Model Context Protocol over stdio, as one JSON-RPC message a line. It keeps no
 * state. A request that names its revision in `_meta` is served by the stateless rules; any other
 * by those of the revisions that begin with `initialize`.
 */
#include "broker/client/commands.h"
#include "broker/client/mcp_tools.h"
#include "common/buffer.h"
#include "common/text.h"

#include <string.h>
#include <unistd.h>

#define LINE_LIMIT ((size_t)1 << 20)
#define META "io.modelcontextprotocol/"
#define STATELESS_REVISION "2026-07-28"
/* The tools change only with the binary. */
#define CACHE_MILLISECONDS 3600000

/* Newest first. */
static const char *const handshake_revisions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                                  "2024-11-05"};

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_UNSUPPORTED_REVISION = -32022,
};

/* Methods return a response that lacks only `jsonrpc` and `id`. */
static json_t *success(json_t *result)
{
    return json_pack("{so}", "result", result);
}

static json_t *failure(enum rpc_code code, const char *message)
{
    return json_pack("{s{si ss}}", "error", "code", code, "message", message);
}

static json_t *server_info(void)
{
    return json_pack("{ss ss}", "name", "wicket", "version", WICKET_VERSION);
}

static json_t *capabilities(void)
{
    return json_pack("{s{s{}} ss}", "capabilities", "tools", "instructions", mcp_instructions);
}

static bool is_handshake_revision(const char *revision)
{
    const size_t count = COUNT_OF(handshake_revisions);
    return text_index(revision, handshake_revisions, count) < count;
}

static json_t *all_revisions(void)
{
    json_t *list = json_array();
    json_push(list, json_from_text(STATELESS_REVISION));
    for (size_t i = 0; i < COUNT_OF(handshake_revisions); i++)
        json_push(list, json_from_text(handshake_revisions[i]));
    return list;
}

static json_t *initialize(const json_t *params)
{
    const char *wanted = json_text_at(params, "protocolVersion");
    if (wanted == NULL)
        return failure(RPC_INVALID_PARAMS, "protocolVersion must be a string");
    json_t *result = capabilities();
    json_put(result, "protocolVersion",
             json_from_text(is_handshake_revision(wanted) ? wanted : handshake_revisions[0]));
    json_put(result, "serverInfo", server_info());
    return success(result);
}

static json_t *discover(const json_t *params)
{
    (void)params;
    json_t *result = capabilities();
    json_put(result, "supportedVersions", all_revisions());
    return success(result);
}

static json_t *ping(const json_t *params)
{
    (void)params;
    return success(json_object());
}

static json_t *list_tools(const json_t *params)
{
    (void)params;
    return success(json_pack("{so}", "tools", mcp_tools_describe()));
}

static json_t *call_tool(const json_t *params)
{
    const char *name = json_text_at(params, "name");
    const json_t *arguments = json_object_get(params, "arguments");
    if (arguments != NULL && !json_is_null(arguments) && !json_is_object(arguments))
        return failure(RPC_INVALID_PARAMS, "arguments must be an object");
    json_t *result = name != NULL ? mcp_tool_call(name, arguments) : NULL;
    return result != NULL ? success(result)
                          : failure(RPC_INVALID_PARAMS, "the tools are request, status and why");
}

enum era { HANDSHAKE = 1, STATELESS = 2 };

static const struct method {
    const char *name;
    unsigned eras;
    bool cacheable;
    json_t *(*serve)(const json_t *params);
} methods[] = {
    {"initialize", HANDSHAKE, false, initialize},
    {"ping", HANDSHAKE, false, ping},
    {"server/discover", STATELESS, true, discover},
    {"tools/list", HANDSHAKE | STATELESS, true, list_tools},
    {"tools/call", HANDSHAKE | STATELESS, false, call_tool},
};

/* The error for a stateless request whose `_meta` will not do, else NULL. */
static json_t *check_meta(const json_t *meta)
{
    const char *revision = json_text_at(meta, META "protocolVersion");
    if (revision != NULL && strcmp(revision, STATELESS_REVISION) != 0) {
        json_t *response = failure(RPC_UNSUPPORTED_REVISION, "Unsupported protocol version");
        json_put(json_object_get(response, "error"), "data",
                 json_pack("{so ss}", "supported", all_revisions(), "requested", revision));
        return response;
    }
    if (revision != NULL && json_is_object(json_object_get(meta, META "clientCapabilities")))
        return NULL;
    return failure(RPC_INVALID_PARAMS,
                   "_meta must have " META "protocolVersion and " META "clientCapabilities");
}

static json_t *serve(const struct method *method, enum era era, const json_t *params)
{
    json_t *response = method->serve(params);
    json_t *result = json_object_get(response, "result");
    if (result == NULL || era == HANDSHAKE)
        return response;
    json_put(result, "resultType", json_from_text("complete"));
    json_put(result, "_meta", json_pack("{so}", META "serverInfo", server_info()));
    if (method->cacheable) {
        json_put(result, "ttlMs", json_integer(CACHE_MILLISECONDS));
        json_put(result, "cacheScope", json_from_text("public"));
    }
    return response;
}

static json_t *dispatch(const char *name, const json_t *params)
{
    if (params != NULL && !json_is_null(params) && !json_is_object(params))
        return failure(RPC_INVALID_PARAMS, "params must be an object");
    const json_t *meta = json_object_get(params, "_meta");
    const json_t *revision = json_object_get(meta, META "protocolVersion");
    bool is_older = revision == NULL || is_handshake_revision(json_string_value(revision));
    enum era era = is_older && strcmp(name, "server/discover") != 0 ? HANDSHAKE : STATELESS;
    json_t *refusal = era == STATELESS ? check_meta(meta) : NULL;
    if (refusal != NULL)
        return refusal;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(methods[i].name, name) == 0 && (methods[i].eras & era))
            return serve(&methods[i], era, params);
    return failure(RPC_METHOD_NOT_FOUND, "Method not found");
}

static json_t *with_id(json_t *response, json_t *id)
{
    json_put(response, "jsonrpc", json_from_text("2.0"));
    json_put(response, "id", id != NULL ? json_incref(id) : json_null());
    return response;
}

/* NULL for a notification or a response, which get no answer. */
static json_t *answer_message(const json_t *message)
{
    const char *version = json_text_at(message, "jsonrpc");
    const char *method = json_text_at(message, "method");
    json_t *id = json_object_get(message, "id");
    bool has_id = json_is_string(id) || json_is_number(id);
    if (method == NULL &&
        (json_object_get(message, "result") != NULL || json_object_get(message, "error") != NULL))
        return NULL;
    if (!text_equal(version, "2.0") || method == NULL || (id != NULL && !has_id))
        return with_id(failure(RPC_INVALID_REQUEST, "Invalid request"), has_id ? id : NULL);
    return id != NULL ? with_id(dispatch(method, json_object_get(message, "params")), id) : NULL;
}

static json_t *answer_line(const struct buffer *line)
{
    if (line->length > LINE_LIMIT)
        return with_id(failure(RPC_INVALID_REQUEST, "the limit of a message is 1 MiB"), NULL);
    if (strspn(buffer_text(line), " \t\r") == line->length)
        return NULL;
    json_auto_t *message = json_loadb(line->data, line->length, JSON_DECODE_ANY, NULL);
    if (message == NULL)
        return with_id(failure(RPC_PARSE_ERROR, "Parse error"), NULL);
    if (json_array_size(message) == 0)
        return answer_message(message);

    /* A batch, which revision 2025-03-26 allows. */
    json_auto_t *responses = json_array();
    for (size_t i = 0; i < json_array_size(message); i++) {
        json_t *response = answer_message(json_array_get(message, i));
        if (response != NULL)
            json_push(responses, response);
    }
    return json_array_size(responses) > 0 ? json_incref(responses) : NULL;
}

/* Keeps one byte past the limit at most. Returns false at the end of the input. */
static bool read_line(FILE *stream, struct buffer *line)
{
    int next = getc(stream);
    for (; next != EOF && next != '\n'; next = getc(stream)) {
        char byte = (char)next;
        if (line->length <= LINE_LIMIT)
            buffer_add(line, &byte, 1);
    }
    return next != EOF || line->length > 0;
}

static int run_mcp(const struct arguments *arguments)
{
    (void)arguments;
    if (isatty(STDIN_FILENO))
        warning("this is an MCP server for an agent in `wicket run` to start; Ctrl-D ends it");
    for (;;) {
        AUTO(buffer_free) struct buffer line = {0};
        if (!read_line(stdin, &line))
            return STATUS_OK;
        json_auto_t *response = answer_line(&line);
        if (response != NULL)
            json_print_line(response, stdout);
        if (fflush(stdout) != 0)
            return STATUS_FAILED;
    }
}

const struct command mcp_command = {
    .name = "mcp",
    .summary = "offer request, status and why to an agent as MCP tools, over stdio",
    .details =
        "The agent starts it, inside the run. It speaks revision " STATELESS_REVISION
        " of the\nModel Context Protocol, and the earlier ones that begin with `initialize`.",
    .example = "wicket run -- claude --mcp-config \\\n"
               "  '{\"mcpServers\":{\"wicket\":{\"command\":\"wicket\",\"args\":[\"mcp\"]}}}'",
    .run = run_mcp,
};
