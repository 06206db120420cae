"""The files of V8, the JVM, allocators and BPF tools. tests/profilers has the real programs."""
import gzip
import json
import math
import re
from pathlib import Path

import pytest

import import_samples as given
import runtime_samples as made
from canary import assert_clean, assert_found
from harness import bundle, contents, folded, info, parse_folded, pfbundle, pfopen
from importing import imported, messages, refusal, totals
from runtime_samples import SAMPLES, TEXTS
from test_inputs import SAVED_AS

V8 = {"[program];main;encode": 3, "[program];(idle)": 1, "[program];main;encode;(regexp)": 1,
      "[program];main": 1, "[program];(garbage collector)": 1, "[program];(program)": 1}
JAVA = "java;com.acme.Relay.main;com.acme.Relay$$Lambda$7.run;com.acme.Relay.encode"
STACKS = {
    "cpuprofile/cpu": V8, "chrome-trace/sample": V8,
    "cpuprofile/heap": {"[program];main": 1, "[program];main;encode": 2},
    "jfr/sample": {JAVA: 2, "java;[truncated];com.acme.Relay.encode;deflate;vfs_read": 1},
    "heap/jemalloc": {"relay;[relay];[relay]": 2, "relay;[truncated];[relay]": 1},
    "heap/tcmalloc": {"relay;[relay];[relay]": 2},
    "bpftrace/bpftrace": {
        "[program];[unknown]": 1, "[program];main;encode": 7,
        "[program];[unknown];main;encode;entry_SYSCALL_64_after_hwframe;vfs_read": 4},
    "bpftrace/bcc": {"[program];main;encode;copy_page": 9, "[other];[other]": 2,
                     "[program];main;[unknown];entry_SYSCALL_64_after_hwframe;vfs_read": 3},
}
LARGE, SMALL = (1 / (1 - math.exp(-size / 524288)) for size in (2097152, 64))
EVENTS = {
    "cpuprofile/cpu": {"cpu": (8, 1028000)}, "chrome-trace/sample": {"cpu": (8, 1028000)},
    "cpuprofile/heap": {"inuse_space": (3, 1238663)},
    "jfr/sample": {"cpu": (3, 3), "wall": (40, 40), "alloc_space": (1, 1234567), "lock": (1, 2500)},
    "heap/jemalloc": {"inuse_space": (3, round(4194304 * LARGE) + round(64 * SMALL)),
                      "inuse_objects": (3, round(2 * LARGE) + round(SMALL))},
    "heap/tcmalloc": {"inuse_space": (2, 4000), "inuse_objects": (2, 2), "alloc_space": (7, 9000),
                      "alloc_objects": (7, 7)},
    "bpftrace/bpftrace": {"samples": (12, 12)}, "bpftrace/bcc": {"samples": (14, 14)},
}

BCC_FORMS = (SAMPLES["bpftrace/bcc"], gzip.compress(SAMPLES["bpftrace/bcc"], mtime=0))


def piped(data, *args):
    chosen = ["--process", "relay"] if data in BCC_FORMS else []
    return bundle("-", *chosen, *args, stdin=data)


@pytest.mark.parametrize("name", SAMPLES)
def test_format_is_detected_and_read(name):
    path = piped(SAMPLES[name])
    assert folded(path) == STACKS[name]
    assert totals(imported(SAMPLES[name])) == EVENTS[name]
    assert contents(piped(SAMPLES[name], "--from", name.split("/")[0])) == contents(path)
    assert contents(piped(gzip.compress(SAMPLES[name], mtime=0))) == contents(path)


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_save_it_gives_the_same_bundle(name):
    clean = contents(imported(TEXTS[name]))
    is_json = TEXTS[name].startswith("{")
    for way, save in SAVED_AS.items():
        if not (is_json and way in ("prompts", "title", "no-break spaces")):
            assert contents(imported(save(TEXTS[name]))) == clean, way


@pytest.mark.parametrize("policy", ["strict", "default", "internal"])
@pytest.mark.parametrize("name", SAMPLES)
def test_no_secret_reaches_the_bundle(name, policy):
    secrets = [given.PID] if name.endswith("bcc") else [given.USER, given.FOLDER, given.PID]
    if name != "jfr/sample" or policy != "internal":  # there it names a thread
        secrets += [given.QUEUE] * (name not in ("cpuprofile/heap", "bpftrace/bcc"))
    assert_found(SAMPLES[name], secrets)
    path = piped(SAMPLES[name], "--policy", policy)
    named = policy != "strict" and not name.startswith("heap")
    assert_clean(path, [*secrets, given.HOST, given.ARGUMENT, given.WORD, given.ADDRESS,
                        given.SECONDS], ["encode"] if named else [])
    pfbundle("--check", path, "--policy", policy)


def test_the_states_of_v8_survive_strict():
    path = piped(SAMPLES["cpuprofile/cpu"], "--policy", "strict", "--set", "min-samples=1")
    assert_clean(path, ["encode"], ["(idle)", "(program)", "(garbage collector)"])


def test_a_sample_of_v8_lasts_until_the_next():
    assert +parse_folded(pfopen(piped(SAMPLES["cpuprofile/cpu"]), "--folded").out) == {
        "[program];main;encode": 328000, "[program];(idle)": 400000,
        "[program];main;encode;(regexp)": 100000, "[program];(garbage collector)": 100000,
        "[program];(program)": 100000}


def test_other_shapes_of_a_cpuprofile():
    def nested(id):
        children = [nested(child) for child, parent in made.PARENTS.items() if parent == id]
        return {**made.FRAMES[id - 1], "id": id, "children": children}
    for shape in (made.cpuprofile(samples=[], timeDeltas=[]), {"profile": made.cpuprofile()},
                  {"head": nested(1), "samples": made.LEAVES},
                  [{"name": "CpuProfile", "ph": "I",
                    "args": {"data": {"cpuProfile": made.cpuprofile()}}}]):
        for sort_keys in (False, True):
            assert folded(piped(json.dumps(shape, sort_keys=sort_keys))) == V8


def test_a_url_with_spaces_or_source_costs_no_name():
    for url in ("C:\\My Files\\app.js", "native dummy.js", "data:text/javascript," + "x;" * 10**6):
        text = TEXTS["cpuprofile/cpu"].replace(json.dumps(made.URL), json.dumps(url))
        assert folded(piped(text, "--set", "generated-functions=names")) == V8


def test_a_trace_in_any_order_and_without_its_last_bracket():
    events, clean = made.trace_events(), contents(imported(SAMPLES["chrome-trace/sample"]))
    unclosed = json.dumps(events)[:-1]
    for text in (json.dumps(events[::-1]), unclosed, unclosed + ",\n"):
        assert contents(imported(text)) == clean
    assert "[program]/CrRendererMain;(idle)" in folded(imported(json.dumps(events)), "--threads")


def test_profiles_of_one_id_in_two_processes_stay_apart():
    other = json.dumps(made.trace_events(pid=5)).replace("encode", "decode")
    stacks = folded(piped(json.dumps(made.trace_events() + json.loads(other))))
    assert stacks["[program];main;encode"] == stacks["[program];main;decode"] == 3


def test_a_trace_that_lost_a_chunk_says_so():
    events = made.trace_events()
    del events[3]
    assert "missing from the trace" in messages(json.dumps(events))
    assert folded(piped(json.dumps(events)))["[program];[truncated];(regexp)"] == 1


def test_each_chunk_of_a_recording_has_its_own_types_and_constants():
    stacks = folded(piped(made.jfr() + made.jfr(first_id=300, method="html")))
    assert stacks[JAVA] == stacks[JAVA.replace(".encode", "::html")] == 2


def test_execution_samples_are_named_for_what_was_sampled():
    assert totals(piped(made.jfr(sampled="wall")))["wall"] == (43, 43)
    assert totals(piped(made.jfr(sampled="cache-misses")))["samples"] == (3, 3)


@pytest.mark.parametrize("kept", [10, 68, 200, -5])
def test_a_recording_that_was_cut_short_keeps_its_whole_chunks(kept):
    data = made.jfr() + made.jfr()[:kept]
    assert "cut short at byte" in messages(data) and "stop perf" not in messages(data)
    path = piped(data)
    assert folded(path) == STACKS["jfr/sample"]
    assert info(path)["quality"]["cut_inputs"] == 1


def test_offcputime_gives_waiting_time():
    text = made.BCC.replace("Sampling at 49 Hertz", "Tracing off-CPU time (us)")
    assert totals(imported(text)) == {"offcpu-time": (3, 14000)}


def test_stackcount():
    text = ('Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.\n^C\n'
            "  submit_bio\n  ret_from_fork\n    12\n\nDetaching...\n")
    assert folded(piped(text)) == {"[program];ret_from_fork;submit_bio": 12}
    assert folded(piped(text, "--set", "kernel=merged")) == {"[program];[kernel]": 12}


def test_a_false_frame_of_bpftrace_does_not_name_a_data_file():
    text = f"@[\n\t4010 main+4 (/opt/app)\n\t7f12ab34 0x7f12ab34 (/srv/{given.QUEUE})\n]: 3\n"
    assert folded(imported(text)) == {"[program];[unknown];main": 3}
    assert_clean(imported(text), [given.QUEUE])


def test_maps_are_events_whose_names_follow_the_policy():
    text = "@tenant_acme[\n    read+1\n]: 3\n@[\n    write+1\n]: 2\n"
    assert totals(piped(text)) == {"event-1": (3, 3), "samples": (2, 2)}


def broken(**changes):
    return json.dumps(made.cpuprofile(**changes))


LOOP = [{"id": 1, "callFrame": made.FRAMES[1], "parent": 1}]


@pytest.mark.parametrize("data, said", [
    (broken()[:-30], r"byte \d+: the JSON is cut short"),
    (broken().replace('"id": 2', '"id" 2'), f"byte {broken().index(': 2,') + 1}: .* not valid"),
    (broken() + broken(), r"byte \d+: .* not valid JSON"),
    (broken(samples=[3] * 7 + [9]), r"byte \d+: .* without a node"),
    (broken(samples=[3] * 7 + [None]), r"byte \d+: .* no number"),
    (broken(samples=[3] * 7 + [[3]]), r"byte \d+: .* wrong kind"),
    (broken(samples=[3]), r"byte \d+: .* differ in number"),
    (broken(nodes=LOOP, samples=[1] * 8), "its own callers"),
    ('{"nodes":[],"a":' + "[" * 200000, "limit of 131088 levels"),
    ('{"nodes":[],"a":"' + "x" * (42 << 20), "limit of 32 MiB"),
    (json.dumps(made.trace_events())[:-9], r"byte \d+: the JSON is cut short"),
    (json.dumps(made.trace_events()[:2]), "no CPU profile"),
    (made.jfr()[:-5], r"byte \d+: .* cut short"),
    (made.jfr() + b"?" * 80, f"byte {len(made.jfr())}: this is not the start"),
    (made.jfr()[:68] + bytes(4) + made.jfr()[72:], "byte 68: an entry is too small"),
    (made.jfr().replace(b"\x03\x04main", b"\x07\x04main"), r"byte \d+: a pool"),
    (b"FLR\0\0\0" + made.jfr()[6:], "only version 2"),
    (made.JEMALLOC.split("MAPPED")[0], "before its memory map"),
    (made.JEMALLOC.replace("  t*: 1: 64", "  t*: 1: x"), "line 8:"),
    (made.TCMALLOC.replace("0:        0", "0"), "line 3:"),
    (made.TCMALLOC * 2, "a second profile"),
    (made.TCMALLOC.replace("@ heapprofile", "@ heap/1048576"), "debug=1"),
    (made.BPFTRACE[:-5], "ends inside a stack"),
    (made.BPFTRACE.replace("]: 7", "]:\n[0, 1) 3 |@@|"), "not a plain count"),
    (made.BCC[:-3], "ends inside a stack"),
    (made.BCC.replace("        9\n", ""), "has no count"),
], ids=lambda value: value if len(value) < 40 else "")
def test_damage_is_refused_with_its_place(data, said):
    assert re.search(said, refusal(data))


@pytest.mark.parametrize("name, samples", [
    ("v8/simple.cpuprofile", {"cpu": 29}), ("v8/example.cpuprofile", {"samples": 29}),
    ("v8/Trace-20230603T221323.json", {"cpu": 1600}), ("v8/worker.json", {"cpu": 3380}),
    ("v8/no-arg-data.json", {"cpu": 421}), ("jfr/wall.jfr.gz", {"wall": 26246}),
    ("jfr/example.jfr.gz", {"cpu": 1031, "alloc_tlab": 290, "lock": 13}),
    ("jfr/object-allocation-sample.jfr.gz",
     {"cpu": 1243, "alloc_space": 10694, "park": 799, "monitor-wait": 129}),
    ("heap/cppbench.growth", {"space": 85, "objects": 85})])
def test_files_of_other_projects(name, samples):
    path = Path(__file__).resolve().parents[3] / "shared" / "data" / name
    if not path.exists():
        pytest.skip("../shared/data is not there")
    assert {event: pair[0] for event, pair in totals(bundle(path)).items()} == samples


@pytest.mark.parametrize("name", SAMPLES)
def test_advice_on_few_samples_names_no_flag_of_perf(name):
    advice = {row["key"]: row["remedy"] for row in info(piped(SAMPLES[name]))["advice"]}
    assert "run the profiler for longer" in advice["few-samples"]
