"""The forms that particular profilers, and particular versions of them, write."""
import json

import pytest

import import_samples as given
import runtime_samples as made
from canary import assert_clean, assert_found
from harness import bundle, contents, folded, info, parse_folded, pfopen
from importing import imported, messages, refusal, stacks_of, totals
from runtime_samples import FORMS, integers, string
from test_inputs import SAVED_AS

STACKS = {
    "bpftrace/verbose": {"[program];main;encode;schedule": 1},
    "bpftrace/lines": {"[program];main;encode;mix": 70},
    "heap/jeprof": {"relay;main;encode;grow": 2, "relay;[truncated];encode;grow": 1},
    "chrome-trace/hermes": {"[program];main;encode": 4, "[program];(idle)": 1, "[program];main": 1,
                            "[program];main;sort": 2}}


def weights(path):
    return parse_folded(pfopen(path, "--folded").out)


def self_lines(source):
    rows = json.loads(pfopen(imported(source, "--lines"), "--lines", "--json", "--weight",
                             "samples").out)["rows"]
    return {row["place"]: round(row["self_percent"]) for row in rows if row["self_percent"]}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_read_and_gives_nothing_away(name):
    assert folded(bundle("-", stdin=FORMS[name])) == STACKS[name]
    assert "skipped" not in messages(FORMS[name])
    assert_found(FORMS[name].encode(), [given.USER, given.FOLDER])
    assert_clean(imported(FORMS[name], "--lines"),
                 [given.USER, given.FOLDER, given.ADDRESS, given.PID, "+0x1318"], ["encode"])


@pytest.mark.parametrize("name", sorted(set(FORMS) - {"chrome-trace/hermes"}))
def test_each_form_as_people_save_it(name):
    clean = contents(imported(FORMS[name]))
    for way, save in SAVED_AS.items():
        assert contents(imported(save(FORMS[name]))) == clean, way


@pytest.mark.parametrize("text, name, module", [
    ("read+13", "read", ""), ("read+13@/src/a@2/read.c:26", "read", ""),
    ("memcpy@GLIBC_2.14+9@copy.S:3", "memcpy@GLIBC_2.14", ""),
    ("7f31a40f829d read+13 (/usr/lib/libc.so.6)", "read", "libc.so.6"),
    ("401136 run+4 (/opt/my app/tool)", "run", "tool"),
    ("read+0xd [libc.so.6]", "read", "libc.so.6"),
    ("f(int) [clone .cold]+0x2 [libq.so]", "f(int) [clone .cold]", "libq.so"),
    ("0x00007f31a40f829d [unknown] [libq.so]", "[libq.so]", "libq.so"),
    ("#12 0x00007f31a40f829d read+0xd (/usr/lib/libc.so.6+0xf829d)", "read", "libc.so.6"),
    ("0x00007f31a40f829d (/usr/lib/libc.so.6+0xf829d)", "[libc.so.6]", "libc.so.6"),
    ("0x7f31a40f829d (libc.so.6)", "[libc.so.6]", "libc.so.6"),
    ("poll (libc.so.6)", "poll", "libc.so.6"),
    ("Py_RunMain (python3.11)", "Py_RunMain", "python3.11"),
    ("TLS init function for cache", "TLS init function for cache", ""),
    ("b'read'", "read", ""), ("[Missed User Stack]", "[unknown]", "")])
def test_bcc_and_folded_stacks_read_a_frame_alike(text, name, module):
    bcc = f"    {text}\n    main\n    -                app (7)\n        3\n"
    for source, want in (bcc, f"[program];main;{name}"), (f"main;{text} 3\n", f"main;{name}"):
        path = imported(source)
        assert folded(path) == {want: 3}
        assert b"f829d" not in contents(path)
        assert not module or f"\n{module}\t".encode() in contents(path)


@pytest.mark.parametrize("line", ["    Connection to db7 closed by remote host.", "  done"])
def test_an_indented_message_inside_a_stack_of_bcc_stops_the_run(line):
    assert "line 2" in refusal(f"    read\n{line}\n    main\n    -         app (7)\n        3\n")


def test_a_stray_line_does_not_split_a_report_that_is_sorted_by_name():
    rows = [f"    {share}.00%  app  app  [.] {name}\n"
            for share, name in ((20, "a"), (30, "b"), (10, "c"), (40, "d"))]
    assert len(totals(imported("".join(rows[:3]) + "Broken pipe\n" + rows[3]))) == 1


@pytest.mark.parametrize("frame", ["handle (zanzibar)", "handle [zanzibar]",
                                   "[unknown] [zanzibar.db]"])
def test_a_word_after_a_name_is_not_taken_for_a_module(frame):
    assert_clean(bundle("-", stdin=f"main;{frame} 3\n"), ["zanzibar"], ["main"])


@pytest.mark.parametrize("frames", [
    "xfs_iget+0x1 [xfs]\n    vfs_read+0x9 [kernel]",
    "0xffffffffc042a19d xfs_iget+0x1\n    0xffffffff8142a19d vfs_read+0x9"])
def test_the_kernels_frames_are_known_by_their_module_or_address(frames):
    text = f"    {frames}\n    main+0x2 [app]\n    -                app (7)\n        3\n"
    assert folded(bundle("-", "--set", "kernel=merged", stdin=text)) == {
        "[program];main;[kernel]": 3}


def test_bpftrace_gives_lines_and_inlined_frames():
    assert self_lines(made.BPFTRACE_LINES) == {"hash.h:7": 100}
    assert folded(imported(made.BPFTRACE_LINES, "--no-inline")) == {"[program];main;encode": 70}
    text = "^C@[\n\t4011f5 inner (inlined)\n\t4011f5 outer+3 (/opt/libacme.so)\n]: 7\n"
    assert stacks_of(text) == {"[program];outer;inner": 7}
    assert b"inner" not in contents(bundle("-", "--rule", "pseudonym module acme", stdin=text))


@pytest.mark.parametrize("text, said", [
    ("\t900 bytes in 3 allocations from stack\n\t\t0x000055d0c41a1241\tf+0x41 [app]\n", "memleak"),
    ("    target:          app\n    ffffffff810f41d2 f+0x2\n    waker:           b\n        9\n",
     "wakers"),
    ("app;main;schedule;--;try_to_wake_up;feeder 9\n", "wakers"),
    ("12 calls from\n\t0x000055d0c41a1241 f+0x41 (/opt/app)\n", "known format"),
    ("first\n\t55d0c41a1241 f+41 (/opt/app)\nsecond\n", "known format")])
def test_other_bpf_tools_are_not_taken_for_perf_script(text, said):
    assert said in refusal(text)


JAVA = "java/lang/Thread.run;shop/Cart.burn"


@pytest.mark.parametrize("name", ["zanzibar", "a;zanzibar", "zanzibar;b c;d", "zanzibar::Pool"])
@pytest.mark.parametrize("form", [
    "{};clone3;start_thread;burn", "{};[unknown];start_thread;burn", "{};__clone;start;burn",
    "{};_start;main;burn", "{};runtime.goexit.abi0;burn", "{};ret_from_fork_[k];kthread_[k];burn",
    "{}-812/813;burn", "{}-?/813;burn", "{};" + JAVA, "[{}];" + JAVA, "[{}];burn",
    "{};io/netty/LocalThread.run;" + JAVA, "[{} tid=12];burn", "thread (12): {};burn (a.py:3)",
    'process 9:"a";thread (0x7F12): {};burn (libz.so.1)'])
def test_a_threads_name_is_never_a_function(form, name):
    text = form.format(name) + " 5\n"
    assert_clean(bundle("-", stdin=text), ["zanzibar"], ["burn"])
    [stack] = stacks_of(text)
    assert "[thread]" in stack and "zanzibar" not in stack
    assert name.encode() in contents(imported(text))


@pytest.mark.parametrize("others", ["zanzibar;start_thread;f 1\n", "app;_start;main 1\n",
                                    "zanzibar;start_thread;f 1\nmain;f 1\n", "app;read;-;f 1\n",
                                    "app;[Missed User Stack];f 1\n"])
def test_other_stacks_show_that_a_root_is_a_thread(others):
    assert_clean(bundle("-", stdin="zanzibar;burn 5\n" + others), ["zanzibar"], ["burn"])


@pytest.mark.parametrize("stack", [
    "main;start_thread;f", "spawn;start_thread;pthread_create", "copy;clone;malloc",
    "spawn;clone3;entry_SYSCALL_64", "execve;entry_SYSCALL_64;load_elf_binary;start_thread",
    "leaf;work;start_thread;clone3", "shop.Cart.pay;java.lang.Thread.run;f",
    "thread_entry;call_stub;java.lang.Thread.run"])
def test_a_function_above_a_look_alike_of_an_entry_point_stays(stack):
    assert stacks_of(f"{stack} 5\n") == {stack: 5}


def test_a_thread_that_a_converter_made_a_frame_of():
    data = given.pprof().replace(b"\x06helper", b"\x11[zanzibar tid=12]")
    assert "relay;main;encode;[thread]" in stacks_of(data)


def profile_of(samples, deltas, states):
    frames = made.FRAMES if states else made.FRAMES[:3]
    nodes = [{"id": id, "callFrame": frame, "parent": 1 if id > 1 else None}
             for id, frame in enumerate(frames, 1)]
    return json.dumps({"nodes": nodes, "samples": samples, "timeDeltas": deltas})


@pytest.mark.parametrize("states, gap, charged", [
    (False, 5_000_000, 1000), (False, 8000, 1000), (False, 1900, 1900),
    (True, 5_000_000, 1000), (True, 8000, 8000)])
def test_a_gap_in_the_samples_belongs_to_no_function(states, gap, charged):
    text = profile_of([2] + [3] * 20, [1000, gap] + [1000] * 19, states)
    assert weights(bundle("-", stdin=text))["[program];main"] == pytest.approx(charged * 1000)


def test_gaps_may_be_most_of_the_durations():
    text = profile_of([2] * 12 + [3] * 8, [1000] + [50000] * 12 + [1000] * 7, False)
    assert weights(bundle("-", stdin=text)) == {"[program];main": 12e6, "[program];encode": 8e6}


def test_the_samples_of_v8_are_on_the_lines_of_their_ticks():
    profile = made.cpuprofile(samples=[3] * 10, timeDeltas=[100] * 10)
    profile["nodes"][2].update(hitCount=10, positionTicks=[{"line": 17, "ticks": 7},
                                                           {"line": 12, "ticks": 3}])
    assert self_lines(json.dumps(profile, sort_keys=True)) == {"app.js:17": 70, "app.js:12": 30}
    events = made.trace_events()[:4]
    events[3]["args"]["data"].update(lines=[17, 17, 12, 17], timeDeltas=[100] * 4)
    events[3]["args"]["data"]["cpuProfile"]["samples"] = [3] * 4
    assert self_lines(json.dumps(events)) == {"app.js:17": 75, "app.js:12": 25}


def test_hermes_gives_threads_lines_and_times_in_any_order():
    for text in FORMS["chrome-trace/hermes"], json.dumps(made.hermes(), sort_keys=True):
        path = bundle("-", "--set", "threads=names", stdin=text)
        assert folded(path, "--threads")["[program]/mqt_js;main;encode"] == 3
        assert totals(path) == {"cpu": (8, 80_000_000)}
        assert self_lines(text)["app.js:8"] == 38


@pytest.mark.parametrize("sort_keys", [False, True])
def test_deltas_that_stand_twice_count_once(sort_keys):
    data = {"timeDeltas": made.DELTAS, "cpuProfile": made.cpuprofile()}
    events = [{"name": "ProfileChunk", "ph": "P", "id": "0x1", "pid": 1, "args": {"data": data}}]
    assert totals(imported(json.dumps(events, sort_keys=sort_keys))) == totals(
        imported(made.TEXTS["cpuprofile/cpu"]))


@pytest.mark.parametrize("value", [
    rb'"\ud83d"', rb'"\ude00\\ud83d\ud83d\ude00"', b'"\xff\xc3"', rb'{"\u0000":"\u0000"}',
    b"18446744073709551615", b'"' + rb"\ud83d\u20ac" * 100000 + b'"',
    b"[" * 5000 + b"]" * 5000, b"[" + b'{"a":[1,true,null]},' * 40000 + b"0]"], ids=range(8))
def test_what_else_a_trace_holds_changes_nothing(value):
    clean = json.dumps(made.trace_events()).encode()
    odd = b'[{"ph":"X","args":' + value + b"}," + clean[1:]
    assert contents(imported(odd)) == contents(imported(clean))


def test_a_profile_that_is_too_large_to_parse_whole():
    repeats = 30000
    text = json.dumps(made.cpuprofile(samples=made.LEAVES * repeats, timeDeltas=[9] * 8 * repeats))
    assert totals(imported(text)) == {"cpu": (8 * repeats, 72000 * repeats)}
    assert "not valid JSON" in refusal(text.replace("9, 9]", "9 9]"))
    assert "not valid JSON" in refusal(text.replace("9, 9]", "9, 9,]"))


def test_the_first_allocation_of_a_thread_may_be_from_before_the_recording():
    early = ("jdk.ObjectAllocationSample", integers(5, 1, 2, 4 << 30))
    start = ("jdk.ThreadStart", integers(1, 1, 0))
    assert totals(imported(made.jfr(more=[early])))["alloc_space"] == (2, 1234567)
    assert totals(imported(made.jfr(more=[early, start])))["alloc_space"][1] == 1234567 + (4 << 30)


def test_samples_of_the_wall_clock_are_not_cpu_time():
    wall = [("jdk.ExecutionSample", integers(5, 1, 1) + string(state))
            for state in ("STATE_SLEEPING", "STATE_RUNNABLE")]
    setting = ("jdk.ActiveSetting", string("wall") + string("20000000"))
    events = totals(imported(made.jfr(more=[*wall, setting])))
    assert (events["cpu"], events["wall"]) == ((3, 3), (42, 42))
    assert totals(imported(made.jfr(more=wall)))["cpu"] == (4, 4)


def test_samples_that_the_jvm_lost_are_reported():
    lost = [("jdk.CPUTimeSamplesLost", integers(5, 1, 0, count)) for count in (90, 9)]
    assert info(imported(made.jfr(more=lost)))["quality"]["lost"] == 99


def test_a_heap_with_names_needs_no_memory_map():
    assert stacks_of(made.JEPROF.split("MAPPED")[0])["relay;main;encode;grow"] == 2


def test_further_figures_in_a_heap_profile_change_nothing():
    text = made.JEMALLOC.replace("\n@ 0x7f3", "\n  f: 91 4000 4096 7 0 0\n@ 0x7f3").replace(
        "\n\nMAPPED", "\nfrag_util: 0 0 8 4096 512 1 2 700 1\n\nMAPPED")
    assert "  f: " in text and "skipped" not in messages(text)
    assert contents(imported(text)) == contents(imported(made.JEMALLOC))
