# make test-runtimes   follows the advice on real language runtimes
# make test-pythons    reads the frames of each version of CPython
# Debian lacks .NET and newer Pythons. They come from conda-forge where there is micromamba, and
# their tests are skipped elsewhere.

RUNTIMES ?= $(abspath $(BUILD))/runtimes
CONDA_RUNTIMES := python-3.12 python-3.13 dotnet-sdk-8
CONDA_PYTHONS := $(addprefix python-3.,9 10 11 12 13 14) py-spy-0
PYTHON_TESTS := tests/runtimes/test_python_versions.py

.PHONY: test-runtimes test-pythons

test-runtimes: all $(if $(shell command -v micromamba),$(CONDA_RUNTIMES:%=$(RUNTIMES)/%))
	$(Q)bash .ci/install test runtimes
	PFZ_BUILD=$(abspath $(BUILD)) PFZ_RUNTIMES=$(RUNTIMES) $(PYTHON) -B -m pytest tests/runtimes \
		--ignore $(PYTHON_TESTS) $(PYTEST_ARGS)

test-pythons: all $(if $(shell command -v micromamba),$(CONDA_PYTHONS:%=$(RUNTIMES)/%))
	$(Q)bash .ci/install test
	PFZ_BUILD=$(abspath $(BUILD)) PFZ_RUNTIMES=$(RUNTIMES) $(PYTHON) -B -m pytest $(PYTHON_TESTS) $(PYTEST_ARGS)

$(RUNTIMES)/%:
	micromamba create -q -y -p $@ -c conda-forge $$(echo $* | sed 's/\(.*\)-/\1=/')
