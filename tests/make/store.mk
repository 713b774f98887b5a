# `make build/fill_store` builds the program that fills a throwaway store for measurements.

$(BUILD)/fill_store: $(BUILD)/tests/bench/fill_store.o $(BUILD)/libwicket.a
	$(call SAY,LD) $(LINK) -Wl,--wrap=clock_now -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/tests/unit/store_clock: WRAP := clock_now
$(BUILD)/tests/unit/store_syslog: WRAP := syslog __syslog_chk
