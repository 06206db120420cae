"""One run gives the same numbers, whichever tool's output of it is read."""
import platform
import re
from pathlib import Path

import pytest

from canary import assert_clean, assert_found
from harness import (FIXTURES, folded, need, need_perf, parse_folded, pfopen, record,
                     record_false_frames, run)
from importing import imported, regroup, self_shares, totals

pytestmark = [pytest.mark.live, pytest.mark.accuracy]
OURS = ("leaf", "parse", "render", "worker", "main")
SCRIPT_LAYOUTS = [
    "", "--header --ns", "-F comm,ip,sym", "-F ip,sym,dso", "-F comm,tid,period,event,ip,sym",
    "-F +pid,+misc", "-F +srcline", "-F +insn", "--show-task-events --show-mmap-events"]
REPORT_LAYOUTS = [
    "", "-g", "--no-children", "--no-children --sort symbol,dso --header",
    "--header --call-graph=callee", "--no-children -g caller -n --show-total-period",
    "--no-children -g fractal", "--no-children -g flat", "-g folded", "-g graph,0,period",
    "--hierarchy --no-children", "--sort pid,sym", "--stdio-color always", "-q", "-v"]


def build(folder, *flags):
    need("gcc")
    source = FIXTURES / "inputs" / "busy.c"
    run("gcc", "-O0", "-g", "-pthread", source, "-o", folder / "busy", *flags)
    return folder / "busy"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    need_perf()
    folder = tmp_path_factory.mktemp("live")
    return record(build(folder), options=["-g", "-F", "997"], event="cpu-clock:u",
                  output=folder / "perf.data")


def text_of(recording, *words):
    return run("perf", *words, "-i", recording).stdout


def our_shares(path):
    """Percentages by the workload's own frames, which every tool names alike."""
    stacks = parse_folded(pfopen(path, "--folded").out)
    groups = regroup(stacks, lambda frames: tuple(name for name in frames if name in OURS))
    shares = {stack: 100 * weight / sum(stacks.values()) for stack, weight in groups.items()}
    return self_shares(stacks), shares


def assert_same_shares(path, recording, rounding, pruning):
    want_self, want_stacks = our_shares(imported(recording, "--no-inline"))
    got_self, got_stacks = our_shares(path)
    assert want_self["leaf"] > 0
    for name in OURS:
        assert got_self[name] == pytest.approx(want_self[name], abs=rounding), name
    for stack, share in want_stacks.items():
        assert got_stacks.get(stack, 0) == pytest.approx(share, abs=pruning), stack


@pytest.mark.parametrize("layout", SCRIPT_LAYOUTS)
def test_perf_script_agrees_with_the_recording(recording, layout):
    path = imported(text_of(recording, "script", "--no-inline", *layout.split()))
    assert_same_shares(path, recording, rounding=0.001, pruning=0.001)
    assert sum(folded(path).values()) == totals(imported(recording))["cpu-clock:u"][0]


@pytest.mark.parametrize("layout", REPORT_LAYOUTS)
def test_perf_report_agrees_with_the_recording(recording, layout):
    path = imported(text_of(recording, "report", "--no-inline", "--stdio", *layout.split()))
    assert_same_shares(path, recording, rounding=0.03, pruning=1.1)


def test_memory_that_perf_prints_as_frames_stays_behind():
    secret = "Kq7#xZp9"
    data = record_false_frames(secret)
    for words in (["script"], ["report", "--stdio", "-g"]):
        text = text_of(data, *words)
        assert_found(text, [secret])
        assert_clean(imported(text), [secret], ["main"])


def profile_with_gperftools(tmp_path):
    need("gcc")
    if "/" not in run("gcc", "-print-file-name=libprofiler.so").out:
        pytest.skip("libprofiler is not installed")
    program = build(tmp_path, "-Wl,--no-as-needed", "-lprofiler")
    run("env", "-i", "CPUPROFILE=cpu.prof", "CPUPROFILE_FREQUENCY=1000", program)
    return program


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 code is examined")
def test_a_profile_that_was_copied_after_a_rebuild_takes_no_names_from_it(tmp_path):
    program = profile_with_gperftools(tmp_path)
    inode = program.stat().st_ino
    Path("copy.prof").write_bytes(Path("cpu.prof").read_bytes())
    assert any("leaf" in stack for stack in folded(imported(Path("copy.prof"))))
    Path("next").mkdir()
    program.write_bytes(build(Path("next"), "-O1", "-fno-inline").read_bytes())
    assert program.stat().st_ino == inode
    Path("copy.prof").write_bytes(Path("cpu.prof").read_bytes())
    frames = {name for stack in folded(imported(Path("copy.prof"))) for name in stack.split(";")}
    assert "[busy]" in frames and not frames & set(OURS)


def test_gperftools_agrees_with_google_pprof(tmp_path):
    need("google-pprof")
    program = profile_with_gperftools(tmp_path)
    table = run("google-pprof", "--text", program, "cpu.prof").out
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% (\S+)", table, re.MULTILINE)
    want = {name: (int(own), int(total)) for own, total, name in rows if name in OURS}
    stacks = folded(imported(Path("cpu.prof")))
    got = {name: (regroup(stacks, lambda frames: frames[-1])[name],
                  regroup(stacks, lambda frames: name in frames)[True]) for name in want}
    assert got == want and "leaf" in want
    assert f"Total: {sum(stacks.values())} samples" in table
    assert all(stack.startswith("busy;") for stack in stacks)
