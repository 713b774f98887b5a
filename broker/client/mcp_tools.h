/* `request`, `status` and `why` as MCP tools. */
#ifndef WICKET_BROKER_CLIENT_MCP_TOOLS_H
#define WICKET_BROKER_CLIENT_MCP_TOOLS_H

#include "common/json.h"

/* What a model should know before it meets a refusal. */
extern const char mcp_instructions[];

json_t *mcp_tools_describe(void);
/*
 * The result of `tools/call`, or NULL if there is no such tool. Wrong arguments and failures are
 * results too, with `isError`, so that the model gets to read them.
 */
json_t *mcp_tool_call(const char *name, const json_t *arguments);

#endif
