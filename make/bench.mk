# make bench         every figure of docs/performance.md; about 45 minutes, on a machine that does nothing else
#   ONLY=TEXT        the benchmarks with TEXT in their name
#   VERSIONS=8.2 WORKLOADS=twig,deep PROFILERS=defaults,Datadog   narrow the tables
#   DATADOG=PATH EXCIMER=PATH   measure these extensions too, built for PHP 8.2
# make bench-budget  fails if the small loops have grown dearer
.PHONY: bench bench-budget

bench:
	@scripts/need build test servers clients bench bench-all
	@$(MAKE) --no-print-directory -j$(JOBS) all bench-build-8.2 bench-build-8.5
	@$(RUN_TESTS) $(filter-out bench/budget_bench.php,$(wildcard bench/*_bench.php)) $(if $(ONLY),--filter '$(ONLY)')

bench-budget:
	@scripts/need build test bench
	@$(MAKE) --no-print-directory -j$(JOBS) bench-build-8.2
	@$(RUN_TESTS) bench/budget_bench.php

bench-build-%: FORCE
	@config=$$(scripts/get-php $*) && $(MAKE) -s PHP_CONFIG=$$config BUILD=$(BUILD)/bench-$* \
		$(BUILD)/bench-$*/sonde.so $(BUILD)/bench-$*/sonde-callgrind.so

$(BUILD)/sonde-callgrind.so: bench/callgrind.c $(BUILD)/sonde.so
	$(CC) $(EXT_FLAGS) $(CFLAGS) -shared -Wl,-z,now -o $@ $(EXT_OBJECTS) $< -pthread -lrt -ldl \
		-Wl,--wrap=nanosleep,--wrap=syscall,--wrap=sonde_operations_begin_request
