# make test-runtimes   follows the advice on real language runtimes
# Debian lacks .NET and newer Pythons. They come from conda-forge where there is micromamba, and
# their tests are skipped elsewhere.

RUNTIMES ?= $(abspath $(BUILD))/runtimes
CONDA_RUNTIMES := python-3.12 python-3.13 dotnet-sdk-8

.PHONY: test-runtimes

test-runtimes: all $(if $(shell command -v micromamba),$(CONDA_RUNTIMES:%=$(RUNTIMES)/%))
	$(Q)bash .ci/install test runtimes
	PFZ_BUILD=$(abspath $(BUILD)) PFZ_RUNTIMES=$(RUNTIMES) $(PYTHON) -B -m pytest tests/runtimes $(PYTEST_ARGS)

$(RUNTIMES)/%:
	micromamba create -q -y -p $@ -c conda-forge $$(echo $* | sed 's/\(.*\)-/\1=/')
