"""The spellings of folded stacks, and the layouts of perf's text."""
import pytest

from harness import bundle, contents, folded, info, parse_folded, pfopen
from importing import imported, messages, self_shares, stacks_of, totals

CHAIN = "\t          401000 leaf+0x1 (/opt/app)\n\t          402000 main+0x2 (/opt/app)\n\n"


@pytest.mark.parametrize("text, want", [
    ("a b;c d 2\n42;7 3\nthread 2 5\n", {"a b;c d": 2, "42;7": 3, "thread 2": 5}),
    ("# note\na;b\t2\n\n  a;b   3  \n", {"a;b": 5}),
    ("a;b 31.23\na;c 19.0\na;b 1.4\n", {"a;b": 33, "a;c": 19}),
    ("a;b 0.003\na;c 0.001\n", {"a;b": 3, "a;c": 1}),
    ("a;b 1.5e+03\n", {"a;b": 1500}),
    ("a;b; 1\na;;b 1\n", {"a;b": 2}),
    ("ed25519;f1;add;face 1\n", {"ed25519;f1;add;face": 1}),
    ("_Z4betav;libc.so.6`read+0x1a;libz.so.1+0x1a2b 1\n", {"beta();read;[libz.so.1]": 1}),
    ("java-812/813;run 1\njava-812;run 1\n", {"[thread];run": 2}),
    ("pool-1;run 1\n#<Class>;run 1\n", {"pool-1;run": 1, "#<Class>;run": 1}),
    (" 40\nrun (a.py:3) 60\n", {"[unknown]": 40, "run (a.py:3)": 60}),
    ("P812;T813;run 1\n[main tid=813];run 1\n", {"[process];[thread];run": 1, "[thread];run": 1}),
])
def test_folded_spellings(text, want):
    assert stacks_of(text) == want


@pytest.mark.parametrize("address", [
    "0x4141", "0X7F12AB", "7f12ab34", "4005b1", "ffffffffffffffff", "[0x7f12ab]", "<7f12ab34cd>",
    "0x7f12ab+0x10", "00007ff6`12345678", "[unknown <7f12ab>]", "unknown_0x7f12", "@0x7f12ab",
    "140234567890123", "???"])
def test_an_address_in_any_spelling_is_unknown(address):
    assert stacks_of(f"main;{address} 1\n") == {"main;[unknown]": 1}


def test_lines_that_cannot_be_read_are_counted_and_reported():
    assert "skipped 2 lines that could not be read (the first is line 2)" in messages(
        "a;b 1\nnonsense\na;c 2\nmore of it\n")


@pytest.mark.parametrize("thread", ["DOM Worker", "[NET 0]", "t", "pool-1 2", "dd", "tmux: server"])
@pytest.mark.parametrize("fields", [
    "  812 [001]  100.000001:       1000 cycles:", "812/813   100.000001: cycles:u:",
    "  812 K      100.000000001: cpu/event=0x3c/:", "  812 cycles:", "  812       1000 cycles:",
    "  812", "      1000", "cycles:"])
def test_the_whole_thread_name_is_found_under_any_fields(thread, fields):
    flat = f"{thread:>16} {fields}            401000 leaf+0x1 (/opt/app)\n"
    name = f"[program]/{thread}"
    assert stacks_of(f"{thread} {fields} \n{CHAIN}" * 2, "--threads") == {f"{name};main;leaf": 2}
    assert stacks_of(flat * 2, "--threads") == {f"{name};leaf": 2}


@pytest.mark.parametrize("line, want", [
    ("std::function<bool (int)>::operator()+0x4 (/opt/app)",
     "std::function<bool (int)>::operator()"),
    ("(anonymous namespace)::f (/opt/my app/x (deleted))", "(anonymous namespace)::f"),
    ("main.(*T).Run+0x1 (/opt/a)b/x)", "main.(*T).Run"),
    ("<[u8; 2]>::eq (/opt/app+0x1234)", "<[u8: 2]>::eq"),
    ("[unknown] ([JIT code cache])", "[jit]"),
    ("[unknown] (/opt/my app/x)", "[x]"),
    ("[unknown] (/opt/my app/x (deleted))", "[unknown]"),
    ("cut+0x1 (/opt/ap", "cut"),
    ("_$LT$T$u20$as$u20$U$GT$::go::h0123456789abcdef (/opt/app)", "<T as U>::go"),
    ("La/B;::f->La/C;::g+0x4 (/tmp/perf-1.map)", "La/B:::f;La/C:::g"),
])
def test_one_whole_frame_for_each_line(line, want):
    assert stacks_of(f"app 1 1.000000: cycles:\n\t401000 {line}") == {f"[program];{want}": 1}


@pytest.mark.parametrize("paste", [str.expandtabs, lambda text: text.replace("\t          ", ""),
                                   lambda text: text.replace("\n\n", "\n"),
                                   lambda text: "\t 403000 orphan (/opt/app)\n\n" + text])
def test_pasted_script_text(paste):
    path = imported(paste(f"app   812   100.000001: cycles:\n{CHAIN}" * 3))
    assert folded(path) == {"[program];main;leaf": 3}


def test_no_sample_is_taken_for_a_prompt_or_a_fragment():
    switch = "erl@box   812 [001]   100.000001: sched:sched_switch: prev_state=S ==> next_pid=0"
    assert stacks_of(f"{switch}\n{CHAIN}") == {"[program];main;leaf": 1}
    text = f"app 12 cycles:\n{CHAIN}app 12345 cycles:\n{CHAIN}app 12 cycles:\n{CHAIN}"
    assert stacks_of(text) == {"[program];main;leaf": 3}


def test_the_arguments_of_a_tracepoint_never_become_a_frame():
    head = "             app   812 [001]   100.000001: probe:open: "
    text = (f"{head}name=a     7f12ab34cd56 payroll\n"
            f"{head}x=1  ffffffff81000000 f ([kernel.kallsyms])\n")
    assert stacks_of(text) == {"[program];[unknown]": 1, "[program];f": 1}


def test_a_module_rule_covers_inlined_functions():
    text = "app 1 1.000000: cycles:\n\t10a0 inner (inlined)\n\t10a0 outer (/opt/libacme.so)\n"
    assert b"inner" not in contents(bundle("-", "--rule", "pseudonym module acme", stdin=text))


def test_a_thread_that_perf_knows_only_by_its_tid_has_no_name():
    assert b"31415" not in contents(imported(f":31415 31415 1.000000: cycles:\n{CHAIN}"))


def sample(thread, function, path, count=1):
    return f"{thread} [000] 1.000000: cycles:\n\t401000 {function} ({path})\n\n" * count


BUSY = sample("app 10", "serve", "/opt/app", 5) + sample("helper 11", "assist", "/opt/app")
OTHER = sample("backup 20", "scan", "/opt/backup", 2)
IDLE = sample("swapper 0", "idle", "[kernel.kallsyms]", 9)


@pytest.mark.parametrize("text, args, kept", [
    (BUSY + IDLE, [], {"serve", "assist"}),
    ("# cmdline : perf record -F 99 -a /opt/backup\n" + BUSY + OTHER, [], {"scan"}),
    ("# cmdline : perf record -g make -a\n" + BUSY + OTHER, [], {"serve", "assist", "scan"}),
    (BUSY + OTHER + IDLE, ["--process", "^backup$"], {"scan"}),
], ids=["alone", "command", "children", "chosen"])
def test_system_wide_text_keeps_one_program(text, args, kept):
    stacks = folded(bundle("-", *args, stdin=text))
    assert {stack.split(";")[-1] for stack in stacks} - {"[other]"} == kept
    assert sum(stacks.values()) == text.count("cycles:")


HEADING = "# Samples: 100  of event 'cycles'\n# Event count (approx.): 1000\n"
CALLEES = HEADING + """\
# Children      Self  Command  Shared Object  Symbol
# ........  ........  .......  .............  ......
   100.00%     0.00%  app      app            [.] main
            |
            ---main
    70.00%    70.00%  app      app            [.] leaf
            |
            ---leaf
               |
               |--50.00%--work
               |          main
               |
                --20.00%--main
    80.00%    30.00%  app      app            [.] work
            |
            ---work
               main
"""
FRACTAL = HEADING + """\
# Overhead  Symbol    Shared Object
# ........  ........  .............
    70.00%  [.] leaf  app
            |
            |--71.43%-- work
            |           main
            |
             --28.57%-- main
    30.00%  [.] work  app
            |
            --- main
"""


@pytest.mark.parametrize("text", [CALLEES, FRACTAL], ids=["callee order", "fractal by symbol"])
def test_report_trees_give_each_sample_once(text):
    path = imported(text)
    assert folded(path) == {"[program];main;work;leaf": 50, "[program];main;leaf": 20,
                            "[program];main;work": 30}
    assert "approximate" in pfopen(path, "--info").out


def test_rows_that_were_left_out_keep_their_weight():
    text = "  60.00%  DOM Worker  libxul.so  [.] paint\n  15.00%  app  [JIT] tid 812  [.] 0x12\n"
    assert stacks_of(text, "--threads") == {
        "[program]/DOM Worker;paint": 6000, "[program]/app;[jit]": 1500, "[program];[other]": 2500}


def test_rounding_is_shared_out_and_makes_no_other_row():
    rows = "".join(f"     0.33%  app  app  [.] f{i}\n" for i in range(300))
    path = imported(HEADING.replace("1000", "300000") + rows)
    shares = self_shares(parse_folded(pfopen(path, "--folded").out))
    assert len(shares) == 300 and max(shares.values()) == pytest.approx(1 / 3, abs=0.001)


def test_each_table_of_a_report_is_an_event():
    second = HEADING.replace("cycles", "page-faults") + "   100.00%  app  app  [.] touch\n"
    assert totals(imported(CALLEES + second)) == {"cycles": (100, 1000), "page-faults": (100, 1000)}


def test_a_report_with_a_duration_gives_times():
    path = imported("# sample duration :   2000.000 ms\n" + CALLEES)
    assert info(path)["duration_ns"] == 2_000_000_000
    assert "1.40 s" in pfopen(path, "--hist").out


def test_a_file_that_nothing_shows_to_be_code_loses_its_name():
    text = ("app 1 1.000000: cycles:\n\t10a0 [unknown] (/srv/plugin)\n"
            "\t40 [unknown] (/srv/patients.db)\n\t10a0 [unknown] (/srv/libx.so.1)\n")
    assert stacks_of(text) == {"[program];[libx.so.1];[unknown];[plugin]": 1}
    assert b"patients" not in contents(imported(text))


@pytest.mark.parametrize("thread, caller", [("server", "run"), ("renamed", "main")])
def test_only_a_file_that_is_shown_to_be_the_program_is_public(thread, caller):
    text = (f"{thread} 1 1.000000: cycles:\n\t10a0 acme_price (/srv/acme_engine)\n"
            f"\t10a0 {caller} (/srv/server)\n\n") * 5
    sent = contents(bundle("-", "--policy", "strict", stdin=text))
    assert b"acme" not in sent and f"\n{caller}\t".encode() in sent
