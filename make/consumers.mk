# make test-consumers   Chromium, PostgreSQL, pprof and Graphviz read what pfopen writes
# make lint-web         type-checks and lints the report's JavaScript
# Each first installs the packages that it lacks.

.PHONY: test-consumers lint-web

test-consumers: all
	$(Q)bash .ci/install test consumers
	PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/consumers $(PYTEST_ARGS)

# A Node.js that is not Debian's has to be told where Debian keeps its modules.
lint-web:
	$(Q)bash .ci/install web
	tsc --project src/view/html
	NODE_PATH=/usr/share/nodejs eslint --format unix src/view/html
