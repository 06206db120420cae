# make bench [BENCH='recordings views ...'] [BENCH_DIR=...] [BENCH_RUNS=5]
# The recordings are kept in BENCH_DIR for the next run. The part `scale` runs only if it is named,
# and needs 10 GB there for a moment.

BENCH_DIR ?= $(BUILD)/bench
BENCH_RUNS ?= 5

.PHONY: bench
bench: all
	$(Q)$(PYTHON) -B tests/bench/bench.py $(BUILD) $(BENCH_DIR) $(BENCH_RUNS) $(BENCH)
