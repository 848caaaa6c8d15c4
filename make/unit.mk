# make test-unit  runs tests/unit/*_test.c, which test with cmocka code that needs no PHP.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_NEEDS += $(UNIT_TESTS)
TEST_TARGETS += test-unit

.PHONY: test-unit

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test >$$test.log 2>&1 || { cat $$test.log; exit 1; }; done
	@[ -z "$$SONDE_TEST_SKIPS" ] || ! grep '^\[  SKIPPED \]' $(^:=.log)
	@echo "$$(cat $(^:=.log) | grep -c '^\[       OK \]') unit tests passed"

# An archive, so that a test links only what it uses.
$(BUILD)/tests/unit/sonde.a: $(EXT_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/unit/%_test: tests/unit/%_test.c $(BUILD)/tests/unit/sonde.a
	$(CC) $(COMMON_FLAGS) -Iext $(CFLAGS) $(LDFLAGS) -MMD -MP -o $@ $< $(word 2,$^) -lcmocka -pthread -lm

# The tests of the command's code. That of jobs sets the clock, and is its own child.
$(BUILD)/tests/unit/jobs_test: $(BUILD)/cli/serve/jobs.o $(BUILD)/cli/serve/spawn.o
$(BUILD)/tests/unit/pace_test: $(BUILD)/cli/archive/pace.o
$(BUILD)/tests/unit/jobs_test: private WRAP := -Wl,--wrap=units_monotonic
$(BUILD)/tests/unit/jobs_test $(BUILD)/tests/unit/pace_test: $(BUILD)/%: %.c $(filter $(BUILD)/cli/util/%,$(CLI_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(CLI_FLAGS) $(CFLAGS) $(LDFLAGS) $(WRAP) -MMD -MP -o $@ $(filter %.c %.o,$^) -lcmocka $(CLI_LIBS)

-include $(UNIT_TESTS:=.d)
