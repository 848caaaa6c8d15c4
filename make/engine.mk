# make test-engine  runs PHP's own tests with and without Sonde. It takes long, so test-all leaves it out.
ENGINE_VERSIONS ?= 8.2 8.4-zts
ENGINE_MODES ?= signal interrupt jit
ENGINE_CLIENTS := pdo pdo_sqlite sqlite3 mysqli curl session
ENGINE_SUITES ?= Zend/tests tests $(patsubst %,ext/%/tests,standard spl pcntl ffi opcache $(ENGINE_CLIENTS))

.PHONY: test-engine

test-engine:
	@scripts/need build test clients
	@status=0; for version in $(ENGINE_VERSIONS); do \
		build=$(BUILD)/engine/$$version; \
		$(MAKE) -s -j$(JOBS) BUILD=$$build PHP_CONFIG=$$(scripts/get-php $$version) $$build/sonde.so || exit; \
		for mode in $(ENGINE_MODES); do \
			scripts/test-engine $$version $$mode $$build/sonde.so $(JOBS) $(ENGINE_SUITES) || status=1; \
		done; \
	done; exit $$status

# What tests/ext sets against the extension.
EXT_TEST_NEEDS += $(BUILD)/hostile.so $(BUILD)/refuse

$(BUILD)/hostile.so: tests/ext/hostile/hostile.c $(BUILD)/ext/flags
	$(CC) $(COMMON_FLAGS) $(PHP_INCLUDES) $(CFLAGS) -fPIC -shared -o $@ $< -pthread -ldl

$(BUILD)/refuse: tests/ext/hostile/refuse.c
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize=%,$(COMMON_FLAGS)) $(CFLAGS) -o $@ $<
