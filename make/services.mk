# make test-services   records nginx and PostgreSQL, after installing them

.PHONY: test-services

test-services: all
	$(Q)bash .ci/install test services
	PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/services $(PYTEST_ARGS)
