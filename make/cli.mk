# The command.
CLI_LIBRARIES := zlib libcurl jansson libxxhash libpcre2-8 sqlite3 libzstd libmicrohttpd
CLI_SOURCES := $(filter-out cli/run/loader/%,$(sort $(wildcard cli/*.c cli/*/*.c cli/*/*/*.c)))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
CLI_FLAGS = $(COMMON_FLAGS) -Icli -Iext $(shell pkg-config --cflags $(CLI_LIBRARIES))
CLI_LIBS = $(shell pkg-config --libs $(CLI_LIBRARIES)) -pthread -lm

all: $(BUILD)/sonde

$(BUILD)/sonde: $(CLI_OBJECTS)
	$(CC) $(CLI_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)
	$(SAY) "Built $@"

$(BUILD)/cli/%.o: cli/%.c $(BUILD)/cli/flags
	$(SAY) "  CC $<"
	@mkdir -p $(@D)
	$(CC) $(CLI_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/cli/flags: FORCE
	@pkg-config --print-errors --exists $(CLI_LIBRARIES) || { echo "scripts/need build installs what is missing." >&2; exit 1; }
	$(call remember,$(CC) $(CLI_FLAGS) $(CFLAGS))

-include $(CLI_OBJECTS:.o=.d)
