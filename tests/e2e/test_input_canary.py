"""Another profiler's text reveals no more than a recording of the same run."""
import platform
import shutil
import tempfile

import pytest

from canary import assert_clean, assert_found
from harness import FIXTURES, bundle, folded, need, need_perf, record, run
from importing import imported, messages, refusal, stacks_of

SECRET = "quokka_payroll"
POLICIES = ["strict", "default", "internal"]
SCRIPTS = ["script", "script --header -F +pid", "script -F comm,tid,ip,sym,dso"]
REPORTS = ["report --stdio", "report --stdio -q --no-children", "report --stdio -v"]


@pytest.mark.parametrize("command", [
    f"job.py --dsn=a;Password={SECRET};b=5", f'-c x="a";{SECRET}();y="b"', f"/srv/{SECRET}/job.py",
    f'-c f("a");{SECRET}\n{SECRET} = 5\n\n# {SECRET}\n$ {SECRET} 7\nend', f'a" 5 {SECRET}'])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_command_line_of_py_spy_stays_behind(command, policy):
    first = f'process 4101:"python3 {command}"'
    text = (f"{first};thread (4101): MainThread;burn (job.py:9) 40\n{first} 5\n"
            f'{first};process 4102:"python3 {command}";burn (job.py:9) 50\n')
    path = bundle("-", "--policy", policy, stdin=text)
    assert_clean(path, [SECRET], ["burn"] if policy == "internal" else [])
    assert sum(folded(path).values()) == 95
    if policy == "internal":
        assert sorted(stack.count(";") for stack in folded(path)) == [0, 2, 2]


@pytest.mark.parametrize("text", [
    f'process 1:"python3 -c a;{SECRET} 5\n', f'process 1:"a;{SECRET} 5\nprocess 2:"b";f (a.py) 1\n',
    f'process 1:"python3 -c x="a";{SECRET} = 5\nend";f (a.py:1) 3\n'])
def test_a_command_line_whose_end_is_unclear_stops_the_run(text):
    said = refusal(text)
    assert "command line" in said and SECRET not in said


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    need_perf()
    need("gcc")
    if platform.machine() != "x86_64":
        pytest.skip("the workload holds x86-64 code")
    folder = tmp_path_factory.mktemp("hidden")
    source = FIXTURES / "inputs" / "hidden_code.c"
    run("gcc", "-O0", f"-DVARIABLE={SECRET}", source, "-o", folder / "app")
    run("gcc", "-O0", "-DVARIABLE=unused", "-shared", "-fPIC", source, "-o", folder / "library")
    return folder / "app"


def assert_text_hides(data, layouts, policy="internal"):
    assert_clean(bundle(data, "--policy", policy), [SECRET])
    for layout in layouts:
        text = run("perf", *layout.split(), "--no-inline", "-i", data).stdout
        assert_found(text, [SECRET])
        assert_clean(bundle("-", "--policy", policy, stdin=text), [SECRET])


def recorded(workload, *words, options=()):
    return record(workload, *words, options=["-g", "-N", "-B", *options], event="cpu-clock:u")


@pytest.mark.live
@pytest.mark.parametrize("kind, name", [
    ("memfd", SECRET), ("memfd", f"a/{SECRET}.so"), ("memfd", f"my {SECRET} (/b"),
    ("unlinked", SECRET)])
def test_the_name_of_a_jits_memory(workload, kind, name):
    data = recorded(workload, kind, name)
    assert_text_hides(data, SCRIPTS[:1] + (REPORTS[2:] if "(" in name else REPORTS))


@pytest.mark.live
@pytest.mark.parametrize("suffix, layouts", [
    (".so", SCRIPTS + REPORTS[2:]), ("8675309.so", REPORTS[:2])], ids=["directory", "number"])
def test_a_library_in_a_temporary_directory(workload, suffix, layouts):
    with tempfile.NamedTemporaryFile(dir="/tmp", prefix=f"lib{SECRET}", suffix=suffix) as library:
        shutil.copy(workload.with_name("library"), library.name)
        assert_text_hides(recorded(workload, "library", library.name), layouts, "default")


@pytest.mark.live
@pytest.mark.parametrize("offset, layouts", [
    ("0", SCRIPTS[:1] + REPORTS[:1]),
    ("8", [SCRIPTS[1], "script --show-mmap-events", "report --stdio",
           "report --stdio --header --no-children"])])
def test_a_false_frame_that_is_named_after_a_variable(workload, offset, layouts):
    data = recorded(workload, "variable", offset, options=["-d"])
    assert_text_hides(data, layouts)
    text = run("perf", *layouts[0].split(), "-i", data).stdout
    assert "[program];[unknown];run_below_variable" in stacks_of(text)


@pytest.mark.parametrize("cells", [
    f"app  /srv/{SECRET}/app  0x7f3a9c41d2e8  d [.] run", f"app memfd:my {SECRET} (deleted) [.] 0",
    f"app  {SECRET} (dele  [.] 0x12", f"app  {SECRET}  [.] 0x12"])
def test_rows_without_their_titles(cells):
    text = f"  60.00%  {cells}\n  40.00%  app  app  [.] main\n"
    assert_clean(bundle("-", "--set", "threads=names", stdin=text), [SECRET, 0x7F3A9C41D2E8],
                 ["main"])


def test_perf_diff_is_refused(workload):
    data = recorded(workload, "variable", "0")
    for method in ("delta", "ratio", "wdiff:1,1"):
        assert "perf diff" in refusal(run("perf", "diff", "-c", method, data, data).stdout)


def test_a_function_that_a_signal_interrupts_at_its_start_keeps_its_name():
    text = ("app 1 1.000000: cycles:\n\t10a0 handle+0x4 (/opt/app)\n"
            "\t3c050 __restore_rt+0x0 (/usr/lib/libc.so.6)\n\t2000 work+0x0 (/opt/app)\n")
    assert stacks_of(text) == {"[program];work;__restore_rt;handle": 1}


PAYLOADS = [
    f"\tadd {SECRET}", f"\tdeadbeef {SECRET} (/srv/a)", f"  face {SECRET}", f"\n\tbad {SECRET}",
    f"{SECRET} 12 {SECRET}: x", f"{SECRET} 12.345678: {SECRET}: x", f"# cpudesc : {SECRET}",
    f"                cafe {SECRET}", f"    7f12ab34cd56 {SECRET}"]
HEAD = 'app   812 [001]   100.000001: probe_app:query: (401000) text="first'
FRAME = "          401000 query+0x0 (/opt/app)\n"


@pytest.mark.parametrize("payload", PAYLOADS)
@pytest.mark.parametrize("end", [f'\nlast"\n\t{FRAME}\n', f'"\n\t{FRAME}\n', f'\nlast" {FRAME}'],
                         ids=["chain", "quote", "flat"])
def test_a_later_line_of_a_probes_payload(payload, end):
    text = f"{HEAD}\n{payload}{end}" * 2
    path = imported(text)
    assert_clean(path, [SECRET], ["query"])
    assert folded(path) == {"[program];query": 2}
    assert "skipped" in messages(text)


@pytest.mark.parametrize("payload", [f"    - {SECRET}", f"12 {SECRET}", f"    ---{SECRET}"])
def test_a_later_line_of_a_payload_in_a_report(payload):
    text = ("# Overhead  Trace output\n# ........  ............\n"
            f'   100.00%  (401000) text="first\n{payload}"\n'
            "            |\n            ---query\n               main\n")
    assert_clean(imported(text), [SECRET], ["query", "main"])
