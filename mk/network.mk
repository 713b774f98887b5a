# `make test-node` tries a current Node's fetch() in a run. It takes Node from conda-forge, with
# micromamba, unless NODE_PREFIX names an installation.

.PHONY: test-node

NODE_PREFIX ?= build/node

build/node/bin/node:
	micromamba create -y -q -p $(abspath build/node) -c conda-forge nodejs

test-node: $(NODE_PREFIX)/bin/node $(BUILD)/wicket $(BUILD)/tests/node/fetch
	@NODE_PREFIX=$(realpath $(NODE_PREFIX)) tests/run $(BUILD)/wicket -- $(BUILD)/tests/node/fetch
