"""Running both programs, and perf, from tests."""
import functools
import itertools
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PFZ_BUILD", ROOT / "build"))
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = ROOT.parent / "shared" / "data"
PFBUNDLE = BUILD / "pfbundle"
PFOPEN = BUILD / "pfopen"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")
# The second line is for a kernel without perf events, and for Ubuntu's wrapper without its perf.
PERF_REFUSED = re.compile("perf_event_paranoid|No permission|Operation not permitted"
                          "|Function not implemented|perf not found for kernel")
_serial = itertools.count()


def run(*command, status=0, stdin=b"", timeout=300, **options):
    """Run a command and check its status (None takes any). The result has .out and .err text."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    done = subprocess.run(words, input=data, capture_output=True, timeout=timeout, **options)
    done.out = done.stdout.decode(errors="surrogateescape")
    done.err = done.stderr.decode(errors="surrogateescape")
    assert "Sanitizer" not in done.err and "runtime error:" not in done.err, done.err
    assert status is None or done.returncode == status, f"{words}: {done.returncode}: {done.err}"
    return done


def pfbundle(*args, **options):
    return run(PFBUNDLE, *args, **options)


def pfopen(*args, **options):
    return run(PFOPEN, *args, **options)


def bundle(*args, **options):
    """Run pfbundle, and return the new bundle's path."""
    path = Path(f"bundle-{next(_serial)}.pfz").resolve()
    pfbundle(*args, "-o", path, **options)
    return path


def bundle_of(folded_text, *args):
    return bundle("-", "--from", "folded", *args, stdin=folded_text)


def parse_folded(text):
    stacks = Counter()
    for line in text.split("\n"):
        if line:
            stack, count = line.rsplit(" ", 1)
            stacks[stack] += int(count)
    return stacks


def folded(path, *args):
    """The stacks of a bundle, as {"program;root;leaf": samples}."""
    return parse_folded(pfopen(path, "--folded", "--weight", "samples", *args).out)


def info(path, *args):
    return json.loads(pfopen(path, "--info", "--json", *args).out)


def contents(path):
    """All the bytes of a plain bundle's tar, from the stock decompressor."""
    return run("zstd", "-dc", path).stdout


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def _perf_record(output, options, command, env):
    # A recording holds the memory of what it records, so that starts with an empty environment.
    variables = {"PATH": "/usr/bin:/bin", "HOME": str(Path(output).resolve().parent), **env}
    return ["env", "-i", *(f"{name}={value}" for name, value in variables.items()),
            "perf", "record", "-q", "-o", output, *options, "--", *command]


@functools.cache
def _allowed_options():
    """What perf needs in order to record call chains here, or None if the kernel refuses it."""
    with tempfile.TemporaryDirectory() as folder:
        for extra in ([], ["--user-callchains"]):
            options = ["-e", "cpu-clock", "-g", *extra]
            command = _perf_record(f"{folder}/perf.data", options, ["true"], {})
            done = run(*(word for word in command if word != "-q"), status=None)
            if done.returncode == 0:
                return extra
    assert PERF_REFUSED.search(done.err), f"perf cannot record, for no known reason: {done.err}"
    return None


def need_perf():
    need("perf")
    if _allowed_options() is None:
        pytest.skip("no permission to profile (see kernel.perf_event_paranoid)")


def record(*command, options=("--call-graph", "dwarf"), event="cpu-clock", output="perf.data",
           env=None):
    """Record a command that the test starts, or skip the test. Returns the recording's path."""
    need_perf()
    chains = _allowed_options() if {"-g", "--call-graph"} & set(options) else []
    run(*_perf_record(output, ["-e", event, *options, *chains], command, env or {}))
    return Path(output).resolve()


def record_false_frames(secret):
    """A recording in which the kernel took the eight bytes of `secret` for a return address."""
    need("cc")
    if platform.machine() != "x86_64":
        pytest.skip("the workload holds x86-64 code")
    run("cc", "-O1", FIXTURES / "inputs" / "false_frames.c", "-o", "false_frames")
    return record(Path("false_frames").resolve(), secret * 2, options=["-g"], event="cpu-clock:u")
