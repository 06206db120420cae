# make setup demo   installs what is missing, builds, and shows a bundle's histogram
# make setup test   the unit and end-to-end tests
# V=1 shows the commands. The other targets are in make/.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
Q := $(if $(filter 1,$(V)),,@)
# The distribution's interpreter, for that is where its pytest package goes.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# The usual goals use all cores, unless the command line has -j. Others, such as `clean all`, need their order.
ifeq ($(MAKELEVEL)$(filter-out setup all demo test,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

PACKAGES := libsodium libarchive liblzma libzstd libelf libpcre2-8 jansson expat zlib libdeflate
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition -Wformat=2 -Wno-format-nonliteral -Wvla \
	-Wwrite-strings -Wundef -Wno-missing-field-initializers $(if $(WERROR),-Werror)
HARDENING ?= -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong \
	-fstack-clash-protection -fPIE
LINK_HARDENING ?= -pie -Wl,-z,relro,-z,now,-z,noexecstack

# pkg-config is asked on first use, so that `make setup` can install it and the libraries first.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := $$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))$(PACKAGE_CFLAGS)
PACKAGE_LIBS = $(eval PACKAGE_LIBS := $$(shell $(PKG_CONFIG) --libs $(PACKAGES)))$(PACKAGE_LIBS)

ALL_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude -Isrc $(PACKAGE_CFLAGS) $(CPPFLAGS)
# objcopy cannot hide a symbol in the bytecode of link-time optimisation.
ALL_CFLAGS = -std=gnu11 -pthread -ffunction-sections -fdata-sections \
	-ffile-prefix-map=$(CURDIR)=. $(WARNINGS) $(HARDENING) $(CFLAGS) -fno-lto
ALL_LDFLAGS = -pthread -Wl,--as-needed,--gc-sections $(LINK_HARDENING) $(CFLAGS) $(LDFLAGS)
LIBS = $(PACKAGE_LIBS) -liberty -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIB_SOURCES := $(sort $(shell find src -name '*.c' -not -path 'src/cli/*'))
# The library with nothing hidden, for the programs and the tests.
INTERNALS := $(BUILD)/obj/internals.a
CLI_SHARED := $(wildcard src/cli/*.c)
PROGRAMS := $(patsubst src/cli/%/main.c,$(BUILD)/%,$(wildcard src/cli/*/main.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))

.PHONY: all demo test test-unit test-e2e test-accuracy clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(BUILD)/libpfz.a

# With `setup` among the goals, nothing is compiled before it ends, even under -j.
$(BUILD)/obj/%.o: %.c Makefile | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo "  CC    $<"
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
	$(Q)sed -n 's|^PFZ_EMBED(.*"\(.*\)".*|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(INTERNALS): $(call objects,$(LIB_SOURCES))
	@echo "  AR    $@"
	$(Q)rm -f $@
	$(Q)$(AR) qcsD $@ $^

# One object, in which only the functions that include/pfz names stay global. Its sections stay
# apart, so that --gc-sections leaves a program only what it calls.
$(BUILD)/libpfz.a: $(INTERNALS) $(wildcard include/pfz/*.h)
	@echo "  AR    $@"
	$(Q)grep -ohP '\bpfz_\w+(?=\()' $(filter %.h,$^) >$(BUILD)/obj/public.txt
	$(Q)$(CC) $(filter -m% --target=%,$(CFLAGS)) -r -nostdlib -o $(BUILD)/obj/pfz.o \
		-Wl,--unique,--force-group-allocation,--whole-archive $< -Wl,--no-whole-archive
	$(Q)$(OBJCOPY) --keep-global-symbols=$(BUILD)/obj/public.txt $(BUILD)/obj/pfz.o
	$(Q)rm -f $@
	$(Q)$(AR) qcsD $@ $(BUILD)/obj/pfz.o

$(PROGRAMS): $(BUILD)/%: $$(call objects,$$(wildcard src/cli/$$*/*.c) $(CLI_SHARED)) $(INTERNALS)
	@echo "  LINK  $@"
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(call objects,$(UNIT_SUPPORT)) $(INTERNALS)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

# The key and the bundle stay in the build folder, away from the user's own.
demo: all
	$(Q)rm -rf $(BUILD)/demo && mkdir -p $(BUILD)/demo
	$(BUILD)/pfopen --keygen -o $(BUILD)/demo/key >$(BUILD)/demo/key.pub
	$(BUILD)/pfbundle --redact tests/fixtures/perf/demo-dwarf.data --symfs tests/fixtures/perf/root \
		-R $(BUILD)/demo/key.pub -o $(BUILD)/demo/safe.pfz
	$(BUILD)/pfopen $(BUILD)/demo/safe.pfz -i $(BUILD)/demo/key --hist

test: test-unit test-e2e

test-unit: $(UNIT_TESTS)
	@status=0; for test in $^; do $$test >$$test.log 2>&1 || status=1; cat $$test.log; done; \
		exit $$status
	@[ -z "$$PFZ_EXPECTED_SKIPS" ] || ! grep -h '^\[  SKIPPED \] [a-z]' $(^:=.log) | \
		grep -vEf "$$PFZ_EXPECTED_SKIPS" || { echo "This skip was not expected."; exit 1; }

# make test-e2e PYTEST_ARGS='-k matcher' runs some of them.
# Tests that are marked `live` measure real processes, so they run after the others, one at a time.
# pytest's status is 5 if it selected no test, which is an error only if that happens both times.
PYTEST_E2E = PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/e2e $(PYTEST_ARGS)
test-e2e: all
	$(Q)$(PYTEST_E2E) -m 'not live' -n auto; others=$$?; $(PYTEST_E2E) -m 'live and not accuracy'; \
		case $$others$$? in 00 | 05 | 50) ;; *) exit 1 ;; esac

# These record for seconds each, and so would double the time of `make test`.
test-accuracy: all
	$(Q)$(PYTEST_E2E) -m accuracy

clean:
	rm -rf $(BUILD)

include $(wildcard make/*.mk tests/*/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
