"""Each text, data and graph view, and the flags that shape it."""
import csv
import io
import os
import pty
import re
import shlex
import subprocess
import unicodedata
from pathlib import Path

import pytest
from harness import (FIXTURES, PFOPEN, ROOT, bundle, bundle_of, folded, info, need, parse_folded,
                     pfopen, run)
from made_bundles import Frame, Stack, data, made, weights

SMALL = "main;a;b 30\nmain;a;x;b 20\nmain;c 25\nmain;a;a;y 15\nmain 10\n"
LIBC = Frame("memcpy", "libc.so.6")
SERVER = [
    Stack([Frame("main", "tor"), LIBC], 1, 600, "tor", "thread-1"),
    Stack([Frame("work", "tor"), LIBC, Frame("copy", "tor")], 3, 300, "tor", "thread-2"),
    Stack([Frame("main", "sh")], 6, 100, "sh", "thread-3"),
    Stack([Frame("main", "sh")], 2, 2, "sh", "thread-3", "page-faults:u"),
]
HOSTILE = ["=cmd|' /C calc'!A0", '"; x -> y [label="', "a,b\\N&amp;", "bad\udcff\udcfe",
           "\x1b[31mred\u202e", "-1+1", "@sum", "line\nbreak"]
TEXT_VIEWS = [[], ["--info"], ["--hist"], ["--tree"], ["--tree-callers"], ["--print-match"],
              ["--categories", "general", "--by", "function"]]


def text(*args):
    return pfopen(*args).out.splitlines()


def test_hist_counts_recursion_once():
    assert text(made(SMALL), "--hist") == [
        " Total    Self  Function",
        "100.0%   10.0%  main",
        " 65.0%    0.0%  a",
        " 50.0%   50.0%  b",
        " 25.0%   25.0%  c",
        " 20.0%    0.0%  x",
        " 15.0%   15.0%  y"]


def test_hist_order_and_length():
    path = made("".join(f"main;f{n} {n}\n" for n in range(1, 31)))
    assert len(weights(path, "--hist")) == 22
    assert len(weights(path, "--hist", "--top-n", "0")) == 31
    assert list(weights(path, "--hist", "--threshold", "2")) == ["main", "f30"]
    assert list(weights(path, "--hist", "--top-n", "2", "--sort", "self")) == ["f30", "f29"]


def test_grouping():
    path = made(SERVER)
    assert weights(path, "--hist", "--by", "module") == {
        "tor": (900, 300), "libc.so.6": (900, 600), "sh": (100, 100)}
    assert weights(path, "--hist", "--by", "program") == {"tor": (900, 900), "sh": (100, 100)}
    assert list(weights(path, "--hist", "--by", "thread")) == [
        "tor/thread-1", "tor/thread-2", "sh/thread-3"]
    assert weights(path, "--hist")["main"] == (700, 100)


def test_events_and_weights():
    path = made(SERVER)
    assert weights(path, "--hist", "--weight", "samples")["main"] == (7, 6)
    assert weights(path, "--hist", "--event", "page-faults") == {"main": (2, 2)}
    assert [(e["name"], e["samples"], e["weight"]) for e in info(path)["events"]] == [
        ("cpu-clock", 10, 1000), ("page-faults:u", 2, 2)]
    refusal = pfopen(path, "--event", "cycles", status=1).err
    assert "cpu-clock (10 samples), page-faults:u (2 samples)" in refusal
    assert text(path, "{memcpy}", "--count")[1:] == [
        "Matches    : 4", "Not Matches: 6", "Percentage : 90%"]


def test_process_name():
    path = made(SERVER)
    assert folded(path, "--process-name", "^sh$") == {"sh;main": 6}
    assert folded(path, "--process-name", "^thread-1$", "--threads") == {
        "tor/thread-1;main;memcpy": 1}
    assert "no program or thread matches" in pfopen(path, "--process-name", "nginx").err


def test_trees():
    path = made(SMALL)
    assert text(path, "--tree") == [
        "| main (100% total, 10% self)",
        ": | a (65% total, 0% self)",
        ": : | b (30% total, 30% self)",
        ": : | x (20% total, 0% self)",
        ": : : | b (20% total, 20% self)",
        ": : | a (15% total, 0% self)",
        ": : : | y (15% total, 15% self)",
        ": | c (25% total, 25% self)"]
    assert text(path, "{^b$}", "--tree-caller", "--relative", "--tree-max-depth", "1")[5:] == [
        "| matched `{^b$}` (100% total, 0% self)",
        ": | a (60% total, 0% self) [...]",
        ": | x (40% total, 0% self) [...]"]
    assert text(path, "--tree", "--tree-min-percent", "30") == [
        "| main (100% total, 10% self)",
        ": | a (65% total, 0% self)",
        ": : | b (30% total, 30% self)"]
    assert text(path, "--tree-callers", "--tree-max-depth", "0")[0] == (
        "| b (50% total, 0% self) [...]")


def test_tree_leaf_moves_cut_weight_to_the_caller():
    path = made(SMALL)
    assert text(path, "--tree", "--tree-leaf") == [
        "| main (100% total, 10% self)",
        ": | b (50% total, 50% self)",
        ": | c (25% total, 25% self)",
        ": | y (15% total, 15% self)"]
    assert text(path, "--tree", "--tree-leaf", "--tree-min-percent", "26") == [
        "| main (100% total, 35% self)",
        ": | a (65% total, 35% self)",
        ": : | b (30% total, 30% self)"]


def graph(*args):
    dot = pfopen(*args).out
    names = dict(re.findall(r'(n\d+) \[label="(.*?)\\n', dot))
    return {(names[a], names[b]): share
            for a, b, share in re.findall(r'(n\d+) -> (n\d+) \[label=" (.*?)%', dot)}


def test_graph_edges_skip_what_is_left_out_and_count_once():
    path = made("main;a;x;b;a;y;b 6\nmain;a;b 3\nmain;c 1")
    assert graph(path, "--graph", "-", "--top-n", "3") == {
        ("main", "a"): "90.0", ("a", "b"): "90.0", ("b", "a"): "60.0"}
    assert graph(path, "{^x}", "--graph-callers", "-") == {
        ("main", "a"): "60.0", ("a", "matched `{^x}`"): "60.0"}
    assert graph(path, "{^y}", "--graph-callees", "-", "--relative") == {
        ("matched `{^y}`", "b"): "100.0"}


def test_graphviz_reads_hostile_names():
    need("dot")
    pfopen(made([Stack(HOSTILE + ["w" * 40000], 1)]), "--graph", "g.dot")
    picture = run("dot", "-Tsvg", "g.dot").out
    assert picture.count('class="edge"') == len(HOSTILE)
    assert "a,b\\N&amp;amp;" in picture


def test_renames_follow_the_match_and_merge():
    path = made("main;ns::f1 1\nmain;ns::f2 2\nmain;glue;other 4")
    renames = ["--rename", r"^(\w+)::.*", "$1", "--rename", "^ns$", "space", "--rename", "glue", ""]
    assert folded(path, *renames) == {"main;space": 3, "main;other": 4}
    assert folded(path, "{f2}", *renames) == {"main;space": 2}
    assert "--rename" in pfopen(path, "--rename", "main", "$3", status=1).err


def test_listings():
    path = made(SERVER)
    assert text(path, "{memcpy}", "--print-miss")[5:] == [
        "10.0%, 6 samples in sh/thread-3:", "    main"]
    records = pfopen(path, "{copy}", "--script-match").out.split("\n\n")
    assert records[3:] == [""]
    assert " ".join(records[0].split()) == (
        "tor 1 0.000001: 100 cpu-clock: 0 copy (tor) 0 memcpy (libc.so.6) 0 work (tor)")


def test_script_output_reads_back():
    script = pfopen(made(SERVER), "{^copy}", "--script-miss").stdout
    back = bundle("-", "--from", "perf-script", stdin=script)
    assert folded(back) == {"[program];main;memcpy": 1, "[program];main": 6}
    assert info(back)["events"][0]["weight"] == 700


def test_rustc_queries():
    def new(name):
        prefix = f"rustc_query_impl::query_impl::{name}::"
        return f"{prefix}execute_query_non_incr;plumbing;{prefix}invoke_provider_fn"
    old = ("rustc::ty::maps::<impl rustc::ty::maps::queries::borrowck<'tcx>>::force;"
           "rustc::ty::maps::__query_compute::borrowck;rustc::ty::maps::__query_compute::mir")
    path = made(f"start;{new('typeck')};{new('type_of')};{new('type_of')};f 1\n{old} 2\nlink 4")
    assert folded(path, "--rustc-query") == {
        "main();typeck;type_of;type_of": 1, "main();borrowck;mir": 2, "main()": 4}
    assert folded(path, "--rustc-query", "{^mir$}") == {"main();borrowck;mir": 2}


@pytest.mark.parametrize("args, expected", [
    (["--fold", "^a$"], "main;a 65\nmain;c 25\nmain 10"),
    (["--hide", "^[ax]$"], "main;b 50\nmain;c 25\nmain;y 15\nmain 10"),
    (["--min-samples", "21"], "main;a;b 30\nmain;a 35\nmain;c 25\nmain 10"),
    (["--collapse-recursion"], SMALL.replace("a;a", "a")),
    (["--hide", "^x$", "{^a$},{^b$}"], "main;a;b 50"),
])
def test_folding(args, expected):
    assert folded(made(SMALL), *args) == parse_folded(expected)


@pytest.mark.parametrize("preset, stack, expected", [
    ("cpp", "main;std::_Function_handler<void (), F>::_M_invoke;boost::_bi::list1<X>::operator();"
            "app::run;operator new;malloc;_int_malloc", "main;app::run;operator new"),
    ("cpp", "f;void std::vector<int>::_M_realloc_insert<int>;memmove",
            "f;void std::vector<int>::_M_realloc_insert<int>"),
    ("cpp", "f;___pthread_mutex_lock;futex_wait", "f;___pthread_mutex_lock"),
    ("cpp", "f;__fprintf_chk;__vfprintf_internal", "f;__fprintf_chk"),
    ("cpp", "f;__libc_send;tcp_sendmsg", "f;__libc_send"),
    ("cpp", "free_list;app::Pool<std::vector<int> >::read;std::sort<int*>;less", None),
    ("cpp", "app::run<int, std::function<void ()> >;app::Map<K, std::mutex>::lock;f", None),
    ("rust", "std::rt::lang_start_internal;core::ops::function::FnOnce::call_once;app::main;"
             "<core::iter::adapters::map::Map<I,F> as core::iter::traits::iterator::Iterator>::"
             "fold;app::step;alloc::raw_vec::finish_grow;realloc",
             "app::main;app::step;alloc::raw_vec::finish_grow"),
    ("rust", "app::main;<app::Lexer as core::iter::traits::iterator::Iterator>::next;app::f", None),
])
def test_presets_by_name_and_as_files(preset, stack, expected):
    path = made(stack + " 7")
    for rules in (preset, ROOT / "policies" / "presets" / f"{preset}.rules"):
        assert folded(path, "--rules", rules) == {expected or stack: 7}


def test_mistaken_rules_are_named():
    assert "cpp, rust" in pfopen("never-read.pfz", "--rules", "c++", status=1).err
    assert "--hide 'mian' matches no function" in pfopen(made(SMALL), "--hide", "mian").err


def test_an_empty_rules_file_is_remarked_on():
    Path("my.rules").touch()
    assert "my.rules has no rules" in pfopen(made(SMALL), "--rules", "my.rules").err


def test_folded_lines_are_sorted_and_names_hold_no_separator():
    names = ["f", "f1", "f (x)", "f;g", "f:g", "é"]
    path = made([Stack([a, b][:n], 1) for a in names for b in names for n in (1, 2)])
    lines = pfopen(path, "--folded").stdout.splitlines()
    assert lines == sorted(lines) and len(lines) == 5 + 5 * 5
    assert b"f:g;f:g 4" in lines


def test_data_stays_data():
    path = made([Stack(HOSTILE, 1, program=HOSTILE[0])], name="=x.pfz")
    for view in map(str.split, ["--hist", "--tree --threads", "--categories pharo --by program"]):
        rows = data(path, *view)["rows"]
        table = list(csv.reader(io.StringIO(pfopen(path, *view, "--csv").stdout.decode())))
        assert len(table) == len(rows) + 1 and len({len(row) for row in table}) == 1
        assert not [cell for row in table for cell in row if cell.startswith(tuple("=+-@"))]
    assert {"bad\\xff\\xfe", HOSTILE[0], HOSTILE[1], HOSTILE[2]} <= set(weights(path, "--hist"))
    for view in TEXT_VIEWS + [["--folded"], ["--script-match"], ["--graph", "-"]]:
        assert not re.search("[\x1b\u202e]|line\n", pfopen(path, *view).stdout.decode())


def test_an_empty_table_keeps_its_shape():
    path = made(SMALL)
    assert data(path, "{nothing}", "--tree")["rows"] == []
    assert text(path, "{nothing}", "--hist", "--csv") == [
        "name,total_weight,total_samples,total_percent,self_weight,self_samples,self_percent"]


def test_the_summary():
    summary = pfopen(made(SERVER, note=["after the upgrade"], quality={"lost": 10})).out
    for part in ["10 samples of cpu-clock", "page-faults:u", "tor 90%, sh 10%", "libc.so.6 60%",
                 "45.5% lost", "after the upgrade", "60.0%  memcpy", "record for longer"]:
        assert part in summary
    assert "Roots     worker 75%, ui 25%" in pfopen(made("worker;f 3\nui;g 1")).out


def test_an_approximate_profile_gives_times():
    path = made(SMALL, quality={"approximate": True}, run={"duration_ns": 2 * 10**9})
    assert text(path, "--hist")[3].split() == ["50.0%", "50.0%", "1.00", "s", "1.00", "s", "b"]
    assert text(path, "--tree")[-1] == ": | c (25% total, 25% self) 500 ms"


def on_terminal(*args, columns, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "COLUMNS": str(columns), "LC_ALL": "C.UTF-8", "TERM": "xterm"}
    environment.update(variables)
    with subprocess.Popen([PFOPEN, *args], stdout=theirs, env=environment) as child:
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
            while True:
                output += screen.read(65536)
    assert child.returncode == 0
    return output.decode()


@pytest.mark.parametrize("columns", [50, 80, 132])
def test_text_fits_a_terminal_and_is_whole_elsewhere(columns):
    names = ["head::" + "漢字e\u0301" * 60 + "::tail", "x" * 300, *(f"f{n}" for n in range(70))]
    path = made([Stack(names[:n], 10, program="漢" * 90) for n in (1, 2, 72)], name="n" * 99)
    compared = [["--diff", path, *view]
                for view in ([], ["--tree"], ["--absolute"], TEXT_VIEWS[-1])]
    for view in TEXT_VIEWS + compared:
        screen = on_terminal(path, "{" + "z|" * 80 + "head}", *view, columns=columns)
        assert "\x1b[" in screen
        for line in re.sub(r"\x1b\[\d+m", "", screen).splitlines():
            wide = sum(unicodedata.east_asian_width(c) == "W" for c in line)
            assert len(line) + wide - line.count("\u0301") <= columns, (view, line)
    assert re.search("head::.*….*::tail", on_terminal(path, "--hist", columns=columns))
    piped = pfopen(path, "--hist", "--tree", env={"COLUMNS": str(columns)}).out
    assert piped.count(names[0]) == 2 and not re.search("[\x1b█]", piped)


def test_bars_and_colour_follow_the_environment():
    path = made(SMALL)
    plain = on_terminal(path, "--hist", columns=80, NO_COLOR="1")
    assert "█████       b" in plain and "\x1b" not in plain
    assert on_terminal(path, "--hist", columns=80, LC_ALL="C").isascii()


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([PFOPEN, made(SMALL), "--tree"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_the_deepest_stack_overflows_nothing():
    frames = [f"f{n % 1000}" for n in range(65536)]
    path = made([Stack(frames, 1, program="deep")])
    assert folded(path) == {";".join(["deep", *frames]): 1}
    assert len(text(path, "--tree", "--threads")) == 65537
    assert len(data(path, "{^f0$}", "--tree-callees")["rows"]) == 65536
    assert len(text(path, "--tree-callers", "--diff", path)) > 65536
    assert len(text(path, "{^f1$}..{^f0$}", "--print-match")) == 6 + 65536
    assert weights(path, "--hist")["f535"] == (1, 1)
    assert len(graph(path, "--graph", "-")) == 22


def test_several_views_at_once():
    path = made(SMALL)
    both = pfopen(path, "{^c$}", "--hist", "--tree", "--graph", "g.dot").out
    assert both.count("Matcher    :") == 1 and both.index("Function") < both.index("| main")
    assert "digraph" in Path("g.dot").read_text()
    assert "-f" in pfopen(path, "--graph", "g.dot", status=1).err
    assert len(text(path, "{^c$}", "--graph", "g.dot", "-f")) == 4
    assert pfopen(path, "--hist", "-o", "h.txt").out == ""
    assert Path("h.txt").read_text() == pfopen(path, "--hist").out
    pfopen(path, "--graph", path, "-f", status=1)


@pytest.mark.parametrize("args", [
    ["--folded", "--json"], ["--folded", "--hist"], ["--hist", "--tree", "--csv"],
    ["--json", "--csv"], ["--fail-over", "5"], ["--diff", "b.pfz", "--folded"], ["{a}", "{b}"],
    ["--by", "colour"], ["--top-n", "-1"], ["--keygen"], ["--diff", "-", "-"],
])
def test_wrong_usage(args):
    assert pfopen("never-read.pfz", *args, status=2).out == ""


def test_the_manual_shows_real_output():
    recordings = FIXTURES / "perf"
    bundle(recordings / "demo-dwarf.data", "--symfs", recordings / "root").rename("demo.pfz")
    examples = re.findall(r"^    \$ (.*)\n((?:    (?!\$ ).*\n|\n(?=    ))*)",
                          (ROOT / "docs/reference/queries.md").read_text(), re.MULTILINE)
    assert len(examples) > 3
    for command, shown in examples:
        program, *args = shlex.split(command)
        shown = re.sub("^    ", "", shown, flags=re.MULTILINE)
        if program == "cat":
            Path(args[0]).write_text(shown)
        elif args[0] == "demo.pfz":
            done = pfopen(*args, status=None)
            assert done.err + done.out == shown, command


def test_a_rename_that_matches_nothing_at_the_end_replaces_once():
    path = bundle_of("main;work 3\nidle 1\n")
    assert folded(path, "--rename", "(.*)", "x::$1", "--rename", "$", "!") == {
        "x::main!;x::work!": 3, "x::idle!": 1}
    assert folded(path, "--rename", "^(?!main$).*", "") == {"main": 3, "[other]": 1}


def test_a_bundle_that_adds_nothing_to_a_merge_is_warned_of():
    paths = [bundle("-", stdin=f"app 1 1.000000: {event}:\n\t10a0 main (/bin/app)\n\n" * count)
             for event, count in (("faults:u", 2), ("faults", 1))]
    done = pfopen(*paths)
    assert "faults:u is in only 1 of the 2 bundles" in done.err and "over all events" in done.out
    assert not pfopen(paths[0], paths[0]).err
