# The extension, built without phpize so that several PHPs can be built for side by side.
# DEBUG_STATS=1 is --enable-sonde-debug-stats. STRESS=1 fires the walker 30,000 times a second, for tests.
EXT_SOURCES := $(sort $(wildcard ext/*.c ext/*/*.c))
EXT_OBJECTS := $(EXT_SOURCES:%.c=$(BUILD)/%.o)
PHP_INCLUDES = $(eval PHP_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes)))$(PHP_INCLUDES)
# -fno-plt saves the heap hook a jump, and -z now keeps the dynamic linker out of the signal handler.
EXT_FLAGS = $(COMMON_FLAGS) -fPIC -fvisibility=hidden -fno-plt -fno-strict-aliasing -Wno-missing-field-initializers -Iext $(PHP_INCLUDES) \
	-DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 $(if $(DEBUG_STATS),-DSONDE_DEBUG_STATS) $(if $(STRESS),-DSONDE_STRESS)

all: $(BUILD)/sonde.so

$(BUILD)/sonde.so: $(EXT_OBJECTS)
	$(CC) $(EXT_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $^ -pthread -lrt -ldl
	$(SAY) "Built $@"

$(BUILD)/ext/%.o: ext/%.c $(BUILD)/ext/flags
	$(SAY) "  CC $<"
	@mkdir -p $(@D)
	$(CC) $(EXT_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/ext/flags: FORCE
	@command -v $(PHP_CONFIG) >/dev/null || { echo "No $(PHP_CONFIG): scripts/need build installs PHP's headers." >&2; exit 1; }
	$(call remember,$(CC) $(EXT_FLAGS) $(CFLAGS) $(shell $(PHP_CONFIG) --version))

-include $(EXT_OBJECTS:.o=.d)
