# The checks of .ci/run that need the compiler's flags. `make tidy TIDY='src/base/*.c'` picks files.

# Workloads misbehave on purpose, and fixtures are data.
CHECKED_SOURCES := $(sort $(shell find src tests docs -name '*.c' -not -path 'tests/workloads/*' \
	-not -path 'tests/fixtures/*' -not -path '*/node_modules/*'))
TIDY ?= $(CHECKED_SOURCES)
TIDY_GOALS := $(addprefix tidy/,$(wildcard $(TIDY)))

.PHONY: compile tidy analyse $(TIDY_GOALS)

compile: all $(call objects,$(CHECKED_SOURCES))

tidy: $(TIDY_GOALS)

$(TIDY_GOALS): tidy/%:
	@clang-tidy --quiet $* -- -std=gnu11 -fno-caret-diagnostics $(ALL_CPPFLAGS)

# cppcheck does not know that a cleanup attribute releases a variable, or reads it.
analyse:
	cppcheck --quiet --error-exitcode=1 --std=c11 --library=posix --library=gnu --inline-suppr \
		--enable=warning,performance,portability -j $$(nproc) \
		--suppress=memleak --suppress=resourceLeak \
		-D__GNUC__ -D__linux__ -D__x86_64__ -D__BYTE_ORDER__=1234 -D__ORDER_BIG_ENDIAN__=4321 \
		-Iinclude -Isrc src
