# make test-profilers   pfbundle reads what node, Chromium, the JDK, allocators and debuggers write
# It first installs the packages that it lacks. Debian lacks py-spy and a current JDK. They come
# from conda-forge where there is micromamba, and their tests are skipped elsewhere.

RUNTIMES ?= $(abspath $(BUILD))/runtimes
CONDA_PROFILERS := py-spy-0.4 openjdk-25

.PHONY: test-profilers

test-profilers: all $(if $(shell command -v micromamba),$(CONDA_PROFILERS:%=$(RUNTIMES)/%))
	$(Q)bash .ci/install test profilers
	PFZ_BUILD=$(abspath $(BUILD)) PFZ_RUNTIMES=$(RUNTIMES) $(PYTHON) -B -m pytest tests/profilers $(PYTEST_ARGS)
