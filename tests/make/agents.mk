# `make test-agents` drives real agents against a scripted model. It needs Node.js 20, npm and tmux.

.PHONY: test-agents

AGENT_PACKAGES := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5 @github/copilot@1.0.102
AGENT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/agents/*$(T)*.c))

build/agents/installed: tests/make/agents.mk tests/agents/install | $(BUILD)/wicket
	@tests/agents/install $(BUILD)/wicket $(@D) $(AGENT_PACKAGES)
	@touch $@

$(AGENT_PROGRAMS): $(BUILD)/tests/agents/support/agents.o

test-agents: $(BUILD)/wicket $(AGENT_PROGRAMS) build/agents/installed
	@packaging/setup tmux
	@tests/agents/run $(BUILD)/wicket build/agents $(AGENT_PROGRAMS)
