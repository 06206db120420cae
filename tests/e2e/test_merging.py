"""Inputs that are shown together agree on names, and keep their notes and their columns."""
import os
import subprocess
from pathlib import Path

import pytest
from harness import PFOPEN, bundle, folded, info, pfopen
from made_bundles import Frame, Stack, data, made, unnamed

VERSIONED = Frame("cfree@GLIBC_2.2.5", "libc.so.6", alias="free")


def calling(frame, samples):
    return made([Stack(["main", frame, "inner"], samples), Stack("main;work", 10)])


def column(path, *args):
    return {(row["category"], row.get("name")): (row["weight"], row["percent"])
            for row in data(*args)["rows"] if row["bundle"] == str(path) and row["weight"]}


def test_matchers_rules_and_categories_see_the_plain_name():
    path = calling(VERSIONED, 5)
    for matcher in ("{^free$}", "{^cfree@}", "{main},{^free$}"):
        assert folded(path, matcher) == {"main;cfree@GLIBC_2.2.5;inner": 5}
    assert folded(path, "{main}..!{^free$}") == {"main;work": 10}
    Path("my.rules").write_text("fold function ^(malloc|free)$\n")
    for stacks in folded(path, "--rules", "my.rules"), folded(bundle(path, "--policy", "my.rules")):
        assert stacks == {"main;cfree@GLIBC_2.2.5": 5, "main;work": 10}
    for rule in ("{^free$}", "function ^free$", "{main}..{^free$}"):
        Path("my.categories").write_text(f"heap = {rule}\n")
        assert column(path, path, "--categories", "my.categories")["heap", None][0] == 5


def test_senders_with_and_without_debug_symbols_agree():
    debug, plain = calling(VERSIONED, 5), calling(Frame("free", "libc.so.6"), 7)
    older = calling(Frame("free", "libc-2.31.so"), 7)
    for inputs in ([debug, plain], [plain, debug], [debug, older], [bundle(debug, plain)]):
        assert folded(*inputs) == {"main;free;inner": 12, "main;work": 20}
    rows = {row["name"]: row for row in data(debug, "--diff", plain, "--hist")["rows"]}
    assert (rows["free"]["total_weight"], rows["free"]["base_total_weight"]) == (5, 7)
    assert VERSIONED.name not in rows
    parts = column(debug, debug, plain, "--categories", "general", "--by", "function")
    assert parts["allocation", "free"][0] == 5


def test_tables_show_the_exported_name_and_exports_the_recorded_one():
    debug = calling(VERSIONED, 5)
    done = pfopen(debug, "--speedscope", "first.json", "--hist", "--top-n", "0",
                  "--pprof", "p.gz", "--tree")
    assert "cfree" not in done.out and done.out.count(" free") == 2
    assert VERSIONED.name in Path("first.json").read_text()
    wrapped = made([Stack([Frame("free", "app"), VERSIONED], 1)])
    assert folded(wrapped) == {"free;cfree@GLIBC_2.2.5": 1}


@pytest.mark.parametrize("spelled, written", [
    ("list_contains.lto_priv.0", "list_contains"), ("parse.constprop.0.isra.1", "parse"),
    ("parse.cold", "parse"), ("parse.part.0", "parse"), ("fold.llvm.12345", "fold"),
    ("ns::f [clone .cold]", "ns::f"), ("qsort@@GLIBC_2.2.5", "qsort"),
    ("__GI___lll_lock_wait", "__lll_lock_wait"), ("runtime.futex.abi0", "runtime.futex"),
    ("free@plt", "free@plt"), ("main.part", "main.part"), ("main.run.func1.2", "main.run.func1.2")])
def test_a_function_goes_by_the_name_that_was_written(spelled, written):
    old, new = calling(spelled, 5), calling(written, 5)
    for name in spelled, written:
        assert folded(old, "{^\\Q" + name + "\\E$}") == {f"main;{spelled};inner": 5}
        assert folded(old, "--fold", "^\\Q" + name + "\\E$")[f"main;{spelled}"] == 5
        sent = folded(bundle(old, "--rule", "hide function ^\\Q" + name + "\\E$"))
        assert not any(spelled in stack for stack in sent)
    rows = {row["name"]: row for row in data(new, "--diff", old, "--hist")["rows"]}
    assert (rows[written]["total_weight"], rows[written]["base_total_weight"]) == (5, 5)


def test_many_distinct_notes_are_all_kept():
    notes = [f"{number:03} " + "word " * 1600 for number in range(100)]
    paths = [made("main 1", note=[note]) for note in reversed(notes)] * 6
    assert info(*paths)["note"].split("\n") == notes
    assert info(bundle(*paths))["note"].split("\n") == notes


@pytest.mark.parametrize("args", [
    [], ["--by", "function"], ["--by", "thread"], ["--by", "module", "--weight", "samples"],
    ["{malloc}", "--relative"], ["{malloc}"], ["--process-name", "one", "--by", "program"],
    ["--event", "faults"], ["--hide", "malloc"], ["--rename", "work", "free", "--by", "function"]])
def test_a_column_is_what_its_bundle_shows_alone(args):
    paths = [made([Stack("main;malloc", 3 * n, 50 + n, "one", "a"),
                   Stack("main;work", 9, 70 * n, "two", "b"),
                   Stack([Frame("deflate", "libz.so.1")], n, 11, "one", "c"),
                   Stack("main;free", n, 4, "one", "a", "faults")]) for n in (1, 2, 3)]
    for path in paths:
        alone = column(path, path, "--categories", "general", *args)
        assert alone and column(path, *paths, "--categories", "general", *args) == alone


def test_columns_tell_builds_apart():
    paths = [made([Stack([unnamed("libq.so", "0x10", digit * 40)], 1)]) for digit in "ab"]
    assert ("Unclassified", "libq.so+0x10@bbbbbbbb") in column(
        paths[1], *paths, "--categories", "general", "--by", "function")


@pytest.mark.parametrize("view", ["--folded", "--print-match", "--script-match", "--tree"])
def test_a_view_past_its_limit_is_refused_before_it_is_made(view):
    name = "f" * 500_000
    path = made([Stack([name] * 3000, 1)])
    process = subprocess.Popen([PFOPEN, path, view], stderr=subprocess.PIPE, text=True)
    said = process.stderr.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode and "past the limit of 1024 MiB" in said
    assert usage.ru_maxrss < 900 << 10
