# Tests with real application servers and back ends, which Debian does not have. Each comes from PATH or a variable, and
# the run ends with a list of what ran and what was missing. TESTS=FILE runs one file.
.PHONY: test-real

test-real:
	@scripts/need build test servers frameworks
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BUILD)/stress/sonde.so
	@[ -z "$$SONDE_TEST_FRANKENPHP_CONFIG" ] || $(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/frankenphp \
		PHP_CONFIG="$$SONDE_TEST_FRANKENPHP_CONFIG" $(BUILD)/frankenphp/sonde.so
	@$(RUN_TESTS) $(or $(TESTS),tests/real)
