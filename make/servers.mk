# Tests with real servers on loopback, and the soak test. TESTS=FILE runs one file.
SOAK_SECONDS ?= 600
TEST_ALL_TARGETS += test-servers

.PHONY: test-servers soak

test-servers:
	@scripts/need build test servers
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@config=$$(scripts/get-php 8.4-zts) && \
		$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/php-8.4-zts PHP_CONFIG="$$config" $(BUILD)/php-8.4-zts/sonde.so && \
		SONDE_TEST_ZTS_MODULE="$$("$$config" --prefix)/libphp.so" $(RUN_TESTS) $(or $(TESTS),tests/servers)

soak:
	@scripts/need build test servers
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@SOAK_SECONDS=$(SOAK_SECONDS) $(RUN_TESTS) tests/servers/soak.php
