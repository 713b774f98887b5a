# Installing and packaging; docs/install.md describes these targets.

.PHONY: install uninstall dist deb formula test-package test-fresh

PREFIX ?= /usr/local
TARBALL := $(BUILD)/wicket-$(VERSION).tar.gz

# Paths travel in the environment, where spaces and quotes need no escaping.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
formula: export TARBALL_URL := $(TARBALL_URL)

install: $(BUILD)/wicket
	@packaging/install $(BUILD)/wicket

uninstall:
	@packaging/install --remove

dist: | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(BUILD)
	@packaging/make-dist wicket-$(VERSION) $(TARBALL)
	@echo $(TARBALL)

deb: needs/deb $(BUILD)/wicket
	@packaging/deb/make-deb $(VERSION) $(BUILD)/wicket $(BUILD)

formula: dist
	@packaging/homebrew/make-formula $(TARBALL) >$(BUILD)/wicket.rb
	@echo $(BUILD)/wicket.rb

test-package: needs/test-package $(BUILD)/wicket $(BUILD)/tests/package/shells
	+@MAKE='$(MAKE)' tests/package/run $(BUILD) $(VERSION) '$(T)'

FRESH ?= 'setup demo' '-j$(shell getconf _NPROCESSORS_ONLN) setup test'

test-fresh: needs/test-fresh dist
	@tests/package/fresh $(TARBALL) $(FRESH)
