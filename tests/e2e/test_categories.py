"""Category files, and both shipped sets."""
from pathlib import Path

import pytest
from harness import ROOT, bundle, pfopen
from made_bundles import Frame, Stack, data, made


def split(path, categories, *args):
    rows = data(path, "--categories", categories, *args)["rows"]
    return {row["category"]: row["weight"] for row in rows if row["weight"]}


def rules(text):
    Path("my.categories").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "my.categories"


@pytest.mark.parametrize("stack, category", [
    ("a;b;x", "second"), ("b;a;x", "first"), ("ab", "first"), ("x;y", "Unclassified"),
    ("p;q;b", "second"), ("b;p;x;q", "under"), ("p;q;b;q", "under"), ("p;qa", "first"),
    ("p;qb", "under"),
])
def test_the_innermost_frame_decides_and_then_the_first_rule(stack, category):
    path = rules("first = {a}\nunder = {p}..{q}\nsecond = function b\n")
    assert split(made(stack + " 2"), path) == {category: 2, "Total": 2}


def test_a_column_for_each_bundle_and_a_breakdown():
    made("main;malloc;x 3\nmain;free 1\nmain;y 4", name="old.pfz")
    made("main;malloc 1", name="new.pfz")
    args = ["old.pfz", "new.pfz", "--categories", rules("heap = {^(malloc|free)$}\ngc = {gc}")]
    assert pfopen(*args, "--by", "function").out.splitlines() == [
        "Category       old.pfz   new.pfz",
        "heap          4  50.0%  1 100.0%",
        "  malloc      3  37.5%  1 100.0%",
        "  free        1  12.5%  0   0.0%",
        "gc            0   0.0%  0   0.0%",
        "Unclassified  4  50.0%  0   0.0%",
        "  y           4  50.0%  0   0.0%",
        "Total         8 100.0%  1 100.0%"]
    assert pfopen(*args, "--csv").out.splitlines()[:2] == [
        "category,old.pfz weight,old.pfz samples,old.pfz percent,"
        "new.pfz weight,new.pfz samples,new.pfz percent,old.pfz measured,new.pfz measured",
        "heap,4,4,50.0000,1,1,100.0000,true,true"]
    assert pfopen(*args[1:], "--diff", "old.pfz").out == pfopen(*args).out
    assert split("old.pfz", args[-1], "{free|y}") == {"heap": 1, "Unclassified": 4, "Total": 5}
    assert "'heap', 5" in pfopen(*args, "--sql").out


def test_what_another_profiler_may_not_have_measured_is_not_zero():
    Path("stacks.folded").write_text("main;malloc 3\n")
    args = bundle("stacks.folded"), "--categories", "general"
    unmeasured = {"kernel", "locking", "I/O"}
    lines = pfopen(*args).out.splitlines()
    assert {line.split()[0] for line in lines if "not measured" in line} == unmeasured
    assert {row["category"] for row in data(*args)["rows"] if not row["measured"]} == unmeasured
    lines = pfopen(*args, "--csv").out.splitlines()
    assert {line.split(",")[0] for line in lines if line.endswith(",false")} == unmeasured


SHIPPED = {
    "general": {
        "kernel": ["write", Frame("ext4_write", "[kernel]", origin="kernel")],
        "allocation": ["EVP_DigestInit", "malloc", "helper"],
        "locking": ["main", "___pthread_mutex_lock"],
        "crypto": ["main", Frame("helper", "libcrypto.so.3")],
        "compression": ["main", "deflate_slow", "memcpy"],
        "I/O": ["main", "__GI___libc_read"],
        "Unclassified": ["free_list", "read_config", "shape", "inflated"],
    },
    "pharo": {
        "compilation": ["interpret", "ompileCogMethod"],
        "gc": ["primitiveFullGC", "fullGC", "mark"],
        "interpret": ["[jit]", "interpret"],
        "others": ["interpret", "interpretMethodFromMachineCode"],
        "Machine Code": ["primitiveValue", "[jit]"],
        "MC -> Primitive": ["interpret", "ceSend", "primitiveAt", "memcpy"],
        "Interpreter -> Primitive": ["[jit]", "interpret", "primitiveAt"],
        "Trampolines": ["[jit]", "ceSend"],
        "Unclassified": ["cell"],
    },
}


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_sets_by_name_and_as_files(name):
    expected = {category: 2**n for n, category in enumerate(SHIPPED[name])}
    path = made([Stack(SHIPPED[name][category], count) for category, count in expected.items()])
    for categories in (name, ROOT / "policies" / "categories" / f"{name}.categories"):
        assert split(path, categories) == {**expected, "Total": sum(expected.values())}


def test_a_file_as_windows_saves_it():
    path = rules("# mine\r\n\r\n  größe\t=\t{a} \r\n".encode("utf-16"))
    assert split(made("a 1"), path) == {"größe": 1, "Total": 1}


@pytest.mark.parametrize("line, words", [
    ("{a}", "name and '='"), ("{a=b}", "name and '='"), ("x = malloc", "bad matcher"),
    ("x = {a(}", "\n       ^"), ("x = module", "a pattern"), ("total = {a}", "already"),
    ("x = {a}\0", "not text"),
])
def test_a_bad_line_is_named(line, words):
    done = pfopen("never-read.pfz", "--categories", rules(f"ok = {{a}}\n{line}\n"), status=1)
    assert "my.categories:2: " in done.err and words in done.err


def test_a_missing_or_empty_file():
    assert "general, pharo" in pfopen("never-read.pfz", "--categories", "genral", status=1).err
    assert "no rules" in pfopen("never-read.pfz", "--categories", rules("# none\n"), status=1).err
