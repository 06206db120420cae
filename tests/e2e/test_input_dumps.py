"""Thread dumps. tests/profilers/test_dumps.py reads those of the real tools."""
import re

import pytest

import dump_samples as given
from canary import assert_clean, assert_found
from dump_samples import SAMPLES
from harness import bundle, folded, info, pfopen
from importing import messages, refusal

POST_ENTRY = ("Bank$$Lambda$1.run;Bank.postEntry;java.util.concurrent.locks.ReentrantLock.lock;"
              "jdk.internal.misc.Unsafe.park")
STACKS = {
    "gdb": {"[truncated];pay;[unknown];(anonymous namespace)::Bank<void ()>::operator();"
            "pthread_mutex_lock;futex_wait;[blocked:lock]": 1, "main;add_up": 1},
    "eu-stack": {"main;wait4;[blocked:child]": 1,
                 "pay;pthread_mutex_lock;[libc.so.6];[blocked:lock]": 1},
    "jstack": {f"{POST_ENTRY};[blocked:lock]": 1, "Bank.writeAudit;[blocked:lock]": 1,
               "Bank.report;[blocked:lock]": 1, "Bank.addUp": 1,
               "Bank.nextJob;java.lang.Object.wait;[blocked:lock]": 1},
    "java-json": {"Bank.report;[blocked:lock]": 1,
                  "Bank.addUp;java.lang.Thread.sleep;[blocked:sleep]": 1},
    "go": {"[truncated];main.addUp[...]": 1, "main.drain;[blocked:poll]": 1,
           "main.(*Ledger).Post;sync.(*Mutex).Lock;[blocked:lock]": 1},
    "go-counts": {"main.(*Ledger).Post;sync.(*Mutex).Lock;sync.runtime_SemacquireMutex;"
                  "[blocked:lock]": 3, "main.drain;[blocked]": 2, "main.addUp": 1},
    "py-spy": {"<module>;add_up": 1, "next_job;wait;[blocked:poll]": 1},
}
TEXTS = [name for name in SAMPLES if name != "java-json"]
LOG = f"""2026-01-02 03:04:05 ERROR {given.MESSAGE}: java.io.IOException
\tat {given.MESSAGE}.Client.call(Client.java:3)
{{"level":"info","msg":"{given.MESSAGE}"}}
"""


def stacks(path, *args):
    return {re.sub(r"_\[\w\]", "", stack.split(";", 1)[1]): count
            for stack, count in folded(path, *args).items()}


def read(text, *args):
    return bundle("-", *args, stdin=text)


def times(count, name):
    return {stack: count * threads for stack, threads in STACKS[name].items()}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_thread_is_one_sample_and_dumps_add_up(name):
    path = read(SAMPLES[name])
    assert stacks(path) == STACKS[name]
    assert info(path)["quality"]["skipped_lines"] == 0
    assert "warning" not in messages(SAMPLES[name])
    assert stacks(read(SAMPLES[name] * 3)) == times(3, name)


@pytest.mark.parametrize("name", TEXTS)
def test_dumps_among_the_lines_of_a_log(name):
    path = read(LOG * 3000 + SAMPLES[name] + LOG + SAMPLES[name] + LOG)
    assert stacks(path) == times(2, name)
    assert_clean(path, [given.MESSAGE])


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("change", [
    lambda text: re.sub("(?m)^", "    ", text), lambda text: text.expandtabs(),
    lambda text: text.replace("\n", "\n\n"), lambda text: re.sub("\n+", "\n", text)],
    ids=["indented", "without-tabs", "double-spaced", "without-blank-lines"])
def test_a_dump_as_it_is_pasted(name, change):
    assert stacks(read(change(SAMPLES[name]))) == STACKS[name]


@pytest.mark.parametrize("name", ["jstack", "go"])
def test_a_log_that_puts_a_prefix_before_each_line(name):
    text = "".join(f"Jan 02 03:04:{i % 60:02} {given.LABEL} bank[{i}]: {line}\n"
                   for i, line in enumerate(SAMPLES[name].split("\n")))
    path = read(text, "--policy", "internal")
    assert stacks(path) == STACKS[name]
    assert_clean(path, [given.LABEL])


def test_lock_holders_count_for_each_dump_and_a_deadlock_once():
    path = read(given.JSTACK * 2)
    assert stacks(path, "--event", "lock-holder") == {
        f"{POST_ENTRY};[held-by];Bank.writeAudit;[blocked:lock]": 2,
        f"Bank.writeAudit;[held-by];{POST_ENTRY};[blocked:lock]": 2,
        "Bank.report;[held-by];Bank.addUp": 2}
    assert stacks(path, "--event", "deadlock") == {f"{POST_ENTRY};[deadlocked]": 1,
                                                   "Bank.writeAudit;[deadlocked]": 1}
    assert stacks(read(given.JAVA_JSON), "--event", "lock-holder") == {
        "Bank.report;[held-by];Bank.addUp;java.lang.Thread.sleep;[blocked:sleep]": 1}


def test_a_log_of_gdb_at_a_terminal():
    prompt = "\033[?2004h(gdb) {}\r\n\033[?2004l\r"
    backtrace = given.GDB.rsplit('"bank"):\n', 1)[1].replace("main", "\033[33mmain\033[m")
    text = prompt.format("bt") + backtrace + prompt.format("up") + backtrace.split("\n")[1]
    assert stacks(read(text)) == {"main;add_up": 1}


@pytest.mark.parametrize("method, end", [
    ("io.netty.channel.epoll.Native.epollWait0", ";[blocked:poll]"),
    ("java.lang.VirtualThread.takeVirtualThreadListToUnblock", ";[blocked:poll]"),
    ("java.net.SocketInputStream.socketRead0", ";[blocked:io]"),
    ("java.util.zip.Deflater.deflateBytes", "")])
def test_a_runnable_java_thread_in_native_code(method, end):
    text = f'#3 "a\nb" RUNNABLE 2026-01-02T03:04:05Z\n    at {method}(Native Method)\n'
    assert stacks(read(text)) == {method + end: 1}


def test_a_wait_with_a_time_limit_is_no_deadlock():
    path = read(given.JSTACK.replace("WAITING (parking)", "TIMED_WAITING (parking)"))
    assert {event["name"] for event in info(path)["events"]} == {"threads", "lock-holder"}


def test_the_deadlock_that_go_reports():
    text = "fatal error: all goroutines are asleep - deadlock!\n\n" + given.GO.split("\n\n", 2)[2]
    assert stacks(read(text), "--event", "deadlock") == {
        "main.drain;[deadlocked]": 1, "main.(*Ledger).Post;sync.(*Mutex).Lock;[deadlocked]": 1}


@pytest.mark.parametrize("name, location", [("gdb", "bank.cc:24"), ("jstack", "Bank.java:26"),
                                            ("go", "main.go:15"), ("go-counts", "main.go:21"),
                                            ("py-spy", "threading.py:320")])
def test_source_lines_follow_the_option(name, location):
    assert location in pfopen(read(SAMPLES[name], "--lines"), "--lines").out
    assert_clean(read(SAMPLES[name]), [location.split(":")[0]])


@pytest.mark.parametrize("policy", ["strict", "default", "internal"])
def test_no_canary_reaches_the_bundle(policy):
    # Text of several lines, in each place where a program can put it, that looks like frames.
    forged = {
        "py-spy": given.PY_SPY.replace(f"{given.LOCAL} (", f"a\n    {given.LOCAL} (").replace(
            "--token=", "'\n    ").replace(given.COMMAND, f"{given.COMMAND} (a.py:1)"),
        "go": given.GO.replace("no such user", f"user\n{given.MESSAGE}(0x1)\n"),
    }
    texts = [*SAMPLES.values(), *forged.values()]
    secrets = [given.ARGUMENT, given.LOCAL, given.LABEL, given.COMMAND, given.FOLDER, given.MESSAGE,
               given.WORD, *(["wombat.example", "ocelot"] if policy != "internal" else [])]
    assert_found("".join(texts).encode(), secrets)
    for text in texts:
        assert_clean(read(text, "--policy", policy, "--lines"), secrets)


@pytest.mark.parametrize("text, cause", [
    (given.GO_COUNTS.rsplit("1 @", 1)[0], "incomplete"),
    (given.GO.rsplit("\t", 1)[0], "incomplete"), (given.JAVA_JSON[:-9], "cut short"),
    (given.GDB.replace("#3  <signal handler called>\n", ""), "line 13")], ids=range(4))
def test_a_dump_with_a_part_missing_is_refused(text, cause):
    assert cause in refusal(text)
