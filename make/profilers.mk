# make test-profilers   pfbundle reads what node, Chromium, the JDK, jemalloc and tcmalloc write
# It first installs the packages that it lacks.

.PHONY: test-profilers

test-profilers: all
	$(Q)bash .ci/install test profilers
	PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/profilers $(PYTEST_ARGS)
