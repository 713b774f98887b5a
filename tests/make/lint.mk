# `make lint` checks, and `make format` mends the layout of, all files or those in F.

.PHONY: format lint lint-format lint-shell lint-includes

F = $(shell find main.c $(wildcard $(PARTS) tests packaging .ci) -type f)
C_FILES = $(filter %.c %.h,$(F))
SHELL_FILES = $(shell grep -lE '^.!/(usr/)?bin/(env )?(ba)?sh' /dev/null $(filter-out %.c %.h,$(F)))
TIDY_FILES = $(foreach file,$(filter %.c,$(F)),$(if $(findstring /$(OTHER_SYSTEM)/,$(file)),,$(file)))

format:
	@clang-format -i $(C_FILES)

lint: lint-format lint-shell lint-includes $(TIDY_FILES:%=tidy/%)

lint-format:
	@clang-format --dry-run -Werror $(C_FILES) </dev/null

lint-shell:
	@$(if $(SHELL_FILES),shellcheck -x $(SHELL_FILES))

lint-includes:
	@tests/scripts/check-includes

# This includes clang's static analyzer, and its view of the warnings.
tidy/%: | libraries
	@clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) 2>/dev/null
