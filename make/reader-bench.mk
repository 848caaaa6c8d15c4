# make bench-reader [WORKERS=64]  times the reading verbs on a generated hour of a web server.
# make bench-history               archives and serves a generated month, which takes over half an hour.
WORKERS ?= 64

.PHONY: bench-reader bench-history

bench-reader: $(BUILD)/sonde $(BUILD)/make_spool
	@BUILD=$(BUILD) php bench/reader.php $(WORKERS)

bench-history: $(BUILD)/sonde $(BUILD)/make_spool
	@BUILD=$(BUILD) php bench/history.php

$(BUILD)/make_spool: bench/make_spool.c $(filter $(BUILD)/cli/util/%,$(CLI_OBJECTS))
	$(CC) $(CLI_FLAGS) $(CFLAGS) -o $@ $^ $(CLI_LIBS)
