# `make coverage` runs the tests with gcc's line counters; T=WORD picks tests as for `make test`.

.PHONY: coverage

coverage: $(BUILD)/tests/tools/quiet_coverage.o
	@mkdir -p build/coverage && find build/coverage -name '*.gcda' -delete
	+@$(MAKE) --no-print-directory BUILD=build/coverage CFLAGS='-Og -g --coverage' LDFLAGS=$< test
	@scripts/coverage build/coverage main.c $(SOURCES)
