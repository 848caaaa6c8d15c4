# make bench-diff [RECORDINGS=100]  measures the false alarms and misses of `sonde diff`, in a few minutes.
RECORDINGS ?= 100

.PHONY: bench-diff

bench-diff: all
	@BUILD=$(BUILD) php bench/diff_rates.php $(RECORDINGS)
