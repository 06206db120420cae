"""Showing lines: the table, the source beside them, and the exports."""
import csv
import io
import json
import os
from pathlib import Path

import pytest

from harness import bundle, bundle_of, pfopen
from lines import bundle_with_lines, rows, self_by_place

STACKS = {"main app.c:2;work app.c:5": 600, "main app.c:2;work app.c:6;help lib.c:1": 300,
          "main app.c:3": 100}
APP = "".join(f"\ttext of line {number}\n" for number in range(1, 21))


@pytest.fixture(name="path")
def lines_bundle():
    return bundle_with_lines(STACKS)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_the_table_in_each_format(path):
    assert [line.split() for line in pfopen(path, "--lines").out.splitlines()] == [
        ["Total", "Self", "Line", "Function"], ["60.0%", "60.0%", "app.c:5", "work"],
        ["30.0%", "30.0%", "lib.c:1", "help"], ["10.0%", "10.0%", "app.c:3", "main"],
        ["90.0%", "0.0%", "app.c:2", "main"], ["30.0%", "0.0%", "app.c:6", "work"]]
    first = rows(path, "--sort", "total")[0]
    assert [first[key] for key in ("file", "line", "function", "total_percent")] == [
        "app.c", 2, "main", 90]
    table = list(csv.DictReader(io.StringIO(pfopen(path, "--lines", "--csv").out)))
    assert [row["place"] for row in table] == [row["place"] for row in rows(path)]


def test_matchers_and_rules_apply(path):
    assert self_by_place(path, "{help}") == {"lib.c:1": 300}
    assert self_by_place(path, "--hide", "help") == {"app.c:5": 600, "app.c:6": 300, "app.c:3": 100}


def test_a_comparison_finds_the_line_that_grew(path):
    old = bundle_with_lines({**STACKS, "main app.c:2;work app.c:5": 100})
    text = pfopen(path, "--lines", "--diff", old).out.splitlines()
    assert text[2].split()[-3:] == ["+40.0", "app.c:5", "work"]
    assert "ask the sender" in pfopen(path, "--lines", "--diff", bundle(old), status=1).err


def test_a_bundle_without_lines_says_what_to_ask_for():
    for view in (("--lines",), ("--source", ".")):
        assert "pfbundle --lines" in pfopen(bundle_of("a;b 1\n"), *view, status=1).err


@pytest.mark.parametrize("saved", [APP, APP.replace("\n", "\r\n"), APP.encode("utf-16"),
                                   APP.encode("utf-8-sig"), APP.rstrip()])
def test_source_has_shares_in_the_margin(path, saved):
    write({"src/deep/app.c": saved, "src/.git/app.c": ""})
    passages = pfopen(path, "--source", "src/").out.split("\n\n")
    assert passages[0].splitlines()[0] == "work in deep/app.c: 60.0% self"
    assert " 60.0%   60.0%       5          text of line 5\n" in passages[0]
    assert " 30.0%       .       6 " in passages[0] and "line 10" not in passages[0]
    assert "no file called lib.c" in passages[1] and "30.0%       1" in passages[1]


def test_source_that_may_be_wrong_is_not_shown(path):
    write({"src/a/app.c": APP, "src/b/app.c": APP, "src/lib.c": ""})
    text = pfopen(path, "--source", "src").out
    assert "app.c is ambiguous: a/app.c, b/app.c" in text and "text of line" not in text
    assert "lib.c is too short: it has 0 lines" in text
    assert "--source nowhere: No such file" in pfopen(path, "--source", "nowhere", status=1).err


def test_source_opens_nothing_outside_its_folder_and_stays_text(path):
    write({"outside/app.c": "secret\n" * 9, "src/lib.c": "\x1b[2Jcleared\n"})
    os.symlink("../outside/app.c", "src/app.c")
    os.symlink("../outside", "src/link")
    os.mkdir("src/pipes")
    os.mkfifo("src/pipes/app.c")
    text = pfopen(path, "--source", "src").out
    assert "secret" not in text and "\\x1b[2Jcleared" in text


def test_exports_carry_lines(path):
    pfopen(path, "--pprof", "out.pb.gz", "--speedscope", "out.json")
    assert rows(bundle("out.pb.gz", "--lines")) == rows(path)
    frames = json.loads(Path("out.json").read_text())["shared"]["frames"]
    assert {"name": "work", "file": "app.c", "line": 5} in frames
