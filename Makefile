# make setup demo   installs what is missing, builds, and shows a bundle's histogram
# make setup test   the unit and end-to-end tests
# Other targets live beside what they serve, in the *.mk files included at the end.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The distribution's interpreter, for that is where its pytest package goes.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

PACKAGES := libsodium libarchive liblzma libzstd libdw libelf libpcre2-8 jansson expat zlib libdeflate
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
ALL_CFLAGS = -std=gnu11 -pthread -ffunction-sections -fdata-sections \
	-ffile-prefix-map=$(CURDIR)=. $(WARNINGS) $(HARDENING) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed,--gc-sections $(LINK_HARDENING) $(CFLAGS) $(LDFLAGS)
LIBS = $(PACKAGE_LIBS) -liberty -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIB_SOURCES := $(sort $(shell find src -name '*.c' -not -path 'src/cli/*'))
CLI_SHARED := $(wildcard src/cli/*.c)
PROGRAMS := $(patsubst src/cli/%/main.c,$(BUILD)/%,$(wildcard src/cli/*/main.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))

.PHONY: all demo test test-unit test-e2e clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(BUILD)/libpfz.a

# With `setup` among the goals, nothing is compiled before it ends, even under -j.
$(BUILD)/obj/%.o: %.c Makefile | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
	@sed -n 's|^PFZ_EMBED(.*"\(.*\)".*|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(BUILD)/libpfz.a: $(call objects,$(LIB_SOURCES))
	@echo "  AR    $@"
	@rm -f $@
	@$(AR) qcsD $@ $^

$(PROGRAMS): $(BUILD)/%: $$(call objects,$$(wildcard src/cli/$$*/*.c) $(CLI_SHARED)) $(BUILD)/libpfz.a
	@echo "  LINK  $@"
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(call objects,$(UNIT_SUPPORT)) $(BUILD)/libpfz.a
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

# The key and the bundle stay in the build folder, away from the user's own.
demo: all
	@rm -rf $(BUILD)/demo && mkdir -p $(BUILD)/demo
	$(BUILD)/pfopen --keygen -o $(BUILD)/demo/key >$(BUILD)/demo/key.pub
	$(BUILD)/pfbundle --redact tests/fixtures/perf/demo-dwarf.data --symfs tests/fixtures/perf/root \
		-R $(BUILD)/demo/key.pub -o $(BUILD)/demo/safe.pfz
	$(BUILD)/pfopen $(BUILD)/demo/safe.pfz -i $(BUILD)/demo/key --hist

test: test-unit test-e2e

test-unit: $(UNIT_TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

# make test-e2e PYTEST_ARGS='-k matcher' runs some of them.
test-e2e: all
	PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/e2e $(PYTEST_ARGS)

clean:
	rm -rf $(BUILD)

include $(wildcard .ci/*.mk src/cli/*.mk tests/*/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
