"""Every test runs in an empty folder that is also its home, away from the user's keys."""
import signal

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
