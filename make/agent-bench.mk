# make bench-agent [MINUTES=12] [PATHS=1000]  measures the agent while 200 generated workers record in real time.
MINUTES ?= 12
PATHS ?= 1000

.PHONY: bench-agent

bench-agent: $(BUILD)/sonde $(BUILD)/make_spool
	@BUILD=$(BUILD) php bench/agent.php 200 $(MINUTES) $(PATHS)
