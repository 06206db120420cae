# The checks of .ci/run that need the compiler's flags. `make tidy TIDY='src/base/*.c'` picks files.

# Workloads misbehave on purpose, and fixtures are data.
CHECKED_SOURCES := $(sort $(shell find src tests docs -name '*.c' -not -path 'tests/workloads/*' \
	-not -path 'tests/fixtures/*' -not -path '*/node_modules/*'))
TIDY ?= $(CHECKED_SOURCES)
TIDY_GOALS := $(addprefix tidy/,$(wildcard $(TIDY)))

.PHONY: objects compile tidy analyse $(TIDY_GOALS)

objects: $(call objects,$(filter src/%,$(CHECKED_SOURCES)))

compile: all $(call objects,$(CHECKED_SOURCES))

tidy: $(TIDY_GOALS)

# The analyser's usual budget of paths takes six times as long.
$(TIDY_GOALS): tidy/%:
	$(Q)clang-tidy --quiet $* -- -std=gnu11 -fno-caret-diagnostics $(ALL_CPPFLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=40000

# cppcheck knows neither cleanup attributes nor all of glibc, and misreads some compound literals and
# assignments in conditions. The checks that this spoils are left to clang's analyser, in `tidy`.
CPPCHECK_MISJUDGES := memleak resourceLeak uninitvar legacyUninitvar internalAstError \
	nullPointerRedundantCheck nullPointerArithmeticRedundantCheck

analyse:
	$(Q)cppcheck --quiet --error-exitcode=1 --std=c11 --library=posix --library=gnu --inline-suppr \
		--enable=warning,performance,portability $(CPPCHECK_MISJUDGES:%=--suppress=%) \
		-D__GNUC__ -D__linux__ -D__x86_64__ -D__BYTE_ORDER__=1234 -D__ORDER_BIG_ENDIAN__=4321 \
		-j $$(nproc) -Iinclude -Isrc src
