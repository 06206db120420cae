"""Failed allocations, core dumps, the network and the build's own defences."""
import os
import re
import resource
import select
import socket
import subprocess
from pathlib import Path

import pytest

from harness import FIXTURES, PFBUNDLE, PFOPEN, ROOT, need_perf, pfbundle, run
from machine import need_plain_build, traced

GOLDEN = FIXTURES / "bundle"
KEY = GOLDEN / "test-identity.txt"
RECORDING = FIXTURES / "perf/demo-dwarf.data"
SYMFS = FIXTURES / "perf/root"
# Each of these crashes on a few of its own failed allocations. No output may come of that either.
CARELESS = r"failed an allocation of .*/lib(archive|jansson|pcre2-8)\.so"
# ALLOCATION_TRIALS=1000000 tries every one.
TRIALS = int(os.environ.get("ALLOCATION_TRIALS", 70))


@pytest.fixture(scope="module")
def preload(tmp_path_factory):
    need_plain_build()
    library = tmp_path_factory.mktemp("faults") / "fail_allocation.so"
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", ROOT / "tests/faults/fail_allocation.c", "-o",
        library)
    return library


@pytest.mark.parametrize("command", [
    (PFBUNDLE, GOLDEN / "plain.pfz", "in.folded", "--pseudonym-key", KEY, "--rule",
     "pseudonym function ^work", "--map", "out.map", "-o", "out.pfz"),
    (PFBUNDLE, GOLDEN / "plain.pfz", "--pseudonym-key", KEY, "--policy", "strict", "--process", ".",
     "--preview"),
    (PFBUNDLE, RECORDING, "--symfs", SYMFS, "--no-inline", "--jobs", "1", "-o", "out.pfz"),
    (PFOPEN, GOLDEN / "message.txt", "-i", KEY, "{main}..{parse}", "--tree", "--html", "out.html"),
    (PFOPEN, GOLDEN / "plain.pfz", "--diff", GOLDEN / "plain.pfz", "--hist", "--json"),
], ids=["bundle", "preview", "recording", "open", "diff"])
def test_a_failed_allocation_gives_the_whole_result_or_an_error_and_nothing(command, preload):
    Path("in.folded").write_text("main;work 7\n")
    fail_allocations(command, preload, TRIALS)


def test_no_failed_allocation_changes_a_manifest_as_it_is_written_and_read(preload):
    event = "probe:" + "_".join(["long"] * 20)
    Path("in.txt").write_text(f"app 1 1.000000: {event}:\n\t1100 main+0x10 (/opt/app)\n\n")
    command = (PFBUNDLE, "in.txt", "--policy", "internal", "--preview")
    assert event in run(*command).out
    fail_allocations(command, preload, 1000000)


def fail_allocations(command, preload, trials):
    def attempt(number):
        done = run(*command, status=None,
                   env={**os.environ, "LD_PRELOAD": str(preload), "FAIL_ALLOCATION": str(number)})
        made = {path: path.read_bytes() for path in Path().iterdir() if path.stem != "in"}
        for path in made:
            path.unlink()
        return done, made

    good, files = attempt(0)
    assert good.returncode == 0, good.err
    count = int(re.search(r"allocations: (\d+)", good.err)[1])
    failures = 0
    for number in range(1, count + 1, max(1, count // trials)):
        done, made = attempt(number)
        if done.returncode < 0 and re.search(CARELESS, done.err):
            assert (done.stdout, made) == (b"", {})
            continue
        failures += done.returncode
        outcome = (done.returncode, done.stdout, made)
        assert outcome in ((0, good.stdout, files), (1, b"", {})), f"{number}: {done.err}"
        assert done.returncode == 0 or "memory" in done.err, f"{number}: {done.err}"
    assert failures


def allow_core_dumps():
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))


@pytest.mark.parametrize("command", [(PFBUNDLE, "--preview"), (PFOPEN,)], ids=["bundle", "open"])
def test_core_dumps_are_off(command):
    os.mkfifo("pipe")
    with subprocess.Popen([*command, "pipe"], preexec_fn=allow_core_dumps) as process, \
            open("pipe", "w"):
        limits = Path(f"/proc/{process.pid}/limits").read_text()
        process.kill()
    assert re.search(r"Max core file size +0 ", limits)
    assert "PR_SET_DUMPABLE" in traced(["-e", "trace=prctl"], command[0], "--version").trace


@pytest.mark.live
def test_a_recorded_command_has_its_usual_core_limit():
    need_plain_build()
    need_perf()
    script = "ulimit -c; i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"
    options = dict(preexec_fn=allow_core_dumps, env={"PATH": "/usr/bin:/bin", "HOME": os.getcwd()})
    recorded = pfbundle("--record", "-o", "out.pfz", "--", "sh", "-c", script, **options)
    assert recorded.out == run("sh", "-c", "ulimit -c", **options).out


def stays_offline(*commands):
    """Run commands where every variable that could name a server names a listener of our own."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        env = dict.fromkeys(("DEBUGINFOD_URLS", "http_proxy", "https_proxy", "ALL_PROXY"), url)
        for command in commands:
            trace = traced(["-e", "trace=%network,execve"], *command, env=env).trace
            assert re.findall(r"^\d+ +(\w+)\(", trace, re.M) == ["execve"], trace
        assert select.select([listener], [], [], 0)[0] == []


def test_no_socket_is_opened_for_a_bundle_with_unnamed_code():
    Path("debug").mkdir()
    stays_offline((PFBUNDLE, GOLDEN / "encrypted.pfz", "-i", KEY, "-o", "out"),
                  (PFOPEN, "out", "--debug-dir", "debug", "--hist"), (PFOPEN, "--keygen"))


def test_no_socket_is_opened_for_a_recording_whose_files_are_missing():
    Path("empty").mkdir()
    stays_offline((PFBUNDLE, RECORDING, "--preview"),
                  (PFBUNDLE, RECORDING, "--symfs", "empty", "--preview"),
                  (PFBUNDLE, RECORDING, "--symfs", SYMFS, "--preview"))


@pytest.mark.parametrize("program", [PFBUNDLE, PFOPEN], ids=lambda path: path.name)
def test_the_programs_are_built_hardened(program):
    need_plain_build()
    facts = run("readelf", "--wide", "--dynamic", "--segments", "--dyn-syms", program).out
    assert all(word in facts for word in ("BIND_NOW", "PIE", "GNU_RELRO", "__stack_chk_fail"))
    assert re.search(r"GNU_STACK .* RW ", facts)
