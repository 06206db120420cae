"""The real tools dump programs in a known state, and the first finding tells that state."""
import re
import signal
import time
import urllib.request
from pathlib import Path

import pytest

from canary import assert_clean, assert_found
from harness import bundle, folded, info, run
from stuck import SOURCES, build_go, build_java, findings, from_conda, program, started

IDLE = "looks idle|may only be a wait for work"


def check(dump, answer, threads=None):
    path = bundle("-", stdin=dump)
    assert re.search(answer, findings(path)[0]), findings(path)
    assert info(path)["quality"]["skipped_lines"] == 0
    assert threads is None or sum(folded(path).values()) == threads
    assert_clean(path, ["canary", "shop.example"])
    assert_clean(bundle("-", "--policy", "internal", "--lines", stdin=dump),
                 ["Argument", "yLocal", "yLabel", "yMessage", str(SOURCES.parent), 0x5eb7a5ec7e7])


def thread_count(process):
    return len(list(Path(f"/proc/{process.pid}/task").iterdir()))


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    path = tmp_path_factory.mktemp("native") / "stuck"
    run(program("g++"), "-g", "-pthread", SOURCES / "stuck.cpp", "-o", path)
    return path


@pytest.mark.parametrize("state, answer", [
    ("healthy", IDLE), ("contended", r"^lock: .*operator.*look_up_price.*does not say who holds"),
    ("deadlocked", r"^lock: .*post_entry.*write_audit")])
def test_gdb_and_eu_stack(native, state, answer):
    with started(native, state) as process:
        gdb = (program("gdb"), "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p",
               process.pid, "-ex")
        full = run(*gdb, "set print pretty", "-ex", "thread apply all bt full").out
        if state == "contended":
            assert_found(full.encode(), ["canaryArgument", "canaryLocal", "canaryThread"])
        check(full, answer, thread_count(process))
        check(run(*gdb, "thread apply all bt").out, answer, thread_count(process))
        check(run(*gdb, "bt").out, IDLE, 1)
        for options in ([], ["-v", "-b"]):
            check(run(program("eu-stack"), *options, "-p", process.pid).out, answer,
                  thread_count(process))


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    return build_java(tmp_path_factory.mktemp("java"))


JAVA = {
    "healthy": IDLE,
    "contended": r"^lock: .*lookUpPrice.*holder was in Stuck\.reloadCatalog.*asleep",
    "computing": r"^lock: .*searchIndex.*holder was in Stuck\.rebuildIndex.*computing",
    "unanswered": r"^wait: .*socket in Stuck\.fetchRates",
    "deadlocked": r"^deadlock: .* 2 threads .*postEntry.*writeAudit.* 3 other .*lookUpPrice",
}


@pytest.mark.parametrize("state", JAVA)
def test_jstack_and_jcmd(java, state):
    with started(program("java"), *java, state) as process:
        dump = run(program("jcmd"), process.pid, "Thread.print", "-l").out
        assert_found(dump.encode(), ["canaryThread", "shop.example"])
        check(dump * 2, JAVA[state])
        # Without -l, the owner of a ReentrantLock is given only for a deadlock.
        check(run(program("jstack"), process.pid).out,
              "^lock: .*searchIndex" if state == "computing" else JAVA[state])


@pytest.mark.parametrize("state", ["healthy", "contended", "deadlocked"])
def test_a_current_jdk(java, state):
    tools = from_conda("openjdk-25/lib/jvm/bin")
    with started(tools / "java", *java, state) as process:
        check(run(tools / "jcmd", process.pid, "Thread.print", "-l", "-e").out, JAVA[state])
        for form in ("plain", "json"):
            run(tools / "jcmd", process.pid, "Thread.dump_to_file", f"-format={form}",
                Path(form).resolve())
            # These give the owners of monitors only.
            answer = "^lock: .*was in Stuck.postEntry" if state == "deadlocked" else JAVA[state]
            check(Path(form).read_text(), answer)


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    return build_go(tmp_path_factory.mktemp("go"))


@pytest.mark.parametrize("state, answer", [
    ("healthy", IDLE), ("contended", r"^lock: .*main\.lookUpPrice"),
    ("deadlocked", r"^lock: .*main\.postEntry.*main\.writeAudit"),
    ("unanswered", r"^wait: .*socket in main\.fetchRates"),
    ("unheard", r"^wait: .*main\.publishOrder")])
def test_go(go, state, answer):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with started(go, state) as process:
        url = f"http://127.0.0.1:{process.line}/debug/pprof/goroutine?debug="
        counts, listed = (direct.open(url + form).read().decode() for form in "12")
        assert_found(counts.encode(), ["canaryLabel"])
        # debug=1 does not tell a send on a channel from a receive.
        check(counts, IDLE if state == "unheard" else answer, int(counts.split()[3]))
        check(listed, answer, len(re.findall("(?m)^goroutine ", listed)))
        time.sleep(0.2)  # for the handlers to end
        process.send_signal(signal.SIGQUIT)
        process.wait()
        check(Path("stuck.log").read_text(), answer)


def test_a_panic_of_go(go):
    dump = run(go, "panicking", env={}, status=2).err
    assert_found(dump.encode(), ["canaryMessage"])
    check(dump, r"main\.descend", 1)


@pytest.mark.parametrize("state, answer", [
    ("healthy", IDLE), ("contended", "^wait: .*look_up_price"),
    ("deadlocked", "^wait: .*(post_entry|write_audit)")])
def test_py_spy(state, answer):
    py_spy = from_conda("py-spy-0.4/bin/py-spy")
    with started("/usr/bin/python3", SOURCES / "service.py", state) as process:
        for options in ([], ["--locals", "--full-filenames"], ["--native"]):
            dump = run(py_spy, "dump", *options, "-p", process.pid).out
            if state == "contended" and "--locals" in options:
                assert_found(dump.encode(), ["canaryArgument", "canaryLocal", "canaryThread"])
            check(dump, answer, thread_count(process))
