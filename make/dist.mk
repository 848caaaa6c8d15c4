# make dist       gives $(BUILD)/dist/sonde, which is linked statically with musl and so needs nothing of its system.
# make test-dist  tries it in bare roots of Debian: those that SONDE_TEST_ROOTS lists, or else new ones. It needs root.
DIST := $(BUILD)/dist
DIST_OBJECTS := $(BUILD)/dist-objects
DIST_SOURCES := zlib jansson xxhash pcre2 sqlite3 libzstd libmicrohttpd mbedtls curl
DIST_SUITES ?= bullseye sid
# musl gives each thread a stack of the size that the program's header names, or else of 128 KiB.
DIST_LDFLAGS := -static -Wl,--gc-sections,-z,stack-size=8388608

.PHONY: dist test-dist

# The loader goes into PHPs of either C library, so it names none, and uses the one that PHP has.
dist:
	@musl=$$(scripts/get-musl $(DIST_SOURCES)) && PKG_CONFIG_LIBDIR=$$musl/lib/pkgconfig PKG_CONFIG_PATH= \
		$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(DIST_OBJECTS) CC=$$musl/bin/cc LDFLAGS='$(DIST_LDFLAGS)' \
		CLI_LIBS='$$(shell PKG_CONFIG_LIBDIR='$$musl'/lib/pkgconfig pkg-config --static --libs $(CLI_LIBRARIES))' \
		LOADER_LIBS=-nostdlib $(DIST_OBJECTS)/sonde
	@install -D -s $(DIST_OBJECTS)/sonde $(DIST)/sonde
	$(SAY) "Built $(DIST)/sonde"

test-dist:
	@scripts/need build test roots
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(MAKE) --no-print-directory dist
	@config=$$(scripts/get-php 8.4-musl) && $(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/php-8.4-musl \
		PHP_CONFIG="$$config" CC="$$(scripts/get-musl)/bin/cc" $(BUILD)/php-8.4-musl/sonde.so
	@roots=$${SONDE_TEST_ROOTS-$$(for suite in $(DIST_SUITES); do scripts/get-debian root $$suite || exit; done)} && \
		SONDE_TEST_ROOTS=$$roots $(RUN_TESTS) tests/install/dist.php
