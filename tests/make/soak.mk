# `make soak` kills wicket's processes at every step, and then at random for ROUNDS rounds. `make
# test` runs the same programs on a sample. SEED picks other moments and victims.

ifeq ($(SYSTEM),linux)
.PHONY: soak

ROUNDS ?= 1000
TEST_TOOLS += $(BUILD)/wicket-with-fuse
FUSED := main clock_now fchmod flock ftruncate futimens linkat mkdir mkdirat open openat posix_spawn \
	pwrite recvmsg renameat sendmsg sqlite3_exec sqlite3_step symlinkat unlink unlinkat write
SOAK_PROGRAMS := $(addprefix $(BUILD)/tests/e2e/linux/faults_,steps store random)

$(BUILD)/wicket-with-fuse: $(BUILD)/main.o $(BUILD)/tests/soak/fuse.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) $(FUSED:%=-Wl,--wrap=%) -o $@ $^ $(LIBRARY_LIBS)

$(SOAK_PROGRAMS): $(BUILD)/tests/soak/drill.o

.SECONDEXPANSION:
soak: $(SOAK_PROGRAMS) $$(TEST_TOOLS)
	@WICKET_SOAK_ROUNDS=$(ROUNDS) WICKET_SOAK_SEED=$(SEED) tests/run $(TEST_TOOLS) -- $(SOAK_PROGRAMS)
endif
