"""The JDK's recordings, against what `jfr print` finds in them."""
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from canary import assert_clean, assert_found
from harness import ROOT, bundle, folded, info, pfbundle, pfopen, run
from importing import imported, messages, totals

WORKLOADS = ROOT / "tests" / "workloads"
VARIABLE, PROPERTY, THREAD = "swordfish-tango", "moonshot-quince", "zebrafinch-payroll"


def java(folder, *arguments, depth=64):
    """As a source file, so that the compiler's many names are in the recording too."""
    run("env", "-i", "PATH=/usr/bin:/bin", f"KEY={VARIABLE}", "java", f"-Dkey={PROPERTY}",
        f"-Dclerk={THREAD}", f"-XX:FlightRecorderOptions:repository={folder},stackdepth={depth}",
        f"-XX:StartFlightRecording:filename={folder}/shop.jfr,settings={WORKLOADS}/shop.jfc",
        WORKLOADS / "Shop.java", *arguments)
    return folder / "shop.jfr"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return java(tmp_path_factory.mktemp("jdk"), 2)


def printed(path, event):
    text = run("jfr", "print", "--json", "--stack-depth", 64, "--events", event, path).out
    return [event["values"] for event in json.loads(text)["recording"]["events"]]


def stack_of(event):
    def name(method):
        holder = re.sub(r"[+./]\d.*", "", method["type"]["name"]).replace("/", ".")
        return f"{holder}.{method['name']}"
    trace = event["stackTrace"] or {"truncated": False, "frames": []}
    names = [name(frame["method"]) for frame in trace["frames"]] or ["[unknown]"]
    return ";".join(["java", *["[truncated]"] * trace["truncated"], *names[::-1]])


@pytest.mark.parametrize("ours, theirs", [
    ("cpu", "jdk.ExecutionSample"), ("alloc_space", "jdk.ObjectAllocationSample"),
    ("lock", "jdk.JavaMonitorEnter")])
def test_every_stack_is_the_one_that_the_jdk_prints(recording, ours, theirs):
    events = printed(recording, theirs)
    assert events and folded(bundle(recording), "--event", ours) == Counter(map(stack_of, events))
    weight = totals(imported(recording))[ours][1]
    if ours == "alloc_space":
        # A thread's first sample also weighs what the thread allocated before the recording.
        started = {each["thread"]["javaThreadId"] for each in printed(recording, "jdk.ThreadStart")}
        firsts = {event["eventThread"]["javaThreadId"]: event["weight"]
                  for event in sorted(events, key=lambda event: event["startTime"], reverse=True)}
        unknown = sum(size for thread, size in firsts.items()
                      if thread not in started and size > 2 << 20)
        assert weight == sum(event["weight"] for event in events) - unknown
    elif ours == "lock":
        seconds = sum(float(event["duration"].strip("PTS")) for event in events)
        assert weight / 1e9 == pytest.approx(seconds, rel=1e-4)


def test_cpu_is_shown_first(recording):
    path = bundle(recording)
    assert pfopen(path, "--folded").out == pfopen(path, "--folded", "--event", "cpu").out


@pytest.mark.parametrize("policy", ["strict", "default", "internal"])
def test_the_environment_and_arguments_stay_behind(recording, policy):
    secrets = [VARIABLE, PROPERTY, recording.parent.parent.name] + [THREAD] * (policy != "internal")
    assert_found(recording.read_bytes(), secrets)
    path = bundle(recording, "--policy", policy)
    assert_clean(path, secrets, [] if policy == "strict" else ["Shop.paths"])
    pfbundle("--check", path, "--policy", policy)


def test_chunks_add_up_and_a_cut_one_is_told(recording):
    data, once = recording.read_bytes(), totals(imported(recording))["cpu"][0]
    assert totals(imported(data * 3))["cpu"][0] == 3 * once
    cut = data + data[:-100]
    assert "cut short" in messages(cut)
    assert once < totals(imported(cut))["cpu"][0] <= 2 * once


def test_the_advice_on_deep_stacks_helps():
    assert "stackdepth=1024" in messages(java(Path.cwd(), 1, depth=8).read_bytes())
    assert "too deep" not in messages(java(Path.cwd(), 1, depth=1024).read_bytes())


def test_the_chunk_that_a_dead_jvm_left():
    java(Path.cwd(), 3, "die")
    [chunk] = Path.cwd().glob("*/*.jfr")
    path = bundle(chunk)
    assert info(path)["quality"]["cut_inputs"] == 1
    assert any("Shop.serve;Shop.paths" in stack for stack in folded(path))
