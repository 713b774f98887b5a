# `make fuzz` runs each libFuzzer target in tests/fuzz for FUZZ_SECONDS; fuzz-NAME runs one.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,fuzz-%,$(wildcard tests/fuzz/*.c))
.PHONY: fuzz $(FUZZ_TARGETS)

fuzz: $(FUZZ_TARGETS)

$(FUZZ_TARGETS): fuzz-%:
	@$(MAKE) --no-print-directory BUILD=build/fuzz CC=clang SANITIZE=1 \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' build/fuzz/$*.fuzzer
	@mkdir -p build/fuzz/corpus/$*
	build/fuzz/$*.fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=build/fuzz/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		build/fuzz/corpus/$* $(wildcard tests/fuzz/$*/)

$(BUILD)/%.fuzzer: $(BUILD)/tests/fuzz/%.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)
