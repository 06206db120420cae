"""Every test runs in an empty folder that is also its home, away from the user's keys.

If PFZ_EXPECTED_SKIPS names a file of patterns, as it does in CI, any other skip is a failure.
"""
import os
import re
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

# A run that was started in the background ignores these, and the programs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "PFZ_IDENTITY", "NO_COLOR", "COLUMNS", "PERF_BUILDID_DIR",
                 "PFZ_SITE_POLICY"):
        monkeypatch.delenv(name, raising=False)


def fail_unexpected_skip(report):
    listing = os.environ.get("PFZ_EXPECTED_SKIPS")
    if not listing or not report.skipped or hasattr(report, "wasxfail"):
        return
    reason = report.longrepr[2]
    lines = Path(listing).read_text().splitlines()
    if not any(re.search(line, reason) for line in lines if line and not line.startswith("#")):
        report.outcome = "failed"
        report.longrepr = f"{reason}\nThis skip is not listed in {listing}."


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unexpected_skip((yield).get_result())
