"""What holds for every foreign format: detection, encodings, bad input and privacy."""
import gzip
import lzma
from pathlib import Path

import pytest

import import_samples as given
from canary import assert_clean, assert_found
from harness import bundle, contents, folded, pfbundle, run
from import_samples import SAMPLES, TEXTS
from importing import imported, refusal, stacks_of, totals

STACKS = {
    "folded": {"[process];main;encode": 6, "[unknown];main;[unknown];[relay]": 2,
               "main;[jit];tick app.js;vfs_read": 1},
    "perf-script": {"[program];[unknown];main;encode": 1,
                    "[program];[libc.so.6];tick app.js;helper;vfs_read": 1},
    "perf-report": {"[program];[unknown];main": 20, "[program];[unknown];main;encode": 100,
                    "[program];[unknown];main;[libc.so.6]": 60, "[program];tick app.js": 20},
    "sample": {"relay;main": 5, "relay;main;encode": 12, "relay;main;encode;read": 6,
               "relay;main;[relay]": 7, "relay;[unknown]": 9},
    "xctrace": {"relay;main;encode": 3, "relay;main;[unknown]": 1, "relay": 1},
    "oprofile": {"[program];encode": 70, "[program];[kernel]": 20, "[program];[libq.so]": 6,
                 "[program];[jit]": 4},
    "pprof": {"relay;main;encode;helper": 3, "relay;main;[unknown]": 1},
    "gperftools": {"relay;[relay];[relay]": 5, "relay;[truncated];[relay]": 2,
                   "relay;[unknown]": 1},
}
EVENTS = {
    "folded": {"samples": (9, 9)},
    "perf-script": {"cycles": (2, 400), "sched:sched_switch": (1, 1)},
    "perf-report": {"cycles": (200, 2000)},
    "sample": {"samples": (39, 39)},
    "xctrace": {"cpu": (5, 6000000)},
    "oprofile": {"CPU_CLK_UNHALTED": (100, 100), "CPU_CYCLES": (4, 4)},
    "pprof": {"samples": (4, 4), "cpu": (4, 50)},
    "gperftools": {"cpu": (8, 80000000)},
}
PERF_SECRETS = [given.HOST, given.ARGUMENT, given.MEMORY, given.PID, given.ADDRESS, given.SECONDS]
SECRETS = {
    "folded": [given.HOST, given.ARGUMENT, given.MEMORY, given.PID, given.ADDRESS],
    "perf-script": PERF_SECRETS,
    "perf-report": PERF_SECRETS,
    "sample": [given.QUEUE, given.MEMORY, given.PID, given.ADDRESS],
    "xctrace": [given.HOST, given.MEMORY, given.PID, given.ADDRESS, given.SECONDS],
    "oprofile": [given.PID, given.ADDRESS],
    "pprof": [given.HOST, given.ARGUMENT, given.QUEUE],
    "gperftools": [given.MEMORY, given.PID, given.ADDRESS],
}
SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 ").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "prompts": lambda text: f"ann@box:~$ sleep 10\n$ profile -F 99\n{text}ann@box:~$ ".encode(),
    "title": lambda text: f"Here is the profile you asked for:\n\n{text}".encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_format_is_detected_and_read(name):
    path = imported(SAMPLES[name])
    assert folded(path) == STACKS[name]
    assert totals(path) == EVENTS[name]
    assert contents(imported(SAMPLES[name], "--from", name)) == contents(path)


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_save_it_gives_the_same_bundle(name):
    clean = contents(imported(TEXTS[name]))
    for way, save in SAVED_AS.items():
        assert contents(imported(save(TEXTS[name]))) == clean, way


@pytest.mark.parametrize("name", SAMPLES)
def test_compression_is_looked_through(name):
    data = SAMPLES[name]
    for packed in (gzip.compress(data), lzma.compress(data), run("zstd", stdin=data).stdout):
        assert stacks_of(packed) == STACKS[name]


@pytest.mark.parametrize("name", TEXTS)
def test_a_byte_that_is_not_utf8_does_not_stop_the_run(name):
    assert totals(imported(SAMPLES[name].replace(b"encode", b"enc\xe9de"))) == EVENTS[name]


@pytest.mark.parametrize("policy", ["strict", "default", "internal"])
@pytest.mark.parametrize("name", SAMPLES)
def test_no_secret_reaches_the_bundle(name, policy):
    secrets = [given.USER, given.FOLDER, *SECRETS[name]]
    assert_found(SAMPLES[name], secrets)
    named = policy != "strict" and name != "gperftools"
    assert_clean(bundle("-", "--policy", policy, stdin=SAMPLES[name]),
                 [*secrets, given.MEMORY, given.WORD, given.ADDRESS], ["encode"] if named else [])


@pytest.mark.parametrize("name", ["perf-script", "perf-report", "folded"])
def test_the_host_that_an_input_names_is_removed_from_its_functions(name):
    text = TEXTS[name].replace("encode", f"connect {given.HOST}")
    assert_clean(imported(text), [given.HOST], ["connect"])


def test_strict_keeps_the_names_of_the_program_and_of_system_libraries():
    text = ("app 1 1.000000: cycles:\n\t1000 read (/usr/lib/libc.so.6)\n"
            "\t2000 hidden (/opt/libacme.so)\n\t3000 main (/opt/app)\n\n")
    [stack] = folded(bundle("-", "--policy", "strict", stdin=text * 5))
    assert stack.startswith("[program];main;") and stack.endswith(";read") and "hidden" not in stack
    kept = folded(bundle("-", "--policy", "strict", stdin=SAMPLES["sample"]))
    assert "relay;main;encode;read" in kept


def test_the_summary_says_that_names_were_imported():
    assert "imported names" in pfbundle("-", "-o", "out.pfz", stdin=given.SAMPLE).err


@pytest.mark.parametrize("data", [b"Dear maintainer,\nit is slow in version 2\nThanks\n",
                                  b"\x7fELF" + bytes(range(256)), b'{"json": 1}\n', b"\n\n"])
def test_an_unknown_format_lists_the_known_ones(data):
    said = refusal(data)
    assert all(name in said for name in [*SAMPLES, "perf-data", "bundle"])


def test_a_mistyped_format_is_wrong_usage():
    assert "perf-script" in pfbundle("-", "-o", "x", "--from", "script", status=2).err


@pytest.mark.parametrize("data", [
    b"", gzip.compress(b"", mtime=0), "main;idle 0\n",
    given.PERF_HEADER + "# Total Lost Samples: 0\n",
    given.PERF_HEADER, "<trace-query-result><node/></trace-query-result>",
    "Call graph:\n\nTotal number in stack:\n", "samples  %  symbol name\n"])
def test_no_samples_is_said_plainly(data):
    assert "no samples" in refusal(data)


def test_a_missing_file_and_a_folder_are_named():
    Path("folder").mkdir()
    assert "absent.txt: No such file" in pfbundle("absent.txt", "-o", "x", status=1).err
    assert "folder" in pfbundle("folder", "--from", "folded", "-o", "x", status=1).err


@pytest.mark.parametrize("data, said", [
    (given.SAMPLE.replace("+   18 encode", "+   encode"), "line 10:"),
    (given.SAMPLE.replace("+   18 encode", "+    18 encode"), "line 10:"),
    (given.SAMPLE.replace("! 6 read", "! 19 read"), "line 11:"),
    (given.SAMPLE.split("Total")[0], "ends inside its call graph"),
    (given.XCTRACE.replace('<backtrace ref="6"/>', '<backtrace ref="60"/>'), "line 13:"),
    (given.XCTRACE.replace('<backtrace ref="6"/>', '<backtrace ref="5"/>'), "line 13:"),
    (given.XCTRACE.replace("</frame></backtrace>", "</backtrace>"), "line 11:"),
    (given.XCTRACE.replace(">2000000<", ">lots<"), "line 15:"),
    (given.XCTRACE.split("</node>")[0], "cut short"),
    (given.XCTRACE.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE"),
    (given.OPROFILE + "00000000 12 1.0\n", "line 9:"),
    (given.PERF_REPORT.replace("50.00%    50.00%", "95.00%    95.00%"), "more than 100%"),
    ("a;b 1\na;c -3\n", "line 2:"),
    ("a;b 1\na;c 1,234\n", "line 2:"),
    ("a;b 1\na;c 99999999999999999999\n", "limit"),
    ("a;" * 70000 + "b 1\n", "limit of 65536"),
    ("a;b 1 2\na;c 3 4\n", "diff"),
    (given.pprof()[:-9], "byte "),
    (given.pprof(leaf=9), "a location is missing"),
    (given.pprof(values=((3, -30), (1, 20))), "diff"),
    (given.pprof(values=((3,), (1, 20))), "one value for each"),
    (given.gperftools()[:100], "byte 72:"),
    (gzip.compress(given.PERF_SCRIPT.encode())[:-20], "cut short"),
], ids=lambda value: value if len(value) < 30 else "")
def test_damage_is_refused_with_its_place(data, said):
    assert said in refusal(data)


def test_text_in_another_format_than_the_one_named_is_refused():
    for name in set(SAMPLES) - {"folded"}:
        assert "standard input: " in refusal("main;encode 3\n", "--from", name)


@pytest.mark.parametrize("form", ["<Q", ">Q", "<I", ">I"])
def test_gperftools_words_of_any_size_and_order(form):
    assert stacks_of(given.gperftools(form, base=0x401000)) == STACKS["gperftools"]


def test_each_pprof_sample_type_is_an_event():
    types = ("alloc_objects", "count", "alloc_space", "bytes", "delay", "microseconds")
    path = imported(given.pprof(types, values=((2, 64, 5), (1, 16, 0))))
    assert totals(path) == {"alloc_objects": (3, 3), "alloc_space": (3, 80), "delay": (3, 5000)}


def test_no_inline_leaves_out_inlined_frames():
    for name in ("pprof", "perf-script"):
        assert "helper" not in " ".join(folded(imported(SAMPLES[name], "--no-inline")))


def test_thread_names_lose_their_ids_and_queues():
    assert "relay/Socket Thread;[unknown]" in stacks_of(given.SAMPLE, "--threads")
    assert "relay/Main Thread;main;encode" in stacks_of(given.XCTRACE, "--threads")


def test_oprofile_applications_are_programs():
    text = ("samples  %        image name    app name  symbol name\n"
            "70       70.0000  libc.so.6     relay     cell_queue::append(cell const&, bool)\n"
            "30       30.0000  backup        backup    scan\n")
    assert stacks_of(text) == {"relay;cell_queue::append(cell const&, bool)": 70, "backup;scan": 30}
    assert b"backup" not in contents(bundle("-", "--process", "relay", stdin=text))


def test_a_bundle_is_an_input_too():
    assert stacks_of(imported(given.SAMPLE)) == STACKS["sample"]
