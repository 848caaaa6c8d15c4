# The extension's tests: the other builds that they load, and the other PHPs that they run on.
# TEST_LONG=1 in the environment runs their slow, exact form.
MATRIX ?= 8.1 8.2 8.4-zts 8.5

# Other rule files append what tests/ext needs for each PHP.
EXT_TEST_NEEDS += $(BUILD)/debug-stats/sonde.so $(BUILD)/stress/sonde.so
TEST_NEEDS += $(EXT_TEST_NEEDS)
TEST_ALL_TARGETS += test-matrix

.PHONY: test-ext test-matrix

$(BUILD)/debug-stats/sonde.so: FORCE
	@$(MAKE) --no-print-directory BUILD=$(@D) DEBUG_STATS=1 $@

$(BUILD)/stress/sonde.so: FORCE
	@$(MAKE) --no-print-directory BUILD=$(@D) STRESS=1 $@

# The command must have been built, or copied into $(BUILD).
test-ext:
	@$(MAKE) --no-print-directory -j$(JOBS) $(BUILD)/sonde.so $(EXT_TEST_NEEDS)
	@$(RUN_TESTS) --jobs $(TEST_JOBS) $(or $(TESTS),tests/ext)

# One PHP at a time, even under -j.
test-matrix:
	@for php in $(MATRIX); do $(MAKE) --no-print-directory test-matrix-$$php || exit; done

# A copy of the command, because it looks for the extension beside itself.
test-matrix-%: $(BUILD)/sonde
	@echo "PHP $*"
	@install -D $< $(BUILD)/php-$*/sonde
	@config=$$(scripts/get-php $*) && TEST_LONG=$${TEST_LONG-1} \
		$(MAKE) --no-print-directory BUILD=$(BUILD)/php-$* PHP_CONFIG="$$config" \
		$(if $(findstring musl,$*),CC="$$(scripts/get-musl)/bin/cc") test-ext
