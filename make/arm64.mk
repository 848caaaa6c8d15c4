# make test-arm64  cross-compiles for Debian's arm64 PHP, and runs the extension's tests on it in an emulator. That takes
# long, so test-all leaves it out.
#   TESTS='FILE --filter TEXT'  narrows it
#   ARM64_DEBIAN=trixie         PHP 8.4 on pages of 16 KiB, instead of bookworm's PHP 8.2 on pages of 4 KiB
ARM64_DEBIAN ?= bookworm
ARM64_BUILD = $(BUILD)/arm64-$(ARM64_DEBIAN)

.PHONY: test-arm64 arm64-programs

test-arm64:
	@scripts/need arm64
	@system=$$(scripts/get-arm64 $(ARM64_DEBIAN)) && \
		PKG_CONFIG_SYSROOT_DIR=$$system/root PKG_CONFIG_LIBDIR=$$system/root/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) -s -j$(JOBS) BUILD=$(ARM64_BUILD) CC=$$system/cc AR=aarch64-linux-gnu-ar \
			PHP_CONFIG=$$system/php-config arm64-programs && \
		scripts/test-arm64 $$system $(ARM64_BUILD) $(or $(TESTS),tests/unit tests/ext)

# A recipe, since later rule files still add to these variables.
arm64-programs:
	@$(MAKE) $(BUILD)/sonde $(BUILD)/sonde.so $(EXT_TEST_NEEDS) $(UNIT_TESTS)
