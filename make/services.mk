# make test-services   records real servers and programs, after installing them

.PHONY: test-services

test-services: all
	$(Q)bash .ci/install test services
	PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/services $(PYTEST_ARGS)
