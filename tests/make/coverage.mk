# `make coverage` runs the tests with gcc's line counters; T=WORD picks tests as for `make test`.

.PHONY: coverage

# gcc would have an exec save the counts first, and complain where a sandbox refuses that.
COUNTING := -Og -g --coverage $(addprefix -fno-builtin-,execv execve execvp execl execlp execle)

coverage: $(BUILD)/tests/tools/quiet_coverage.o
	@mkdir -p build/coverage && find build/coverage -name '*.gcda' -delete
	+@$(MAKE) --no-print-directory BUILD=build/coverage CFLAGS='$(COUNTING)' LDFLAGS=$< test
	@tests/scripts/coverage build/coverage main.c $(SOURCES)
