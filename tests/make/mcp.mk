# `make test-mcp` drives `wicket mcp` with the official clients. It needs Node.js and npm.

.PHONY: test-mcp

MCP_CLIENTS := @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/sdk@1.32.3

build/mcp/installed: tests/make/mcp.mk
	@mkdir -p $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund $(MCP_CLIENTS)
	@touch $@

# The script is copied so that Node.js finds the packages beside it.
test-mcp: $(BUILD)/wicket build/mcp/installed
	@cp tests/mcp/clients.mjs build/mcp/
	@WICKET='$(abspath $(BUILD)/wicket)' node build/mcp/clients.mjs
