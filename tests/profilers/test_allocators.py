"""The heap profiles of jemalloc and tcmalloc, against jeprof and pprof."""
import json
import re
from pathlib import Path

import pytest

from canary import assert_clean, assert_found
from harness import ROOT, bundle, parse_folded, pfbundle, pfopen, run
from importing import imported, regroup

FOLDER = "moonshot-quince"
EVENTS = ["inuse_space", "inuse_objects", "alloc_space", "alloc_objects"]


def findings(path):
    return json.loads(pfopen(path, "--findings", "--json").out)["findings"]


def profiled(library, variable):
    program = Path(FOLDER, "hoard").resolve()
    program.parent.mkdir()
    run("gcc", "-g", ROOT / "tests/workloads/hoard.c", "-o", program, f"-l{library}")
    run("env", "-i", variable, program)
    path = max(Path.cwd().glob("*.heap"))
    assert_found(path.read_bytes(), [FOLDER])
    assert_clean(bundle(path), [FOLDER], ["keep_large"])
    return program, path


def assert_agree(path, event, table):
    """Their total for each function that allocates is our self weight."""
    theirs = {name: int(total) for total, name
              in re.findall(r"(\d+)B? +[\d.]+% +(keep_\w+|churn)$", table, re.MULTILINE)}
    text = pfopen(imported(path), "--folded", "--event", event).out
    ours = regroup(parse_folded(text), lambda frames: frames[-1])
    assert theirs["keep_large"] and theirs["keep_small"]
    for name in ("keep_large", "keep_small", "churn"):
        assert ours[name] == pytest.approx(theirs.get(name, 0), abs=1), (event, name)


def test_jemalloc():
    program, path = profiled("jemalloc", "MALLOC_CONF=prof:true,prof_final:true,prof_accum:true")
    for event in EVENTS:
        table = run("jeprof", "--text", "--show_bytes", f"--{event}", program, path).out
        assert_agree(path, event, table)


def test_tcmalloc():
    program, path = profiled("tcmalloc", "HEAPPROFILE=out")
    for event in EVENTS:
        table = run("go", "tool", "pprof", "-top", "-nodefraction=0", f"-sample_index={event}",
                    *["-unit=B"] * event.endswith("space"), program, path).out
        assert_agree(path, event, table)


def test_the_command_in_the_finding_on_memory_leads_to_the_code_that_leaks():
    run("gcc", "-g", "-O1", "-fno-inline", "-pthread", ROOT / "tests/fixtures/record/blame.c",
        "-o", "blame")
    pfbundle("--record", "--wall", "-o", "out.pfz", "--", "./blame", "memory", env={})
    finding, = (it for it in findings("out.pfz") if it["kind"] == "memory")
    run("sh", "-c", finding["command"].replace("PROGRAM", "./blame memory"), env={})
    newest = max(Path.cwd().glob("heap.*.heap"), key=lambda path: path.stat().st_mtime_ns)
    assert findings(bundle(newest))[0]["functions"][0] == "allocate"
