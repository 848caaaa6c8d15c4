# make test-sanitizers  runs tests of the extension under ASan with UBSan, and on PHP 8.4 ZTS under TSan; and tests of
# history with a command that is built with ASan and UBSan.
SANITIZED_TESTS ?= $(patsubst %,tests/ext/%_test.php,hostile parity settings)
# Sonde's fences order wake-ups, and publish no data.
SANITIZED_CFLAGS := -O1 -g -Wno-tsan -DSONDE_WRITER_PATIENCE=20000000000LL
TEST_ALL_TARGETS += test-sanitizers

.PHONY: test-sanitizers

test-sanitizers: test-sanitizer-address test-sanitizer-thread test-sanitizer-history

test-sanitizer-address: CHECKS = address,undefined
# The wrappers of built-ins. Their tests fork, which TSan cannot follow.
test-sanitizer-address: SANITIZED_TESTS += $(patsubst %,tests/ext/%_test.php,sqlite http files programs wrapping)
test-sanitizer-address: SANITIZED_TESTS += tests/ext/names_parity_test.php tests/ext/retainers_test.php
test-sanitizer-address: SANITIZED_PHP = $(PHP_CONFIG)
test-sanitizer-thread: CHECKS = thread
test-sanitizer-thread: SANITIZED_PHP = $$(scripts/get-php 8.4-zts)

test-sanitizer-%: $(BUILD)/sonde
	@install -D $< $(BUILD)/$*/sonde
	@config=$(SANITIZED_PHP) && $(MAKE) -s -j$(JOBS) BUILD=$(BUILD)/$* PHP_CONFIG="$$config" SANITIZE=$(CHECKS) \
		CFLAGS='$(SANITIZED_CFLAGS)' $(addprefix $(BUILD)/$*/,sonde.so hostile.so refuse sanitizer_shim.so) && \
		scripts/test-sanitizer $* $(BUILD)/$* "$$config" $(SANITIZED_TESTS)

$(BUILD)/sanitizer_shim.so: tests/ext/hostile/sanitizer_shim.c
	$(CC) -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) -fPIC -shared -o $@ $< -ldl

# Here the command is what is checked. It leaves its memory to the exit on purpose.
SANITIZED_HISTORY_TESTS ?= $(patsubst %,tests/history/%_test.php,damage limits privacy reading)

test-sanitizer-history: $(BUILD)/sonde.so
	@$(MAKE) -s -j$(JOBS) BUILD=$(BUILD)/history SANITIZE=address,undefined CFLAGS='-O1 -g -fno-sanitize-recover=all' \
		$(BUILD)/history/sonde
	@install $< $(BUILD)/history/sonde.so
	@ASAN_OPTIONS=detect_leaks=0:exitcode=99 UBSAN_OPTIONS=exitcode=99 BUILD=$(BUILD)/history \
		SONDE_TEST_PHP_CONFIG=$(PHP_CONFIG) php tests/run.php --jobs $(JOBS) $(SANITIZED_HISTORY_TESTS)
