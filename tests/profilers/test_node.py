"""The profiles that node writes."""
import json
from collections import Counter
from pathlib import Path

from canary import assert_clean, assert_found
from harness import bundle, folded, run
from importing import imported, regroup, totals

FOLDER, TOKEN, PATTERN = "moonshot-quince", "swordfish-tango", "zebrafinch"
SCRIPT = f"""
const kept = globalThis.kept = [];
class Ledger {{
  get total() {{ let sum = 0; for (let i = 0; i < 3e5; i++) sum += i % 7; return sum; }}
}}
function search(text) {{ return /{PATTERN}|(a|b)*c/.test(text); }}
function hoard() {{ for (let i = 0; i < 100; i++) kept.push(new Array(1000).fill(i)); }}
const sent = eval("(function sent() {{ return new Ledger().total; }})\\n"
                  + "//# sourceURL=https://example.org/a.js?key={TOKEN}");
for (let turn = 0; turn < 60; turn++) {{ sent(); search("ab".repeat(200)); hoard(); }}
setTimeout(() => kept.length, 100);
"""


def profiled(kind):
    Path(FOLDER).mkdir()
    Path(FOLDER, "job.js").write_text(SCRIPT)
    run("env", "-i", "PATH=/usr/bin:/bin", "node", f"--{kind}-prof", f"--{kind}-prof-name=out.txt",
        "--max-inlined-bytecode-size=0", f"{FOLDER}/job.js")
    return Path("out.txt"), json.loads(Path("out.txt").read_text())


def test_each_sample_of_a_cpu_profile_is_counted_for_its_function():
    path, profile = profiled("cpu")
    names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}
    theirs = Counter(names[id] for id in profile["samples"])
    ours = regroup(folded(bundle(path)), lambda frames: frames[-1])
    assert sum(ours.values()) == len(profile["samples"])
    assert theirs["get total"] and theirs["(idle)"]
    for name in ("get total", "hoard", "search", "(idle)", "(program)", "(garbage collector)"):
        assert ours[name] == theirs[name], name
    assert any(stack.endswith(";sent;get total") for stack in folded(bundle(path)))
    elapsed = 1000 * sum(profile["timeDeltas"][1:])
    assert elapsed <= totals(bundle(path))["cpu"][1] <= 1.05 * elapsed
    assert_found(path.read_bytes(), [FOLDER, TOKEN, PATTERN])
    for policy in ("strict", "default", "internal"):
        assert_clean(bundle(path, "--policy", policy), [FOLDER, TOKEN, PATTERN], ["(idle)"])


def test_a_heap_profile_keeps_its_bytes():
    def size(node):
        return node["selfSize"] + sum(map(size, node["children"]))
    path, profile = profiled("heap")
    assert totals(imported(path))["inuse_space"][1] == size(profile["head"]) > 10**7
    assert_clean(bundle(path), [FOLDER, TOKEN], ["hoard"])
