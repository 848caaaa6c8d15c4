# Nothing here touches PHP's own directories or settings, except the Debian package when it is installed.
PREFIX ?= /usr/local
EXTENSION_DIR ?= $(PREFIX)/lib/sonde
ZSH_COMPLETION_DIR ?= $(PREFIX)/share/zsh/site-functions

# Each calls $(1) with a mode, a file and the place where it is installed.
define command_files
$(call $(1),755,$(BUILD)/sonde,$(PREFIX)/bin/sonde)
$(call $(1),644,$(BUILD)/sonde.1,$(PREFIX)/share/man/man1/sonde.1)
$(call $(1),644,$(BUILD)/sonde-agent.service,$(PREFIX)/lib/systemd/system/sonde-agent.service)
$(call $(1),644,$(BUILD)/sonde-archive.service,$(PREFIX)/lib/systemd/system/sonde-archive.service)
$(call $(1),644,$(BUILD)/sonde-serve.service,$(PREFIX)/lib/systemd/system/sonde-serve.service)
$(call $(1),644,packaging/completions/sonde.bash,$(PREFIX)/share/bash-completion/completions/sonde)
$(call $(1),644,packaging/completions/sonde.zsh,$(ZSH_COMPLETION_DIR)/_sonde)
$(call $(1),644,packaging/completions/sonde.fish,$(PREFIX)/share/fish/vendor_completions.d/sonde.fish)
$(call $(1),644,packaging/wordpress/sonde.php,$(PREFIX)/share/sonde/wordpress/sonde.php)
$(call $(1),644,packaging/prometheus/alerts.yml,$(PREFIX)/share/sonde/prometheus/alerts.yml)
endef
extension_files = $(call $(1),644,$(BUILD)/sonde.so,$(EXTENSION_DIR)/sonde.so)

# install(1) replaces a file instead of overwriting it, which would crash a PHP that has it loaded.
install_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = rm -f "$(DESTDIR)$(3)"

.PHONY: install install-command uninstall deb test-install test-frameworks

install: install-command $(BUILD)/sonde.so
	$(call extension_files,install_file)

# For an extension that came from PIE or phpize.
install-command: $(BUILD)/sonde $(BUILD)/sonde.1
	@for unit in sonde-agent.service sonde-archive.service sonde-serve.service; do \
		sed 's|@PREFIX@|$(PREFIX)|' packaging/$$unit.in | install -m 644 /dev/stdin $(BUILD)/$$unit || exit; \
	done
	$(call command_files,install_file)

uninstall:
	$(call command_files,remove_file)
	$(call extension_files,remove_file)
	@for own in lib/sonde share/sonde/wordpress share/sonde/prometheus share/sonde; do \
		[ ! -d "$(DESTDIR)$(PREFIX)/$$own" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(PREFIX)/$$own" || exit; \
	done

all: $(BUILD)/sonde.1

$(BUILD)/sonde.1: $(BUILD)/sonde packaging/sonde.1.in packaging/make-man-page
	packaging/make-man-page $(BUILD)/sonde >$@.new
	@mv -f $@.new $@

deb:
	@scripts/need build package
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@MAKE='$(MAKE)' packaging/debian/build $(BUILD) $(PHP_CONFIG)

TEST_ALL_TARGETS += test-frameworks test-install

test-frameworks: all
	@scripts/need test frameworks
	@$(RUN_TESTS) tests/frameworks

test-install: all
	@scripts/need package install
	@$(RUN_TESTS) tests/install
