# make setup GOAL...   first installs what those goals need; alone, what the tests need

SETUP_GOALS := $(or $(filter-out setup,$(MAKECMDGOALS)),test)

.PHONY: setup
setup:
	$(Q)bash .ci/install build $(if $(filter test% bench%,$(SETUP_GOALS)),test) \
		$(filter static deb fuzz bench,$(SETUP_GOALS))

# This starts a make of its own, which does not know to wait.
fuzzers: | $(filter setup,$(MAKECMDGOALS))
