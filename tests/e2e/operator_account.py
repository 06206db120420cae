"""An ordinary user who has pfbundle and no perf. Under root that is nobody."""
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import FIXTURES, PFBUNDLE, info, parse_folded, pfopen, run

NOBODY = 65534


def setting(name, otherwise):
    path = Path("/proc/sys/kernel") / name
    return int(path.read_text()) if path.exists() else otherwise


def need_attaching():
    if setting("yama/ptrace_scope", 0):
        pytest.skip("Yama lets a user look only into children (kernel.yama.ptrace_scope)")


def seconds_in(path, function, *args):
    """The time of the stacks that hold the function, or of all if it is None."""
    stacks = parse_folded(pfopen(path, "--folded", *args).out)
    return sum(weight for stack, weight in stacks.items()
               if not function or function in stack.split(";")) / 1e9


def advice(path):
    return {item["key"] for item in info(path)["advice"]}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_until_blocked(pid):
    """Until all the threads of the process are asleep, and none has run since the last look."""
    looks = [None]

    def is_still():
        threads = sorted(Path(f"/proc/{pid}/task").iterdir())
        looks.append([line for thread in threads
                      for line in (thread / "status").read_text().splitlines()
                      if line.startswith("State:") or "ctxt_switches" in line])
        return looks[-1] == looks[-2] and looks[-1].count("State:\tS (sleeping)") == len(threads)

    wait_until(is_still)


class Operator:
    def __init__(self, home):
        self.home = home
        self.out = home / "out.pfz"
        # A recording holds the memory of what it records, so little is passed on.
        self.options = {"cwd": home, "env": {"PATH": str(home), "HOME": str(home)}}
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            self.options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        shutil.copy(PFBUNDLE, home)

    def build(self, source, *flags, name=None):
        run("cc", "-O2", "-g", "-pthread", *flags, FIXTURES / "record" / f"{source}.c",
            "-o", self.home / (name or source))

    def run(self, *command, env=None, **options):
        env = self.options["env"] | (env or {})
        return run(*command, **self.options | options | {"env": env})

    def record(self, *args, refused=None, **options):
        """Record into `out`, under a filter if `refused` is "events" or "both"."""
        under = ["./refuse", refused] if refused else []
        # LeakSanitizer itself needs ptrace.
        env = {"ASAN_OPTIONS": "detect_leaks=0"} if refused == "both" else None
        return self.run(*under, "./pfbundle", "--record", "-f", "-o", self.out, *args, env=env,
                        **options)

    def need_events(self):
        if "perf events are refused" in self.record("--", "./busy", "0.05", status=None).err:
            pytest.skip("perf events are refused to users (see kernel.perf_event_paranoid)")

    @contextlib.contextmanager
    def started(self, *command):
        """A program that is ready once it prints a line and blocks, and ends with its input."""
        with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, start_new_session=True,
                              **self.options) as child:
            try:
                assert child.stdout.readline()
                wait_until_blocked(child.pid)
                yield child
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)


@contextlib.contextmanager
def new_operator():
    # A socket's path must be short, and pytest's folders are closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        operator = Operator(Path(home))
        operator.build("refuse")
        operator.build("busy", "-O1", "-fno-omit-frame-pointer")
        if "so is reading" in operator.record("--wall", "--", "./busy", "0.05", status=None).err:
            pytest.skip("neither perf events nor reading a process are allowed here")
        yield operator
