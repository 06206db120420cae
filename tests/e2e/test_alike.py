"""Bundles that were recorded in different ways are compared by what they all have."""
import shutil
from pathlib import Path

import pytest
from harness import bundle, info, need, pfbundle, pfopen, record, run
from made_bundles import Frame, Stack, data, made, unnamed, weights

CPU_EVENTS = ["cpu-clock:ppp", "cpu-clock:uhppp", "cpu-clock:u", "cpu-clock", "task-clock",
              "cpu/cycles/P", "cycles:u"]
WRITE = Frame("ksys_write", origin="kernel")


def of_event(event, samples=100, weight=None, **facts):
    return made([Stack("main;work", samples, weight, event=event)], event_facts=facts)


def test_events_that_measure_cpu_time_are_one():
    paths = [of_event(event) for event in CPU_EVENTS]
    for args in ([], ["--event", "cpu"]):
        report = data(*paths, *args)
        assert (report["event"], report["samples"]) == ("cpu", 700)
    assert data(*paths, "--event", "task-clock")["samples"] == 100
    assert data(paths[5], "--event", "cycles")["event"] == "cpu/cycles/P"
    assert data(paths[4], "--event", "cpu")["event"] == "task-clock"
    assert {event["name"] for event in info(*paths)["events"]} == set(CPU_EVENTS)
    for path in paths[1:]:
        pfopen(path, "--diff", paths[0], "--fail-over", "0")
    assert "in only 7 of the 8" in pfopen(*paths, of_event("faults")).err
    assert "no event 'cpu'" in pfopen(of_event("cycles:k"), "--event", "cpu", status=1).err


def test_the_same_time_is_not_counted_twice():
    both = made([Stack("a", 10, event="cycles"), Stack("a", 11, event="cpu-clock")])
    assert data(both, of_event("cycles", 5), of_event("task-clock", 3))["samples"] == 18


def test_cycles_are_weighed_by_time_where_it_is_known():
    clock = of_event("cpu-clock", 1000, 10**9, unit="nanoseconds")
    cycles = of_event("cycles", 4000, 7 * 10**9, rate=2000)
    report = data(clock, cycles)
    assert (report["unit"], report["weight"]) == ("nanoseconds", 3 * 10**9)
    assert [row["weight"] for row in data(clock, cycles, "--categories", "general")["rows"]
            if row["category"] == "Total"] == [10**9, 2 * 10**9]
    timeless = of_event("cycles", 4000, 7 * 10**9)
    assert data(clock, timeless)["weight"] == 5000
    assert "samples are counted instead" in pfopen(clock, timeless, "-q").err


def with_kernel(event, samples, leaf=WRITE):
    return made([Stack("main;work", 1000, event=event), Stack("main;save", 100, event=event),
                 *([Stack(["main", "save", leaf], samples, event=event)] if samples else [])])


def test_kernel_samples_count_only_if_both_sides_could_have_them():
    root, user = with_kernel("cpu-clock", 2000), with_kernel("cpu-clock:u", 0)
    for new, old in ((root, user), (user, root)):
        for rules in ([], ["--fold", "save"]):
            assert "left out" in pfopen(new, "--diff", old, "--fail-over", "0", *rules).err
    done = pfopen(root, "--diff", with_kernel("cpu-clock", 0), "--fail-over", "5", status=3)
    assert "taken as a real change" in done.err
    pfopen(root, "--diff", with_kernel("task-clock", 100), "--fail-over", "5", status=3)
    other = with_kernel("cpu-clock", 7)
    assert {row["samples"] for row in data(root, other, "--diff", user, "--categories", "general")[
        "rows"] if row["category"] == "Total"} == {1100}


@pytest.mark.live
def test_a_real_recording_with_and_without_the_kernel():
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=64", "count=600000", "status=none"]
    whole = bundle(record(*command, options=["-F", "4000"]))
    if not any(module["name"] == "[kernel]" for module in info(whole)["modules"]):
        pytest.skip("no permission to sample the kernel")
    user = bundle(record(*command, options=["-F", "4000"], event="cpu-clock:u", output="u.data"))
    rows = data(whole, "--diff", user, "--hist", "--by", "module", "--top-n", "0")["rows"]
    assert "[kernel]" in weights(whole, "--hist", "--by", "module")
    assert rows and "[kernel]" not in {row["name"] for row in rows}


@pytest.mark.live
def test_a_stripped_build_against_its_inline_frames():
    need("cc")
    Path("a.c").write_text("""
        static volatile unsigned sink;
        static inline __attribute__((always_inline)) void step(void) { sink = sink * 3 + 1; }
        __attribute__((noinline)) void work(void) { for (int i = 0; i < 40000000; i++) step(); }
        int main(void) { work(); return 0; }""")
    Path("debug").mkdir()
    run("cc", "-O2", "-g", "-Wl,--build-id", "a.c", "-o", "app")
    shutil.copy("app", "debug/app")
    recording = record(Path("app").resolve(), options=["-N", "-F", "4000", "--call-graph", "dwarf"])
    whole = bundle(recording)
    run("strip", "app")
    stripped = bundle(recording)
    assert "step" in weights(whole, "--hist") and "work" not in weights(stripped, "--hist")
    for new, old in ((whole, stripped), (stripped, whole)):
        done = pfopen(new, "--diff", old, "--debug-dir", "debug", "--fail-over", "0")
        assert "inline" in done.err
    assert "step" in weights(whole, "--diff", whole, "--hist")


def test_what_cannot_be_mended_is_warned_of():
    whole = made("main;a 100")
    assert "40% of the stacks are truncated" in pfopen(
        made("[truncated];a 40\nmain;a 60"), "--diff", whole).err
    assert not pfopen(made("[truncated];a 4\nmain;a 96"), "--diff", whole).err
    assert "different policies (default, internal)" in pfopen(
        made("a 1", "a.pfz", policy={"base": "default"}), "--diff",
        made("a 1", "b.pfz", policy={"base": "internal"})).err


def test_an_absolute_limit_judges_weights():
    slow, fixed = made("main;batch 5000\nmain;draw 500"), made("main;batch 400\nmain;draw 500")
    pfopen(fixed, "--diff", slow, "--fail-over", "5", status=3)
    pfopen(fixed, "--diff", slow, "--absolute", "--fail-over", "5")
    twice = made("main;batch 10000\nmain;draw 1000")
    pfopen(twice, "--diff", slow, "--fail-over", "5")
    done = pfopen(twice, "--diff", slow, "--absolute", "--fail-over", "10", status=3)
    assert "batch: self weight 5000 -> 10000" in done.err and "draw" not in done.err
    pfopen(twice, "--diff", slow, "--absolute", "--fail-over", "99", status=3)
    pfopen(twice, "--diff", slow, "--absolute", "--fail-over", "150")


def test_counts_at_other_or_unknown_rates_are_not_compared_in_silence():
    slow, fast = (of_event("cpu-clock", rate, 10**9, unit="nanoseconds", rate=rate)
                  for rate in (250, 1000))
    compare = ["--hist", "--absolute", "--diff"]
    assert not pfopen(fast, *compare, slow).err
    assert not pfopen(fast, *compare, fast, "--weight", "samples").err
    warning = pfopen(fast, *compare, slow, "--weight", "samples").err
    assert "250" in warning and "1000" in warning
    slow, fast = (bundle(path, "--policy", "strict") for path in (slow, fast))
    assert "recorded at one rate" in pfopen(fast, *compare, slow).err
    assert not pfopen(fast, "--hist", "--diff", slow).err


def test_code_that_only_some_bundles_name_is_warned_of():
    named = [made("main;work 100") for _ in range(4)]
    stripped = made([Stack(["main", unnamed("app", "0x10", "ab" * 20)], 100)], name="stripped.pfz")
    for view in (["--diff", named[0]], [*named, "--outliers"]):
        assert "100% of the samples are unnamed in stripped.pfz" in pfopen(stripped, *view).err
    assert "are unnamed" not in pfopen(stripped, "--diff", stripped).err


def test_numbered_threads_are_not_paired():
    def swapped(gc, net, *args):
        text = "".join(f"{name} 1/{tid} 1.000000: cpu-clock:\n\t10a0 spin (/bin/app)\n\n" * count
                       for name, tid, count in (("gc", 2, gc), ("net", 3, net)))
        first = "app 1/1 1.000000: cpu-clock:\n\t10 main (/bin/app)\n\n"
        return bundle("-", *args, stdin=first + text)

    new, old = swapped(100, 600), swapped(600, 100)
    done = pfopen(new, "--diff", old, "--by", "thread")
    assert "thread-*" in done.out and "thread-1" not in done.out
    assert "No significant change" not in done.out and "numbered by weight" in done.err
    assert "numbered by weight" in pfopen(new, "--diff", old, "--process-name", "thread-1").err
    assert not pfopen(new, "--diff", old, "--hist").err
    named = [swapped(*loads, "--set", "threads=names") for loads in ((100, 600), (600, 100))]
    assert data(named[0], "--diff", named[1], "--by", "thread")["rows"][0]["total_significant"]


def test_advice_on_debug_files_is_brief_where_it_was_not_asked_for():
    path = made([Stack([unnamed("libq.so", "0x10", "ab" * 20)], 500)])
    assert "debuginfod-find debuginfo " + "ab" * 20 in pfopen(path).out
    for view in (["--info"], ["--info", "--hist"], ["--hist", "--info"]):
        said = pfopen(path, *view).err
        assert said.count("debuginfod-find debuginfo " + "ab" * 20) == said.count("warning") == 1
    said = pfopen(path, "--hist").err
    assert "--debug-dir" in said and said.count("\n") == 1
    assert not pfopen(path, "-q").err
    assert "no stack matches" in pfopen(path, "-q", "{absent}").err


@pytest.mark.parametrize("args, advised", [([], True), (["--policy", "strict"], False),
                                           (["--rule", "hide function ^secret$"], False)])
def test_debug_files_are_advised_only_where_they_can_help(args, advised):
    path = made([Stack([unnamed("libq.so", "0x10", "ab" * 20)], 500)])
    done = pfbundle(path, *args, "-o", "again.pfz")
    shown = pfopen("again.pfz")
    assert "no debug symbols" in done.err and ("pfopen --debug-dir" in done.err) == advised
    assert "no debug symbols" in shown.out and ("--debug-dir" in shown.out + shown.err) == advised


def test_a_program_that_is_not_found_is_named():
    path = made([Stack("main", 1, program="redis-check-rdb")])
    assert "match redis-check-rdb" in pfopen(path, "--process-name", "redis-server").err
    assert "match redis-check-rdb" in pfopen(path, "--diff", path, "--fail-over", "1",
                                             "--process-name", "redis-server", status=1).err
