# A test build in which each layer can be knocked out, to show that verify and the canary notice.

ifeq ($(SYSTEM),linux)
TEST_TOOLS += $(BUILD)/wicket-with-knock-outs
KNOCKED_OUT := canary_failed changes_report close_descriptors_except covers_add covers_pin filter_load ioctl \
	landlock_enforce mount_bind privileges_drop remount_update unshare

$(BUILD)/wicket-with-knock-outs: $(BUILD)/main.o $(BUILD)/tests/tools/knock_out.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) $(KNOCKED_OUT:%=-Wl,--wrap=%) -o $@ $^ $(LIBRARY_LIBS)
endif
