"""Text that could be taken for something else gives its right numbers, or says why not."""
import struct
from pathlib import Path

import pytest

import import_samples as given
from harness import FIXTURES, folded, need, pfopen, run
from importing import imported, messages, refusal, self_shares, stacks_of, totals


def depths(text):
    return sorted(stack.count(";") + 1 for stack in stacks_of(text))


@pytest.mark.parametrize("name", [
    "Lcom/acme/Cart;::total", "Lcom/acme/Cart;::total_[j]", "<[u8; 32] as Eq>::eq",
    "<[[u8; 4]; 2]>::eq", "Cart.add(Ljava/lang/String;I[La/Item;)V"])
def test_a_semicolon_inside_a_name_separates_nothing(name):
    assert depths(f"main;{name};leaf 7\nmain;{name} 3\n") == [2, 3]
    report = f"  100.00%  app  app  [.] leaf\n100.00% leaf;{name};main\n"
    assert depths(report) == [4]


def test_neighbours_that_differ_just_after_a_semicolon():
    assert depths("main;La/B;x 1\nmain;La/B;::f 1\nmain;La/B;:g;h 1\n") == [2, 3, 4]
    assert depths("a; b; c 1\n") == [3]


@pytest.mark.parametrize("module, symbol, want", [
    ("[JIT] tid 2", "instance void", "[jit]"), ("[JIT] tid 2", "instance", "[jit]"),
    ("[JIT] tid 2", "instance class [System.Runt", "[jit]"),
    ("[JIT] tid 2", "void [Shop] Shop.Ca", "[jit]"), ("[JIT] tid 2", "LazyCompile:", "[jit]"),
    ("app", "void", "[app]"), ("app", "unsigned long", "[app]"),
    ("app", "non-virtual thunk to", "[app]"), ("app", "instance", "instance"),
    ("app", "void swap<int>", "void swap<int>")])
def test_a_row_that_is_cut_before_its_name_has_none(module, symbol, want):
    assert stacks_of(f"  100.00%  app  {module}  [.] {symbol}\n") == {f"[program];{want}": 10000}


def test_stacks_that_look_like_prompts_are_read():
    lines = ["main;a 5\n", "worker@pool run<int> 100\n", "> 7\n"]
    for first in range(3):
        assert totals(imported("".join(lines[first:] + lines[:first]))) == {"samples": (112, 112)}


@pytest.mark.parametrize("text", [
    "a;b 1\n$ x;y 7\n", "a;b 1\nann@box:~$ cat more\na;c 1\n", "a;b 1\n#a;y 7\n",
    given.PERF_SCRIPT.replace("\n\n", "\n\n$ ls\n", 1),
    given.PERF_REPORT.replace("    50.00%    50.00%", "> x\n    50.00%    50.00%"),
    given.SAMPLE.replace("    9 Thread_7", "% ls\n    9 Thread_7"),
    given.OPROFILE.replace("00000000 6 ", "$ ls\n00000000 6 ")], ids=range(7))
def test_a_line_inside_the_data_is_never_dropped_uncounted(text):
    assert "skipped 1 line" in messages(text)


def test_what_may_be_a_stack_above_the_data_is_reported():
    assert "above the data" in messages("$ x;y 7\na;b 1\n")
    assert "skipped" not in messages("$ cat x\na;b 1\nann@box:~$ exit\n")


@pytest.mark.parametrize("line", ["main;a 1\n", "haha 1\n", "xa 1\n"])
def test_text_is_not_taken_for_pprof(line):
    assert totals(imported(line * 200)) == {"samples": (200, 200)}


@pytest.mark.parametrize("text", [
    "# Baseline  Delta Abs  Shared Object  Symbol\n    70.00%    -50.00%  app  [.] parse\n",
    "# Baseline     Ratio  Shared Object  Symbol\n    70.00%  0.285714  app  [.] parse\n",
    "    70.00%    -50.00%  app  [.] parse\n", "              +60.00%  app  [.] parse\n"])
def test_perf_diff_is_refused(text):
    assert "pfopen --diff" in refusal(text)


def test_the_last_screen_of_perf_top_is_read():
    screen = ("\033[H\033[2J\n   PerfTop:    8000 irqs/sec  [4000Hz cycles],  (all, 2 CPUs)\n"
              + "-" * 79 + "\n\n    {}.00%  [kernel]       [k] pick_next\n")
    text = "".join(map(screen.format, (30, 31, 29)))
    assert self_shares(stacks_of(text)) == {"pick_next": 29, "[other]": 71}
    assert "3 times" in messages(text) and "skipped" not in messages(text)


@pytest.mark.parametrize("between", ["and later:\n", "Overhead  Shared Object  Symbol\n"])
def test_two_excerpts_are_not_added_up(between):
    rows = "  30.00%  app  [.] parse\n  10.00%  app  [.] render\n"
    path = imported(rows + between + rows)
    assert list(totals(path)) == ["samples", "samples-2"]
    assert self_shares(folded(path, "--event", "samples"))["parse"] == 30


def test_a_tree_from_the_interactive_view():
    text = ("  Children      Self  Shared Object  Symbol\n"
            "-   30.00%    30.00%  [kernel]       [k] spin  ▒\n"
            "   - spin                                      ▒\n"
            "      - 70.00% lock_irq                        ▒\n"
            "         - shrink                              ▒\n"
            "              reclaim                          ▒\n"
            "      + 30.00% lock_plain                      ▒\n")
    assert stacks_of(text) == {"[program];reclaim;shrink;lock_irq;spin": 2100,
                               "[program];lock_plain;spin": 900, "[program];[other]": 7000}


@pytest.mark.parametrize("text", ["+  100.00%     0.00%  app  app  [.] main\n",
                                  "# Overhead  Command\n   100.00%  app\n"])
def test_a_report_that_keeps_no_function_is_refused(text):
    assert "no row gives a function" in refusal(text)


@pytest.mark.parametrize("paste", [str, str.expandtabs])
def test_deferred_user_frames_join_their_samples(paste):
    def kernel(tid, name, cookie):
        return (f"app  {tid}   100.000001:     1000 cycles:\n"
                f"\tffffffff81000010 {name}+0x8 ([kernel.kallsyms])\n"
                f"\t       {cookie} (cookie) ([unknown])\n\n")

    def user(tid, name, cookie):
        return (f"app  {tid}   100.000002: DEFERRED CALLCHAIN [cookie: {cookie}]\n"
                f"\t            10a0 {name}+0x7 (/opt/app)\n"
                "\t            20a0 main+0x7 (/opt/app)\n\n")

    text = (kernel(812, "copy", "b00000006") + kernel(813, "wait", "a00000001")
            + kernel(812, "fault", "b00000006") + user(812, "load", "b00000006")
            + user(813, "rest", "a00000001") + kernel(812, "exit", "b00000007"))
    assert stacks_of(paste(text)) == {
        "[program];main;load;copy": 1, "[program];main;load;fault": 1,
        "[program];main;rest;wait": 1, "[program];exit": 1}


@pytest.mark.parametrize("caller", [0x401200, 0x401201])
def test_a_gperftools_profile_with_its_own_names(caller):
    names = (b"--- symbol\nbinary=/opt/a/app\n0x0000000000401100 step--It::operator----leaf\n"
             b"0x0000000000401200 main\n---\n")
    words = struct.pack("<12Q", 0, 3, 0, 10000, 0, 4, 2, 0x401100, caller, 0, 1, 0)
    data = names + b"--- profile\n" + words
    assert stacks_of(data) == {"app;main;step;It::operator--;leaf": 4}
    assert folded(imported(data, "--no-inline")) == {"app;main;step": 4}
    assert "line 4: " in refusal(data.replace(b"0x0000000000401200", b"?"))
    assert "neither CPU time nor a heap" in refusal(names + b"--- contention\n")


def test_the_raw_output_of_google_pprof():
    need("google-pprof")
    need("gcc")
    if "/" not in run("gcc", "-print-file-name=libprofiler.so").out:
        pytest.skip("libprofiler is not installed")
    run("gcc", "-O0", "-g", "-pthread", FIXTURES / "inputs" / "busy.c", "-o", "busy",
        "-Wl,--no-as-needed", "-lprofiler")
    run("env", "-i", "CPUPROFILE=cpu.prof", "CPUPROFILE_FREQUENCY=1000", "./busy")
    got = self_shares(stacks_of(run("google-pprof", "--raw", "busy", "cpu.prof").stdout))
    assert got["leaf"] == self_shares(stacks_of(Path("cpu.prof")))["leaf"] > 10


HEAP = ("alloc_objects", "count", "alloc_space", "bytes",
        "inuse_objects", "count", "inuse_space", "bytes")


@pytest.mark.parametrize("named, want", [(False, "inuse_space"), (True, "alloc_space")])
def test_pprof_opens_on_its_default_type(named, want):
    alloc_space = 11  # in the table of strings
    data = given.pprof(HEAP, values=((900, 1000, 1, 10), (1, 5000, 1, 4000)))
    path = imported(data + (given.message((14, alloc_space)) if named else b""))
    assert pfopen(path, "--folded").out == pfopen(path, "--folded", "--event", want).out


def test_the_change_in_a_heap_keeps_its_allocations():
    data = given.pprof(HEAP, values=((3, 300, 3, 300), (1, 100, -2, -200)))
    assert totals(imported(data)) == {"alloc_objects": (4, 4), "alloc_space": (4, 400)}
    assert "inuse types were left out" in messages(data)
    assert "diff" in refusal(given.pprof(HEAP, values=((3, 300, 3, 300), (-1, -100, -2, -200))))
