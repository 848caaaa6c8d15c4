# make fuzz [FUZZ_SECONDS=120]  runs libFuzzer on the reader and the exporters, then on the SQL normaliser, each for
# that long. Findings go to $(BUILD)/fuzz/.
FUZZ_SECONDS ?= 120
FUZZ_CFLAGS := -O1 -g -fno-sanitize-recover=all

.PHONY: fuzz

fuzz:
	@scripts/need build fuzz
	@$(MAKE) -s BUILD=$(BUILD)/fuzz CC=clang SANITIZE=fuzzer-no-link,address,undefined CFLAGS='$(FUZZ_CFLAGS)' \
		$(BUILD)/fuzz/fuzz-reader $(BUILD)/fuzz/fuzz-sql
	php tests/fuzz/seeds.php $(BUILD)/fuzz/corpus
	$(BUILD)/fuzz/fuzz-reader -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=10 -close_fd_mask=2 \
		-artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus
	mkdir -p $(BUILD)/fuzz/sql-corpus
	$(BUILD)/fuzz/fuzz-sql -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=10 -dict=tests/fuzz/sql.dict \
		-artifact_prefix=$(BUILD)/fuzz/sql- $(BUILD)/fuzz/sql-corpus

$(BUILD)/fuzz-reader: tests/fuzz/reader.c \
		$(filter $(addprefix $(BUILD)/cli/,util/% store/% history/% read/% analysis/% output/export/% output/json.o),$(CLI_OBJECTS))
	$(CC) $(CLI_FLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(CLI_LIBS)

$(BUILD)/fuzz-sql: tests/fuzz/sql.c $(wildcard ext/recording/sql*) ext/recording/token.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) -Iext $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.c,$^)
