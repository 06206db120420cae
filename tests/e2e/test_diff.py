"""Comparing and merging bundles, and live recordings against perf's own figures."""
import itertools
import re
from pathlib import Path

import pytest
from harness import ROOT, bundle, bundle_of, folded, info, need, pfopen, record, run
from made_bundles import Frame, Stack, data, made, unnamed, weights

OLD = "main;parse 2000\nmain;draw 7000\nmain;idle 1000"
NEW = "main;parse 6000\nmain;draw 11980\nmain;idle 2020"


def changed(*args):
    return {row["name"] for row in data(*args, "--top-n", "0")["rows"]
            if row["total_significant"] or row["self_significant"]}


def test_a_histogram_compares_shares():
    assert pfopen(made(NEW), "--diff", made(OLD), "--hist").out.splitlines()[:6] == [
        " Total   Total   Total     Self   Self    Self",
        "before   after  change   before  after  change   Function",
        " 70.0%   59.9%   -10.1    70.0%  59.9%   -10.1   draw",
        " 20.0%   30.0%   +10.0    20.0%  30.0%   +10.0   parse",
        " 10.0%   10.1%    +0.1~   10.0%  10.1%    +0.1~  idle",
        "100.0%  100.0%     0.0~    0.0%   0.0%     0.0~  main"]


def test_a_tree_has_the_rows_of_both_sides():
    lines = pfopen(made("main;new 500"), "--diff", made("main;old 50"), "--tree").out.splitlines()
    assert lines[1:3] == [": | new (0.0% -> 100.0% total +100.0, 0.0% -> 100.0% self +100.0)",
                          ": | old (100.0% -> 0.0% total -100.0, 100.0% -> 0.0% self -100.0)"]


def test_absolute_weights():
    rows = data(made(NEW), "--diff", made(OLD), "--absolute", "--sort", "self")["rows"]
    assert [(row["name"], row["self_change"], row["self_significant"]) for row in rows] == [
        ("draw", 4980, True), ("parse", 4000, True), ("idle", 1020, True), ("main", 0, False)]


def test_the_matcher_and_the_rules_apply_to_both_sides():
    report = data(made(NEW), "--diff", made(OLD), "{parse}", "--hide", "main")
    assert (report["matches"], report["base"]["matches"]) == (6000, 2000)
    assert [(row["name"], row["total_change"]) for row in report["rows"]] == [("parse", 10)]


def test_fail_over_needs_both_size_and_significance():
    new, old = made(NEW), made(OLD)
    done = pfopen(new, "--diff", old, "--fail-over", "9.9", "--top-n", "1", status=3)
    assert "parse: self share 20.0% -> 30.0%" in done.err and "draw" not in done.err
    assert "draw" in done.out
    pfopen(new, "--diff", old, "--fail-over", "10")
    few = pfopen(made("a 6\nb 4"), "--diff", made("a 3\nb 7"), "--fail-over", "1")
    assert "No significant change" in few.out


def test_one_heavy_sample_is_no_evidence():
    old = made([Stack("a", 1000, 1000), Stack("b", 1000, 1000)])
    assert changed(made([Stack("a", 1000, 1000), Stack("b", 1, 3000)]), "--diff", old) == set()
    many = made([Stack("a", 1000, 1000), Stack("b", 3000, 3000)])
    assert changed(many, "--diff", old) == {"a", "b"}


def test_only_one_event_is_compared():
    faults = made([Stack("a", 1, event="faults:u")])
    assert "faults:u (1 sample)" in pfopen(made("a 1"), "--diff", faults, status=1).err
    assert data(made([Stack("a", 2, event="faults")]), "--diff", faults)["base"]["samples"] == 1


def build(build_id, samples):
    return made([Stack([Frame("main", "libx.so", build_id), unnamed("libx.so", "0x10", build_id)],
                       samples)])


def test_unnamed_code_of_two_builds_is_never_confused():
    first, again, second = build("aa" * 20, 1), build("aa" * 20, 2), build("bb" * 20, 4)
    assert folded(first, again) == {"main;libx.so+0x10": 3}
    apart = {"main;libx.so+0x10@aaaaaaaa": 3, "main;libx.so+0x10@bbbbbbbb": 4}
    assert folded(first, second, again) == apart
    assert folded(bundle(first, second, again)) == apart
    assert weights(first, "--diff", second) == {
        "main": (1, 0), "libx.so+0x10@aaaaaaaa": (1, 1), "libx.so+0x10@bbbbbbbb": (0, 0)}
    assert len(folded(first, build("aa" * 19 + "ab", 1))) == 2
    assert set(weights(build("", 1), "--diff", build("", 1))) == {"main", "[libx.so]"}


@pytest.mark.parametrize("view", [[], ["--info", "--json"], ["--tree"], ["--print-match"],
                                  ["--graph", "-"]])
def test_the_order_of_a_merge_does_not_show(view):
    paths = [made("main;a 2\nmain;b 1"), made("main;b 1\nmain;c 2"),
             made([Stack("main;d", 6, event="cycles")], note=["third"])]
    assert len({pfopen(*order, *view).out for order in itertools.permutations(paths)}) == 1
    assert [(e["name"], e["samples"]) for e in info(*paths)["events"]] == [
        ("cpu-clock", 6), ("cycles", 6)]


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    need("cc")
    path = tmp_path_factory.mktemp("shares") / "shares"
    run("cc", "-O1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
        ROOT / "tests" / "workloads" / "shares.c", "-o", path)
    return path


def recorded(workload, name, *args):
    return record(workload, *args, event="cpu-clock:u", options=("-g", "-F", "997"), output=name)


@pytest.mark.live
def test_shares_agree_with_perf_report(workload):
    recording = recorded(workload, "perf.data")
    report = run("perf", "report", "-i", recording, "--stdio", "--children", "-g", "none",
                 "--sort", "symbol").out
    theirs = {name: (float(total), float(own)) for total, own, name in
              re.findall(r"^ *([\d.]+)% +([\d.]+)% +\[\.\] (\S+)", report, re.M)}
    ours = {row["name"]: (row["total_percent"], row["self_percent"])
            for row in data(bundle(recording), "--hist", "--top-n", "0")["rows"]}
    for name in ("main", "parse", "descend", "draw", "store"):
        assert ours[name] == pytest.approx(theirs[name], abs=0.011), name


@pytest.mark.live
def test_two_recordings_agree_and_a_planted_slowdown_is_found(workload):
    first, second = (bundle(recorded(workload, name)) for name in ("1.data", "2.data"))
    slow = bundle(recorded(workload, "3.data", "slow"))
    assert changed(second, "--diff", first) == set()
    pfopen(second, "--diff", first, "--fail-over", "1")
    assert "store: self share" in pfopen(slow, "--diff", first, "--fail-over", "10", status=3).err


def test_a_mistyped_process_name_does_not_pass_the_check():
    path = bundle_of("main;work 300\n")
    done = pfopen(path, "--diff", path, "--process-name", "typo", "--fail-over", "1", status=1)
    assert "no samples to compare" in done.err


def percentages(name, counts):
    Path(name).write_text("".join(f"  {100 * count / sum(counts):6.2f}%  shop  shop  [.] step_{i}\n"
                                  for i, count in enumerate(counts)))
    return bundle(name)


def test_a_reports_count_is_worked_out_and_a_guess_fails_no_gate():
    old = percentages("old.txt", [67, 55, 44, 37, 31, 26, 23, 17])
    assert sum(folded(old).values()) == 300
    pfopen(percentages("like.txt", [61, 50, 47, 41, 29, 28, 25, 19]), "--diff", old,
           "--fail-over", "1")
    pfopen(percentages("slow.txt", [31, 25, 22, 17, 13, 11, 10, 171]), "--diff", old,
           "--fail-over", "1", status=3)
    few = percentages("few.txt", [6, 4])
    for guessed in few, bundle(few, old), bundle_of("a 0.625\nb 0.375\n"):
        assert "no count of samples" in pfopen(guessed, "--diff", old, "--fail-over", "1",
                                               status=1).err
