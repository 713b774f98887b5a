# `make test` runs every cmocka program; T=WORD picks those with WORD in their name.

.PHONY: test test-programs cmocka

TEST_SOURCES := $(sort $(wildcard tests/unit/*.c tests/e2e/*.c tests/unit/$(SYSTEM)/*.c \
	tests/e2e/$(SYSTEM)/*.c))
CHOSEN_TESTS := $(foreach source,$(TEST_SOURCES),$(if $(findstring $(or $(T),/),$(source)),$(source)))
TEST_PROGRAMS := $(CHOSEN_TESTS:%.c=$(BUILD)/%)
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TEST_LIBS = $(LIBRARY_LIBS) $(shell $(PKG_CONFIG) --libs cmocka)
# Programs that tests find on their PATH beside wicket. Other files here add to the list.
TEST_TOOLS += $(BUILD)/wicket

$(BUILD)/tests/%.o: CPPFLAGS += $(shell $(PKG_CONFIG) --cflags cmocka)

$(TEST_SUPPORT) $(TEST_PROGRAMS:%=%.o): | cmocka
cmocka: | libraries
	@$(PKG_CONFIG) --exists cmocka || \
	{ echo 'the tests need cmocka and more; `make setup test` installs them' >&2; exit 1; }

$(BUILD)/tests/libsupport.a: $(TEST_SUPPORT)
	@rm -f $@
	$(call SAY,AR) $(AR) qcs $@ $^

# A program's own WRAP lists the functions that it replaces at link time.
$(BUILD)/tests/%: $(BUILD)/tests/%.o $(BUILD)/tests/libsupport.a $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) $(WRAP:%=-Wl,--wrap=%) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(TEST_LIBS)

.SECONDEXPANSION:
test-programs: $(TEST_PROGRAMS) $$(TEST_TOOLS)

test: test-programs
	@tests/run $(TEST_TOOLS) -- $(TEST_PROGRAMS)
