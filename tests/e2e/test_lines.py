"""Lines from recordings agree with addr2line, and change nothing that is said of functions."""
import json
import re
from collections import Counter
from pathlib import Path

import pytest

import second_reader
from binaries import Binary, compiled
from harness import FIXTURES, bundle, contents, folded, need, pfbundle, pfopen, record, run
from lines import rows, self_by_place
from perfwriter import TEXT, USER, Recording

C = """\
static volatile unsigned sink;
static inline __attribute__((always_inline)) unsigned stir(unsigned s)
{
    return s * 1103515245 + sink;
}
__attribute__((noinline)) void work(int n)
{
    for (int i = 0; i < n; i++)
        sink = stir(i);
    for (int i = 0; i < n; i++)
        sink ^= i;
}
int main(int count, char **words)
{
    work(count * 10000000);
    return !words;
}
"""
CPP = """\
#include <algorithm>
#include <vector>
template <class T> __attribute__((noinline)) T work(int n)
{
    std::vector<T> all(n);
    for (int i = 0; i < n; i++)
        all[i] = i * 7919 % 1013;
    std::sort(all.begin(), all.end());
    return all[n / 2];
}
int main(int count, char **) { return work<int>(count * 99) + work<double>(count * 99) < 0; }
"""
GO = """\
package main

var sink int

func stir(s int) int { return s*1103515245 + sink }

//go:noinline
func work(n int) {
    for i := 0; i < n; i++ {
        sink = stir(i)
    }
}

func main() { work(1000) }
"""


def build(source, name, *command):
    need(command[0])
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(source)
    run(*command, "-Wl,--build-id", name, "-o", "app")
    return Binary("app")


def sampled(binary, *stacks):
    """A recording with one sample for each stack of addresses in the file, given root first."""
    data = Recording()
    binary.start(data)
    for stack in stacks:
        shift = TEXT - binary.address + binary.offset
        data.sample(100, [USER, *(address + shift for address in reversed(stack))])
    return data.write()


def addresses(binary, word):
    return [address for name, (start, size) in binary.functions.items() if word in name
            for address in range(start, start + size)]


def addr2line(path, wanted):
    """For each address, its places from the outermost function in."""
    need("llvm-addr2line")
    text = run("llvm-addr2line", "-a", "-i", "-e", path, stdin="\n".join(map(hex, wanted))).out
    return [tuple(re.sub(r".*/| \(.*", "", place).replace(":0", ":?")
                  for place in reversed(part.splitlines()[1:]))
            for part in re.split(r"^(?=0x)", text, flags=re.M)[1:]]


def stacks_of(path):
    """The places of each stack, as the second reader finds them."""
    found = Counter()
    for stack in second_reader.read(path.read_bytes())[1]:
        found[tuple(f"{frame.file.decode()}:{frame.line or '?'}" for frame in stack.frames
                    if frame.origin != "marker")] += stack.samples
    return found


@pytest.mark.parametrize("command", [
    "gcc -gdwarf-4", "gcc -gdwarf-5 -gz", "gcc -gdwarf-5 -gdwarf64", "clang -gdwarf-4",
    "clang -gdwarf-5", "g++ -gdwarf-5", "clang++ -gdwarf-4"])
def test_every_address_has_the_lines_that_addr2line_gives(command):
    source, name = (CPP, "src/app.cc") if "++" in command else (C, "src/app.c")
    app = build(source, name, *command.split(), "-O2")
    wanted = addresses(app, "work")
    path = bundle(sampled(app, *([address] for address in wanted)), "--lines")
    assert stacks_of(path) == Counter(addr2line("app", wanted))
    assert max(map(len, stacks_of(path))) > 1
    assert b"src/" not in contents(path)


def test_code_that_the_linker_threw_away_gives_no_lines():
    unused = "void unused(void)\n{\n" + "    sink += 7;\n" * 2000 + "}\n"
    app = build(C + unused, "app.c", "gcc", "-O1", "-g", "-ffunction-sections", "-pie", "-fPIE",
                "-Wl,--gc-sections")
    path = bundle(sampled(app, *([address] for address in addresses(app, "work"))), "--lines")
    assert {row["line"] for row in rows(path)} - {None} <= set(range(2, 13))
    assert "app.c:11" in self_by_place(path)


def test_without_inline_frames_a_function_has_its_own_lines():
    app = build(C, "app.c", "gcc", "-O2", "-g")
    wanted = addresses(app, "work")
    path = bundle(sampled(app, *([address] for address in wanted)), "--lines", "--no-inline")
    assert stacks_of(path) == Counter(places[:1] for places in addr2line("app", wanted))


def test_an_offset_becomes_lines_and_inline_frames_with_the_debug_file():
    app = build(C, "app.c", "gcc", "-O2", "-g")
    data = sampled(app, *([app.functions["main"][0] + 9, at] for at in addresses(app, "work")))
    whole = bundle(data, "--lines")
    app.copy_to("debug/app.debug")
    run("strip", "app")
    stripped = bundle(data, "--lines")
    assert b"app.c" not in contents(stripped) and app.build_id.encode() in contents(stripped)
    assert app.build_id in pfopen(stripped, "--lines").err
    assert all(re.fullmatch(r"app\+0x\w+", place) for place in self_by_place(stripped))
    assert rows(stripped, "--debug-dir", "debug") == rows(whole)
    assert folded(stripped, "--debug-dir", "debug") == folded(whole)
    assert "stir" in str(folded(whole))


@pytest.mark.parametrize("flags", ["", "-s -w", "-w"])
def test_go_gives_lines_with_its_dwarf_and_without(flags):
    need("go")
    Path("app.go").write_text(GO)
    env = {"PATH": "/usr/local/go/bin:/usr/bin:/bin", "GOCACHE": str(Path("cache").resolve()),
           "HOME": "/nonexistent", "CGO_ENABLED": "0"}
    for output, how in (("full", ""), ("app", flags)):
        run("go", "build", "-ldflags", f"-B 0x{'ab' * 20} {how}", "-o", output, "app.go", env=env)
    wanted = addresses(Binary("full"), "main.work")
    data = sampled(Binary("app"), *([address] for address in wanted))
    expected = Counter(places[-1] for places in addr2line("full", wanted))
    assert self_by_place(bundle(data, "--lines")) == expected and "app.go:5" in expected
    # Without DWARF the inlined function has no frame, so no rule can see it.
    hidden = self_by_place(bundle(data, "--lines", "--rule", "hide function stir"))
    assert "app.go:5" not in hidden and "app.go:9" in hidden


def test_files_with_one_name_stay_apart_and_are_numbered_by_weight():
    for folder in ("a", "b"):
        Path(folder).mkdir()
        Path(folder, "util.c").write_text(f"int in_{folder}(int x) {{ return x * 3; }}\n")
    app = compiled("int main(void) { return 0; }", "app", "-g", "a/util.c", "b/../b/util.c")
    a, b = ([app.functions[name][0]] for name in ("in_a", "in_b"))
    for heavy, light, name in ((a, b, "in_a"), (b, a, "in_b")):
        path = bundle(sampled(app, light, heavy, heavy), "--lines")
        assert self_by_place(path) == {"util.c#1:1": 2, "util.c#2:1": 1}
        assert rows(path)[0]["function"] == name
        pfbundle("--check", path, "--lines")
    alone = bundle(sampled(app, a), "--lines")
    assert self_by_place(alone) == {"util.c:1": 1}
    for both in (rows(path, alone), rows(path, "--diff", alone)):
        assert sorted(row["function"] for row in both if row["line"]) == ["in_a", "in_b"]


VIEWS = ["", "--hist --json", "--tree", "--tree-callers", "--folded --threads", "--print-match",
         "--info --json", "--categories general", "--graph -", "--flamegraph -", "--script-match",
         "--min-samples 9 --collapse-recursion --tree"]


@pytest.mark.parametrize("policy", ["default", "strict", "internal"])
def test_lines_change_nothing_that_is_said_of_functions(policy):
    """Both bundles have the same label and build-ids, so the views can be compared whole."""
    for data in sorted((FIXTURES / "perf").glob("*.data")):
        options = (data, "--symfs", FIXTURES / "perf/root", "--policy", policy, "--set",
                   "build-ids=all", "--set", "unnamed=starts", "--set", "min-samples=3")
        for folder, more in (("plain", ()), ("lines", ("--lines",))):
            Path(folder).mkdir(exist_ok=True)
            pfbundle(*options, *more, "-fo", f"{folder}/b.pfz")
        assert contents("plain/b.pfz") != contents("lines/b.pfz")
        for view in VIEWS:
            plain, lines = (re.sub(r",?\s*(\"places\"|lines and offsets in functions)", "",
                                   pfopen("b.pfz", *view.split(), cwd=folder).out)
                            for folder in ("plain", "lines"))
            assert plain == lines, (data.name, view)
        pfbundle("--check", "lines/b.pfz", *options[3:], "--lines")


def test_a_rare_line_goes_and_its_function_stays():
    app = build(C, "app.c", "gcc", "-O0", "-g")
    wanted = addresses(app, "work")
    at = {places[0]: address for address, places in zip(wanted, addr2line("app", wanted))
          if len(places) == 1}
    data = sampled(app, *[[at["app.c:8"]]] * 5, *[[at["app.c:10"]]] * 4, [at["app.c:11"]])
    path = bundle(data, "--lines", "--set", "min-samples=5")
    assert self_by_place(path) == {"app.c:8": 5, "?": 5}
    assert folded(path) == folded(bundle(data, "--set", "min-samples=5"))
    pfbundle("--check", path, "--lines", "--set", "min-samples=5")
    pfbundle("--check", bundle(data, "--lines"), "--lines", "--set", "min-samples=5", status=3)


def test_collapsed_recursion_keeps_the_line_that_ran():
    app = build(C, "app.c", "gcc", "-O0", "-g")
    start, size = app.functions["work"]
    data = sampled(app, [start + 2, start + 2, start + size - 1])
    assert self_by_place(bundle(data, "--lines", "--set", "recursion=collapse")) == {"app.c:12": 1}
    assert self_by_place(bundle(data, "--lines"), "--collapse-recursion") == {"app.c:12": 1}


def test_threads_of_equal_weight_have_the_same_numbers_with_lines():
    app = build(C, "app.c", "gcc", "-O0", "-g")
    data = Recording()
    app.start(data)
    for number in range(1, 8):
        data.fork(100, 100, tid=100 + number)
        data.comm(100, "worker" + "x" * number, tid=100 + number)
        for i in range(8):
            where = app.at("work" if i < number else "main", 5 * i)
            data.sample(100, [USER, where], tid=100 + number)
    path = data.write()
    plain = folded(bundle(path), "--threads")
    assert "thread-7" in str(plain) and folded(bundle(path, "--lines"), "--threads") == plain


@pytest.mark.live
def test_a_real_recording_agrees_with_perf_and_with_its_text():
    build(C, "app.c", "gcc", "-O1", "-g", "-fno-omit-frame-pointer")
    data = record("./app", options=("-F", "2000"))
    text = run("perf", "script", "-i", data, "-F", "+srcline",
               "--dsos", Path("app").resolve(), env={"PATH": "/usr/bin"}).out
    expected = Counter(re.findall(r"^  (app\.c:\d+)", text, re.M))
    assert len(expected) > 1
    for path in (bundle(data, "--lines"), bundle("-", "--lines", stdin=text)):
        assert {place: count for place, count in self_by_place(path).items()
                if place.startswith("app.c")} == expected
    assert b"app.c" not in contents(bundle("-", stdin=text))
    assert json.loads(pfopen(path, "--lines", "--json").out)["view"] == "lines"
