# make fuzz [FUZZ='bundle age'] [FUZZ_SECONDS=60]   fuzzes each fuzz_NAME.c; -j runs several at once
# make test-seeds                                   replays seeds/NAME/, as `make test` does
# What a run finds is left in $(BUILD)/fuzz/found/. Once it is mended, add it to the seeds.

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
# 0 is a new one each time.
FUZZ_SEED ?= 0
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_SUPPORT := $(filter-out tests/fuzz/fuzz_% tests/fuzz/replay.c,$(wildcard tests/fuzz/*.c))
FUZZ_PARTS = $(BUILD)/obj/tests/fuzz/fuzz_%.o $(call objects,$(FUZZ_SUPPORT)) $(INTERNALS)

.PHONY: fuzz fuzzers test-seeds $(FUZZ:%=fuzz-%) $(FUZZ:%=replay-%)

$(FUZZ:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: $(FUZZ_PARTS)
	@echo "  LINK  $@"
	$(Q)$(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzzers:
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		HARDENING=-fPIE $(FUZZ:%=$(BUILD)/fuzz/fuzz_%)

fuzz: $(FUZZ:%=fuzz-%)

$(FUZZ:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(BUILD)/fuzz/corpus/$* $(BUILD)/fuzz/found
	$(Q)$(BUILD)/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -seed=$(FUZZ_SEED) \
		-timeout=30 -rss_limit_mb=2560 \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		-artifact_prefix=$(BUILD)/fuzz/found/$*- $(BUILD)/fuzz/corpus/$* tests/fuzz/seeds/$* \
		2>$(BUILD)/fuzz/$*.log || { tail -n 80 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "  FUZZ  $*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

$(FUZZ:%=$(BUILD)/tests/replay_%): $(BUILD)/tests/replay_%: $(BUILD)/obj/tests/fuzz/replay.o $(FUZZ_PARTS)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

test: test-seeds
test-seeds: $(FUZZ:%=replay-%)

$(FUZZ:%=replay-%): replay-%: $(BUILD)/tests/replay_%
	$(Q)$< $(wildcard tests/fuzz/seeds/$*/*)
