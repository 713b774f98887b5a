# The seccomp filters are compiled to BPF during the build.

ifeq ($(SYSTEM),linux)
GENERATED += filters

$(BUILD)/generated/make-filters: launcher/sandbox/seccomp/generate/filters.c \
	launcher/sandbox/seccomp/traced_calls.h | libraries
	@mkdir -p $(@D)
	$(call SAY,CC) $(CC) $(LANGUAGE) $(WARNINGS) -o $@ $< $(shell $(PKG_CONFIG) --libs libseccomp)

$(BUILD)/generated/filters.c: $(BUILD)/generated/make-filters
	$(call SAY,GEN) $< >$@
endif
