# `make test-node` tries a current Node's fetch() in a run, and `make test-libuv` tries the proxy
# on a current libuv. They take these from conda-forge, with micromamba, unless NODE_PREFIX or
# LIBUV_PREFIX names an installation.

.PHONY: test-node test-libuv

NODE_PREFIX ?= build/node
LIBUV_PREFIX ?= build/libuv

$(BUILD)/tests/unit/linux/proxy_connection: WRAP = getifaddrs

build/node/bin/node:
	micromamba create -y -q -p $(abspath build/node) -c conda-forge nodejs

test-node: $(NODE_PREFIX)/bin/node $(BUILD)/wicket $(BUILD)/tests/node/fetch
	@NODE_PREFIX=$(realpath $(NODE_PREFIX)) tests/run $(BUILD)/wicket -- $(BUILD)/tests/node/fetch

build/libuv/lib/libuv.so.1:
	micromamba create -y -q -p $(abspath build/libuv) -c conda-forge libuv

# It prefers a library that lies beside it, which is where tests/run puts this one.
$(BUILD)/on-libuv/wicket: $(BUILD)/main.o $(BUILD)/libwicket.a
	@mkdir -p $(@D)
	$(call SAY,LD) $(LINK) -Wl,-rpath,'$$ORIGIN' -o $@ $^ $(LIBRARY_LIBS)

test-libuv: $(BUILD)/on-libuv/wicket $(LIBUV_PREFIX)/lib/libuv.so.1 \
	$(BUILD)/tests/e2e/network_streams
	@tests/run $(wordlist 1,2,$^) -- $(lastword $^)
