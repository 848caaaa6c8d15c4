# Tests of operations against real databases, caches and web servers on loopback. TESTS=FILE runs one file.
TEST_ALL_TARGETS += test-clients

.PHONY: test-clients

test-clients:
	@scripts/need build test clients
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(RUN_TESTS) --jobs $(TEST_JOBS) $(or $(TESTS),tests/clients)
