# Tests with real servers on loopback, and the soak test. TESTS=FILE runs one file.
# TEST_LONG= leaves out the test of very short requests, which fails on some machines (docs/accuracy.md).
SOAK_SECONDS ?= 600
TEST_ALL_TARGETS += test-servers
EXT_TEST_NEEDS += $(BUILD)/tests/host.so $(BUILD)/faults/sonde.so

.PHONY: test-servers soak

$(BUILD)/tests/host.so: tests/ext/support/host.c $(BUILD)/ext/flags
	@mkdir -p $(@D)
	$(CC) $(EXT_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@ $< -pthread

# Linked in, because PHP loads extensions so that no preloaded library can stand in for libc.
$(BUILD)/faults/sonde.so: tests/ext/support/faults.c $(EXT_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(EXT_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $^ -pthread -lrt -ldl

test-servers:
	@scripts/need build test servers
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@config=$$(scripts/get-php 8.4-zts) && \
		$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/php-8.4-zts PHP_CONFIG="$$config" $(BUILD)/php-8.4-zts/sonde.so && \
		SONDE_TEST_ZTS_MODULE="$$("$$config" --prefix)/libphp.so" TEST_LONG=$${TEST_LONG-1} \
		$(RUN_TESTS) $(or $(TESTS),tests/servers)

soak:
	@scripts/need build test servers
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@SOAK_SECONDS=$(SOAK_SECONDS) unshare --map-root-user --mount env $(RUN_TESTS) tests/servers/soak.php
