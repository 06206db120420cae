# make bench [BENCH='recordings scale growth text runtimes views merge'] [BENCH_DIR=...] [BENCH_RUNS=5]
# The recordings are kept in BENCH_DIR for the next run. `scale` needs 20 GB there for a moment.

BENCH_DIR ?= $(BUILD)/bench
BENCH_RUNS ?= 5

.PHONY: bench
bench: all
	$(Q)$(PYTHON) -B tests/bench/bench.py $(BUILD) $(BENCH_DIR) $(BENCH_RUNS) $(BENCH)
