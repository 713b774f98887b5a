# `make check-macos` builds for macOS on Linux; `make test-macos` is what a Mac runs of the tests.

.PHONY: check-macos cross-macos test-macos

check-macos: | libraries
	+@MAKE='$(MAKE)' tests/scripts/check-macos build/macos

# The rest name something of Linux's, or need a linker with --wrap.
LINUX_ONLY := include [<"](.*linux/|.*sandbox/(namespaces|landlock|seccomp|process)/|.*support/internet|sched|seccomp|sys/(prctl|syscall|inotify|mount))
LINUX_ONLY := $(LINUX_ONLY)|__wrap_|/proc/|systemd-analyze
MACOS_TESTS = $(shell grep -LE '$(LINUX_ONLY)' $(wildcard tests/unit/*.c tests/e2e/*.c))

# Each test has a new home, in which `run` would insist on a `verify` first.
test-macos:
	+@WICKET_VERIFYING=1 $(MAKE) --no-print-directory test TEST_SOURCES='$(MACOS_TESTS)'

# Every object is linked, and not only those that main() needs.
.SECONDEXPANSION:
cross-macos: $(BUILD)/main.o $$(OBJECTS) $$(if $$(LIBRARY_STUBS),$$(CROSS_TEST_OBJECTS))
	@$(CC) $(CFLAGS) -o $(BUILD)/wicket $(BUILD)/main.o $(OBJECTS) $(LIBRARY_STUBS)
CROSS_TEST_OBJECTS = $(MACOS_TESTS:%.c=$(BUILD)/%.o) $(TEST_SUPPORT)

# The launch through sandbox-exec is tested on Linux, with a stand-in for it.
ifeq ($(SYSTEM),linux)
TEST_TOOLS += $(BUILD)/wicket-seatbelt $(BUILD)/sandbox-exec-stand-in
SEATBELT_SEAMS := seatbelt_program seatbelt_list_processes seatbelt_ask_lookup

$(BUILD)/wicket-seatbelt: $(BUILD)/main.o $(BUILD)/tests/tools/linux/seatbelt_seam.o \
		$(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) $(SEATBELT_SEAMS:%=-Wl,--wrap=%) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/sandbox-exec-stand-in: $(BUILD)/tests/tools/linux/sandbox_exec.o \
		$(BUILD)/tests/support/sbpl_evaluator.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) -o $@ $^ $(LIBRARY_LIBS)
endif
