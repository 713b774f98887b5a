# Installing and packaging; docs/install.md describes these targets.

.PHONY: dist test-fresh

TARBALL := $(BUILD)/wicket-$(VERSION).tar.gz

dist: | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(BUILD)
	@packaging/make-dist wicket-$(VERSION) $(TARBALL)
	@echo $(TARBALL)

FRESH ?= 'setup demo' '-j$(shell getconf _NPROCESSORS_ONLN) setup test'

test-fresh: dist
	@scripts/setup debootstrap
	@tests/package/fresh $(TARBALL) $(FRESH)
