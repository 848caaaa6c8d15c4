# Other rule files extend the tests by appending to these variables, in any order:
#   TEST_NEEDS        files to build before the tests run
#   TEST_TARGETS      quick targets that `make test` runs first
#   TEST_ALL_TARGETS  slow targets that only `make test-all` runs
TEST_AREAS ?= tests/cli tests/agent tests/history tests/serve tests/ext
# How many files run at once. Many tests wait, so it is more than the cores; those that call alone() have the machine.
TEST_JOBS ?= $(shell expr $(JOBS) + 1)
RUN_TESTS = BUILD=$(BUILD) SONDE_TEST_PHP_CONFIG=$(PHP_CONFIG) php tests/run.php

.PHONY: test test-all

# Sub-makes, because the packages must be there before make asks php-config and pkg-config anything.
test:
	@scripts/need build test
	@$(MAKE) --no-print-directory -j$(JOBS) all $(TEST_NEEDS)
	@for target in $(TEST_TARGETS); do $(MAKE) --no-print-directory $$target || exit; done
	@$(RUN_TESTS) --jobs $(TEST_JOBS) $(TEST_AREAS)

test-all: test
	@for target in $(TEST_ALL_TARGETS); do $(MAKE) --no-print-directory $$target || exit; done
