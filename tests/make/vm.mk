# Tests of other hosts: an older Landlock, no user namespaces, and a second kernel under QEMU.

ifeq ($(SYSTEM),linux)
.PHONY: test-no-userns test-vm

TEST_TOOLS += $(BUILD)/wicket-on-landlock $(BUILD)/wicket-on-older-kernel

$(BUILD)/wicket-on-landlock: $(BUILD)/main.o $(BUILD)/tests/tools/landlock_default.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) -Wl,--wrap=backend_find -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/wicket-on-older-kernel: $(BUILD)/main.o $(BUILD)/tests/tools/older_kernel.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) -Wl,--wrap=syscall -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/tests/unit/linux/landlock_shortfalls: WRAP = landlock_supported

test-no-userns:
	@WICKET_TEST_MAY_SKIP=1 bwrap --unshare-user --disable-userns --dev-bind / / \
		sh -c '$(MAKE) --no-print-directory demo && $(MAKE) --no-print-directory test'

# VM_TESTS picks from what tests/vm/inside can run.
VM_TESTS ?= verify limits landlock service
VM_PROGRAMS := $(addprefix $(BUILD)/,wicket wicket-on-older-kernel tests/vm/limits \
	tests/vm/service tests/e2e/linux/landlock_boundary)

build/vm/system.cpio: tests/vm/make-system
	@tests/vm/make-system $(@D)

test-vm: build/vm/system.cpio $(VM_PROGRAMS)
	@tests/vm/boot build/vm '$(VM_TESTS)' $(VM_PROGRAMS)
endif
