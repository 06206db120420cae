"""The findings, on stacks that are made to have one answer. tests/services has real ones."""
import json
import re
import shlex
from pathlib import Path

import pytest
from harness import FIXTURES, PFOPEN, bundle_of, folded, pfbundle, pfopen, run
from made_bundles import Frame, Stack, data, made, unnamed

SECOND = 10**9
TICK = SECOND // 200
LIBC = set("clone3 start_thread recv read write poll usleep fsync accept epoll_wait malloc free "
           "memcpy pthread_cond_wait pthread_mutex_lock pthread_join sem_wait".split())
POOL = "clone3;start_thread;pool;take_job;pthread_cond_wait;[long-wait];[blocked:lock]"


def frames(text):
    def frame(name):
        if name == "[kernel]":
            return Frame(name, name, origin="kernel")
        if name.startswith("["):
            return Frame(name, origin="marker")
        if name.startswith("py:"):
            return Frame(name[3:], "[jit]", origin="jit")
        if name.lstrip("_").startswith(("Py", "list_")):
            return Frame(name, "python3.12")
        return Frame(name, "libc.so.6" if name in LIBC else "app")
    return [frame(name) for name in text.split(";")]


def cpu(stacks):
    return made([Stack(frames(text), count, program="app") for text, count in stacks.items()])


def wall(stacks):
    """Ten seconds of these numbers of threads, beside an idle pool."""
    return made([Stack(frames(text), round(threads * 2000), round(threads * 2000) * TICK, "app",
                       event="wall") for text, threads in {**stacks, POOL: 30}.items()],
                event_facts={"unit": "nanoseconds"}, run={"duration_ns": 10 * SECOND})


def findings(*args):
    return data(*args, "--findings")["findings"]


def said(*args):
    return [f"{finding['kind']}: {finding['text']}" for finding in findings(*args)]


def test_the_narrowest_function_that_holds_the_cost_is_named():
    above = "main;event_loop;on_input;execute;call"
    first, = findings(cpu({f"{above};scan_all": 250, f"{above};scan_all;next_entry": 400,
                           f"{above};scan_all;compare": 170, "main;event_loop;reply": 90,
                           "main;event_loop;epoll_wait": 90}))
    assert first["text"].startswith("scan_all takes 82% of the CPU time, under execute.")
    assert (first["kind"], first["weight"], first["percent"]) == ("cpu", 820, 82)
    assert first["functions"][:first["subjects"]] == ["scan_all"]


def test_a_jvms_threads_that_wait_in_native_code_are_no_cost():
    path = made([Stack(frames("main;listen;accept"), 200, event="native"),
                 Stack(frames("main;fill_cache"), 80, event="alloc_space")])
    assert [finding["functions"][0] for finding in findings(path)] == ["fill_cache"]
    assert findings(path, "--event", "native")[0]["functions"][0] == "listen"


def test_samples_in_native_code_alone_cannot_give_the_answer():
    only, = findings(made([Stack(frames("main;listen;accept"), 200, event="native")]))
    assert only["kind"] == "quality" and "cannot tell running from waiting" in only["text"]


def test_a_function_that_only_dispatches_is_not_named():
    found = findings(cpu({"main;serve;parse": 400, "main;serve;plan": 350, "main;serve;draw": 250}))
    assert [finding["functions"][0] for finding in found] == ["parse", "plan", "draw"]


def test_the_cost_of_a_helper_or_of_unnamed_code_goes_to_its_caller():
    assert said(cpu({"main;resize;memcpy": 900, "main;other": 100}))[0].startswith(
        "cpu: resize takes 90%")
    inner = unnamed("app", "0x10", "ab" * 20)
    assert said(made([Stack([Frame("resize", "app", "ab" * 20), inner], 900)]))[0].startswith(
        "cpu: resize")


@pytest.mark.parametrize("leaf, text", [
    ("malloc", "allocation: Allocating and freeing memory takes 60%"),
    ("memcpy", "cpu: Copying memory takes 60%"),
    ("log_line;write", "cpu: log_line takes 60% of the CPU time, spread over 20 callers")])
def test_a_cost_with_many_callers_is_one_finding(leaf, text):
    stacks = {f"main;step{n}": 20 for n in range(20)}
    found = said(cpu(stacks | {f"main;step{n};{leaf}": 30 for n in range(20)}))
    assert found[0].startswith(text) and not any(re.match(r"cpu: step", it) for it in found)


def test_a_flat_profile_is_called_flat():
    only, = said(cpu({f"main;stage{n % 4};step{n}": 25 for n in range(40)}))
    assert only.startswith("cpu: The profile is flat")


def test_a_script_is_named_and_not_its_interpreter():
    call = "_PyEval_EvalFrameDefault;py:{};_PyEval_EvalFrameDefault".format
    stack = f"Py_RunMain;{call('<module>')};{call('dedupe')};PySequence_Contains;list_contains"
    first = said(cpu({stack: 900}))[0]
    assert first.startswith("cpu: dedupe takes 100%") and "PySequence_Contains" in first


@pytest.mark.parametrize("stack, text", [
    ("serve;basket;fetch;recv;[long-wait];[blocked:io]",
     "2 threads waited for a socket in fetch, under basket, all through the recording."),
    ("serve;fetch;read_exact;read;[long-wait];[blocked:io]", "waited to read .* in fetch,"),
    ("serve;basket;fetch;poll;[long-wait];[blocked:poll]", "2 threads waited in fetch,"),
    ("serve;post;pthread_mutex_lock;[blocked:lock]", "waited for a lock in post, .* 2.0 of them"),
    ("serve;save;fsync;[blocked:io]", "waited for the disk in save,"),
    ("serve;query;pool_acquire;pthread_cond_wait;[blocked:lock]", "another thread in pool_acq"),
])
def test_a_wait_that_holds_work_up_comes_first_and_is_not_idle(stack, text):
    path = wall({stack: 2, "serve;draw": 0.1, "main;usleep;[long-wait];[blocked:sleep]": 1})
    assert re.match(f"{'lock' if 'mutex' in stack else 'wait'}: .*{text}", said(path)[0])
    kept = folded(path, "--no-idle")
    assert f"app;{stack}" in kept and f"app;{POOL}" not in kept


@pytest.mark.parametrize("stack", [
    "main;stop;pthread_join;[long-wait];[blocked:lock]", "serve;take;sem_wait;[blocked:lock]",
    "main;start;get_client;accept;[blocked:poll]", "main;serve;step;epoll_wait;[blocked:poll]",
    "serve;talk;read_request;recv;[long-wait];[blocked:io]",
    "session;read_line;read;[long-wait];[blocked:io]", "beat;usleep;[blocked:sleep]",
    "reporter;report;flush_stats;usleep;[blocked:sleep]"])
def test_a_wait_for_work_is_no_alarm(stack):
    only, = said(wall({stack: 4, "worker;draw": 0.2}))
    assert only.startswith("cpu: The program was mostly idle, and used 20% of one CPU. draw takes")


def test_a_wait_that_may_be_idle_is_told_with_its_doubt():
    first = said(wall({"client;recv;[long-wait];[blocked:io]": 1}))[0]
    assert "1 thread waited for a socket in client" in first and "may only be" in first
    assert said(wall({})) == [
        "cpu: The program was idle. If it is slow at other times, record it then."]


@pytest.mark.parametrize("pause", ["usleep;[long-wait];[blocked:sleep]", "poll;[blocked:poll]"])
def test_a_sleep_is_not_idle_while_others_wait_for_a_lock(pause):
    sleeper, waiter = f"auditor;{pause}", "clerk;post;pthread_mutex_lock;[blocked:lock]"
    assert f"app;{sleeper}" in folded(wall({sleeper: 1, waiter: 3}), "--no-idle")
    assert f"app;{sleeper}" not in folded(wall({sleeper: 1, "clerk;post": 1}), "--no-idle")


def test_conditions_and_joins_are_not_locking():
    path = wall({"main;pthread_join;[blocked:lock]": 1, "a;pthread_mutex_lock;[blocked:lock]": 2})
    rows = {row["category"]: row["weight"] for row in data(path, "--categories", "general")["rows"]}
    assert (rows["locking"], rows["other waits"]) == (20 * SECOND, 310 * SECOND)


def test_a_dump_counts_threads():
    stacks = {"Shop.serve;Shop.price;[blocked:lock]": 5,
              "Pool.take;java.lang.Object.wait;[blocked:lock]": 15}
    only, = said(made([Stack(frames(text), count, event="threads")
                       for text, count in stacks.items()]))
    assert only.startswith("lock: 25% of the threads waited for a lock in Shop.price")


def test_another_profilers_waits_are_known_by_their_calls():
    stacks = {"serve;basket;fetch;recv": 400, "pool;pthread_cond_wait": 4000, "serve;draw": 100}
    path = made([Stack(frames(text), count, event="wall") for text, count in stacks.items()],
                run={"imported": True})
    assert re.match("wait: Threads waited for a socket in fetch, .* 80% of the time", said(path)[0])


def test_a_heap_profile_names_who_asked_for_the_memory():
    stacks = {"main;load;cache_put;malloc": 9 * 10**6, "main;parse;malloc": 500_000}
    path = made([Stack(frames(text), 1, size, event="inuse_space")
                 for text, size in stacks.items()], event_facts={"unit": "bytes"})
    assert said(path)[0].startswith(
        "allocation: cache_put asked for 95% of the memory still in use (9.00 MB), under load.")


def test_a_recording_that_cannot_answer_says_so_first_with_a_command():
    heavy, light = unnamed("zed", "0x10", "ff" * 20), unnamed("aardvark.so", "0x10", "aa" * 20)
    path = made([Stack([heavy], 950), Stack([light], 50)])
    first = findings(path)[0]
    assert (first["kind"], first["key"]) == ("quality", "debug-symbols") and "zed" in first["text"]
    assert first["command"] == "debuginfod-find debuginfo " + "ff" * 20
    assert re.findall(r"# (\S+)", pfopen(path, "--info").err) == ["zed", "aardvark.so"]
    few = findings(cpu({"main;work": 12}))[0]
    assert few["key"] == "few-samples" and few["command"].startswith("pfbundle --record")


def test_idle_threads_do_not_dilute_advice_and_the_sender_sees_it():
    path = wall({"main;[jit]": 1})
    assert said(path)[0].startswith("quality: 100.0% of the stacks pass through JIT code")
    assert "100.0% of the stacks pass through JIT code" in pfbundle(path, "-o", "again.pfz").err


def test_a_share_of_cut_stacks_says_when_it_leaves_idle_threads_aside():
    busy = [Stack(frames("[truncated];parse"), 500, event="wall")]
    idle = [Stack(frames("main;epoll_wait;[blocked:poll]"), 1500, event="wall")]
    for stacks, ending in ((busy, "dump:"), (busy + idle, "dump, if idle threads are left aside:")):
        assert f"100.0% of the stacks were cut by the size of the stack {ending}" in "".join(
            said(made(stacks, quality={"cut_by_dump_size": 500})))


def test_a_named_wait_comes_before_kernel_time_that_has_no_callers():
    first, second = said(wall({"[kernel]": 0.55, "main;save;fsync;[blocked:io]": 0.45}))[:2]
    assert "the disk in save" in first and second.startswith("cpu: The kernel takes 100%")


def test_a_little_time_in_the_queue_gets_no_advice():
    def advice(queued):
        return [it["key"] for it in findings(made(
            [Stack(frames("main;work"), 1000, event="wall")],
            quality={"time_on_cpu": 100 - queued, "time_runnable": queued})) if "key" in it]
    assert (advice(30), advice(70)) == ([], ["queued"])


def test_unnamed_callers_are_not_called_named():
    path = made([Stack([unnamed("app", "0x10", "ab" * 20), *frames("memcpy")], 500)])
    for view in ([], ["--info"]):
        shown = pfopen(path, *view).out
        assert "0.0% unnamed" not in shown and "100.0% with unnamed callers" in shown


def test_a_comparison_finds_what_changed_and_not_what_made_room():
    old = cpu({"main;serve;parse": 500, "main;serve;draw": 480, "main;serve;check": 20})
    new = cpu({"main;serve;parse": 250, "main;serve;draw": 240, "main;serve;check": 510})
    assert said(new, "--diff", old) == [
        "cpu: check grew from 2% to 51% of the CPU time, under serve."]
    assert said(old, "--diff", new)[0].startswith("cpu: check shrank from 51% to 2%")
    alike = cpu({"main;serve;parse": 520, "main;serve;draw": 462, "main;serve;check": 18})
    assert said(alike, "--diff", old)[0].startswith("cpu: No named function's share changed")
    hang = {"serve;basket;fetch;recv;[blocked:io]": 1}
    assert said(wall(hang | {"serve;draw": 1}), "--diff", wall({"serve;draw": 1}))[0].startswith(
        "wait: fetch grew from 0% to 50%")


@pytest.mark.parametrize("name", ["plain", "it's $(touch x) `a`",
                                  "v<int, f{1}>::operator[]", "é\x1b"])
def test_the_command_of_a_finding_shows_its_evidence(name):
    path = made([Stack(["main", "serve", name], 700), Stack(["main", name + "2"], 300)], "a b.pfz")
    command = findings(path)[0]["command"]
    shown = run("sh", "-c", command.replace("pfopen", shlex.quote(str(PFOPEN)), 1)).out
    assert "Matches    : 700\n" in shown and "serve" in shown and not Path("x").exists()


def test_the_summary_the_list_and_the_page_agree():
    path = wall({"serve;basket;fetch;recv;[long-wait];[blocked:io]": 2, "serve;draw": 1})
    listed = pfopen(path, "--findings").out
    assert listed.count("pfopen ") == 2 and pfopen(path).out.startswith(listed)
    page = pfopen(path.resolve(), "--html", "-").out
    embedded = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])
    assert embedded["findings"] == findings(path)
    assert pfopen(path, "--findings", "--csv").out.count("\n") == 3


def test_pseudonyms_and_old_bundles_have_findings():
    text = "main;serve;secret_scan 900\nmain;serve;other 100\n"
    Path("hide.policy").write_text("pseudonym function ^secret\n")
    first = findings(bundle_of(text, "--policy", "hide.policy"))[0]
    assert first["percent"] == 90 and "secret" not in first["text"]
    old = [path for path in FIXTURES.rglob("*.pfz") if path.read_bytes()[:3] != b"age"]
    assert old and all(findings(path) for path in old)


def test_tables_for_people_set_chains_and_idle_threads_aside():
    path = wall({"main;a;b;c;work": 1, "main;a;b;c;work;memcpy": 1})
    for view in ([], ["--hist"]):
        shown = pfopen(path, *view).out
        assert re.findall(r"(?m)^ *([\d.]+)% +[\d.]+%  (.*)$", shown) == [
            ("100.0", "work"), ("50.0", "memcpy")]
        assert re.search(r"idle threads \(94%.* 4 pass-through functions; --top-n 0", shown)
    whole = pfopen(path, "--hist", "--top-n", "0").out
    assert "take_job" in whole and "  b\n" in whole and "Left out" not in whole
    assert {"b", "take_job"} <= {row["name"] for row in data(path, "--hist")["rows"]}


def test_sql_has_null_for_what_was_not_measured():
    Path("my.categories").write_text("system = origin ^kernel$\nsorting = {^qsort$}\n")
    path = made([Stack("main;work", 50, event="cpu-clock:u")])
    sql = pfopen(path, "--categories", "my.categories", "--sql").out
    assert "'system', NULL)" in sql and "'sorting', 0)" in sql
