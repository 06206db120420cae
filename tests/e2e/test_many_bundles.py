"""A row for each bundle, and the bundles that differ from the rest."""
import random
from collections import Counter
from pathlib import Path

from harness import pfopen
from made_bundles import Frame, Stack, data, made, unnamed

USUAL = {"main;parse;spin": 30, "main;draw;spin": 50, "main;store": 19, "main;rare": 1}


def sender(number, shares=None, event="cpu-clock", more=()):
    shares = shares or USUAL
    chance = random.Random(number)
    counts = Counter(chance.choices(list(shares), shares.values(), k=chance.randint(300, 3000)))
    stacks = [Stack(frames, count, event=event) for frames, count in counts.items()]
    return made([*stacks, *more], f"user{number}.pfz", note=[f"machine {number}"])


def outliers(*args):
    found = {}
    for row in data(*args, "--outliers")["rows"]:
        found.setdefault(row["bundle"], []).append(row["name"])
    return found


def test_each_bundle_has_a_row():
    paths = [made("main;a 30\n[truncated];b 10", "a.pfz", note=["slow\x1b", "since May"]),
             made([Stack("main;b", 5, event="task-clock")], "b.pfz", quality={"lost": 5}),
             made([Stack("main;b", 5, event="faults")], "c.pfz")]
    keys = "bundle event samples lost_percent truncated_percent matched_percent".split()
    rows = data(*paths, "--by", "bundle", "{^b$}")["rows"]
    assert [[row[key] for key in keys] for row in rows] == [
        ["a.pfz", "cpu-clock", 40, 0, 25, 25], ["b.pfz", "task-clock", 5, 50, 0, 100],
        ["c.pfz", None, 0, 0, 0, 0]]
    assert pfopen(*paths, "--by", "bundle").out.splitlines()[:2] == [
        "Samples   Lost  Truncated  Unnamed  Bundle",
        "     40   0.0%      25.0%     0.0%  a.pfz  slow\\x1b; since May"]
    assert pfopen(paths[0], "--by", "bundle", "--csv").out.startswith("bundle,note,event,")


def test_two_slow_senders_among_twenty_come_first():
    events = ["cpu-clock", "cpu-clock:u", "task-clock", "cpu/cycles/P"]
    paths = [sender(number, event=events[number % 4]) for number in range(20)]
    assert outliers(*paths) == {}
    assert pfopen(*paths, "--outliers").out.startswith("None of 20 bundles differs")
    sender(4, {**USUAL, "main;store": 60})
    sender(9, {**USUAL, "main;parse;spin": 75, "main;draw;spin": 5})
    found = outliers(*paths)
    assert [(name, functions[0]) for name, functions in found.items()] == [
        ("user9.pfz", "parse"), ("user4.pfz", "store")]
    assert data(*reversed(paths), "--outliers") == data(*paths, "--outliers")
    assert "user9.pfz  machine 9" in pfopen(*paths, "--outliers").out


def test_who_recorded_makes_no_outlier():
    kernel = Stack(["main", "store", Frame("ksys_write", origin="kernel")], 2000)
    paths = [sender(number, event="cpu-clock:u") for number in range(10)]
    paths.append(sender(10, more=[kernel]))
    assert outliers(*paths) == outliers(*paths, "--fold", "store") == {}
    builds = [made([Stack(["main", unnamed("libq.so", f"0x{n}0", f"{n}" * 40)], 500),
                    Stack("main;work", 500)]) for n in (1, 1, 1, 1, 1, 2)]
    assert outliers(*builds) == {}
    cut = [made(f"{root};work 500") for root in ["main"] * 5 + ["[truncated]"]]
    assert outliers(*cut) == {} and "only self shares" in pfopen(*cut, "--outliers").err


def test_a_build_can_be_matched_in_each_bundle():
    paths = [made([Stack([unnamed("libq.so", "0x10", digit * 40)], 1)]) for digit in "ab"]
    Path("my.categories").write_text("new = {@bbbbbbbb}\n")
    rows = data(*paths, "--categories", "my.categories")["rows"]
    assert [row["samples"] for row in rows if row["category"] == "new"] == [0, 1]
    rows = data(*paths, "--by", "bundle", "{@bbbbbbbb}")["rows"]
    assert [row["matched_samples"] for row in rows] == [0, 1]


def test_what_cannot_be_asked():
    path = made("a 1")
    assert "takes 3 bundles" in pfopen(path, path, "--outliers", status=1).err
    for more in (["--tree"], ["--diff", path], ["--html", "x.html"]):
        for view in (["--outliers"], ["--by", "bundle"]):
            assert f"does not go with {more[0]}" in pfopen(path, *view, *more, status=2).err
