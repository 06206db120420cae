"""The trace that Chromium writes while it runs a local page."""
import json
import os
from collections import Counter
from pathlib import Path

from canary import assert_clean, assert_found
from harness import bundle, folded, run
from importing import regroup

FOLDER, TOKEN = "moonshot-quince", "swordfish-tango"
PAGE = """<script>
function crunch() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += i % 7; return sum; }
function work() { for (const end = Date.now() + 1000; Date.now() < end; ) crunch(); }
work();
</script>"""


def test_the_profiles_in_a_trace():
    page = Path(FOLDER, "page.html").resolve()
    page.parent.mkdir()
    page.write_text(PAGE)
    trace = Path("trace.json").resolve()
    flags = ["headless", "disable-gpu", "no-first-run", "disable-background-networking",
             "disable-component-update", "disable-dev-shm-usage", "dump-dom",
             "host-resolver-rules=MAP * ~NOTFOUND", f"user-data-dir={Path.cwd()}/browser",
             "trace-startup=devtools.timeline,v8.execute,disabled-by-default-v8.cpu_profiler",
             "trace-startup-format=json", "trace-startup-duration=0", f"trace-startup-file={trace}",
             *["no-sandbox"] * (os.geteuid() == 0)]  # its sandbox refuses root
    run("env", "-i", "PATH=/usr/bin:/bin", f"HOME={Path.cwd()}", "chromium",
        *(f"--{flag}" for flag in flags), f"{page.as_uri()}?key={TOKEN}")
    names, samples = {}, []
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event["name"] == "ProfileChunk":
            part, key = event["args"]["data"].get("cpuProfile", {}), (event["pid"], event["id"])
            names |= {(key, node["id"]): node["callFrame"]["functionName"]
                      for node in part.get("nodes", [])}
            samples += [(key, id) for id in part.get("samples", [])]
    theirs = Counter(names[sample] for sample in samples)
    stacks = folded(bundle(trace))
    ours = regroup(stacks, lambda frames: frames[-1])
    assert sum(ours.values()) == len(samples)
    assert theirs["crunch"] and any(stack.endswith(";work;crunch") for stack in stacks)
    for name in ("crunch", "work", "(program)", "(idle)"):
        assert ours[name] == theirs[name], name
    assert_found(trace.read_bytes(), [FOLDER, TOKEN])
    for policy in ("strict", "default", "internal"):
        assert_clean(bundle(trace, "--policy", policy), [FOLDER, TOKEN])
