"""pfbundle --record: the command, the signals, and perf or stand-ins for it that fail."""
import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import FIXTURES, PFBUNDLE, ROOT, folded, info, need_perf, pfbundle, run
from keys import age_key
from operator_account import wait_until

pytestmark = pytest.mark.live
FOR_EVER = "1000"
NOBODY = 65534
BY_PERF = ["--event", "cpu-clock/freq=999/"]  # the built-in sampler knows no terms


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    path = tmp_path_factory.mktemp("workload") / "busy"
    run("cc", "-O1", "-g", "-pthread", "-fno-omit-frame-pointer", FIXTURES / "record" / "busy.c",
        "-o", path)
    return path


def environment():
    """A recording holds the memory of what it records, so little is passed on."""
    return {"PATH": f"{Path.cwd()}/bin:/usr/bin:/bin", "HOME": str(Path.cwd())}


def record(*args, output="out.pfz", **options):
    return pfbundle("--record", "-o", output, *args, **{"env": environment(), **options})


def stand_in(script):
    """Put a perf on PATH that logs its arguments and then runs `script`."""
    Path("bin").mkdir()
    Path("bin/perf").write_text(f'#!/bin/sh\necho "$*" >>calls\n{script}\n')
    Path("bin/perf").chmod(0o755)


def samples_in(function, path="out.pfz"):
    return sum(count for stack, count in folded(path).items() if function in stack.split(";"))


def processes_here():
    """The live processes, but ours, that were started in this test's folder."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cwd").readlink() == Path.cwd() and int(entry.name) != os.getpid():
                found.append(int(entry.name))
    return found


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen([str(word) for word in command], env=environment(), text=True,
                          **options) as child:
        try:
            yield child
        finally:
            child.kill()


@contextlib.contextmanager
def recording(*args, **options):
    need_perf()
    with started(PFBUNDLE, "--record", "-o", "out.pfz", *args, stderr=subprocess.PIPE,
                 stdout=subprocess.PIPE, start_new_session=True, **options) as recorder:
        assert recorder.stderr.readline().startswith("pfbundle: recording")
        yield recorder


def test_two_busy_threads_at_1000_hz_lose_nothing_and_leave_only_the_bundle(busy):
    need_perf()
    record("--frequency", "1000", "--event", "cpu-clock", "--", busy, "0.5")
    assert os.listdir() == ["out.pfz"] and not processes_here()
    assert info("out.pfz")["quality"]["lost"] == 0
    assert samples_in("main") > 400 and samples_in("second_thread") > 400
    assert {stack.split(";")[0] for stack in folded("out.pfz")} == {"busy"}


def test_the_command_keeps_its_words_streams_and_status(busy):
    need_perf()
    odd = Path("a b; $(c) 'd'").resolve()
    odd.write_text(f'#!/bin/sh\ncat; echo "$1"; echo to stderr >&2; {busy} 0.05; exit 7\n')
    odd.chmod(0o755)
    done = record("--", odd, "* -o $HOME", stdin="typed\n", output="out; $x.pfz")
    assert done.out == "typed\n* -o $HOME\n"
    assert "\nto stderr\n" in done.err and "exited with status 7" in done.err
    assert samples_in("spin", "out; $x.pfz") and "system-wide" not in done.err


def test_the_command_starts_as_it_would_without_us(busy):
    need_perf()
    # The shell reads its own state first, for it blocks signals while it starts a program.
    command = ["sh", "-c", f"""
        while read -r line; do
            case $line in SigBlk* | SigIgn* | Tracer*) echo "$line" ;; esac
        done </proc/$$/status
        ls /proc/$$/fd; ulimit -c; env; {busy} 0.05"""]
    assert record("--", *command).out == run(*command, env=environment()).out


def test_the_command_stays_out_of_a_bundle_on_standard_output(busy):
    need_perf()
    done = record("-r", age_key("key"), "--", "sh", "-c", f"echo chatter; {busy} 0.05", output="-")
    Path("out.pfz").write_bytes(done.stdout)
    assert "chatter" in done.err and folded("out.pfz", "-i", "key")


def test_a_running_process_is_recorded_for_a_while_and_left_alone(busy):
    need_perf()
    with started(busy, FOR_EVER) as target:
        done = record("-p", target.pid, "--duration", "0.3", "--call-graph", "fp")
        assert processes_here() == [target.pid]
    assert samples_in("spin") and "system-wide" not in done.err


def test_the_recording_ends_with_its_process(busy):
    with started("sh", "-c", f"read go; exec {busy} 0.05", stdin=subprocess.PIPE) as target:
        with recording("-p", target.pid) as recorder:
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert samples_in("spin")


def test_the_recipe_in_the_guide_profiles_just_its_region(busy, monkeypatch):
    need_perf()
    recipe = {}
    page = (ROOT / "docs/reference/recordings.md").read_text()
    exec(re.search("```python\n(.*?)```", page, re.S)[1], recipe)
    monkeypatch.setenv("PATH", f"{PFBUNDLE.parent}:/usr/bin:/bin")
    for name in "before", "during":
        shutil.copy(busy, name)
    with started("sh", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        def ask(name):
            print(f"./{name} 0.1; echo", file=server.stdin, flush=True)
            server.stdout.readline()
        ask("before")
        with recipe["profiled"](server.pid, "out.pfz"):
            ask("during")
    assert samples_in("during") > 100 and not samples_in("before")


def test_the_bundle_survives_a_closed_standard_error(busy):
    with recording("--", "sh", "-c", f"{busy} 0.05; echo; exec {busy} {FOR_EVER}") as recorder:
        recorder.stdout.readline()
        recorder.stderr.close()
        recorder.terminate()
        assert recorder.wait(60) == 0
    assert samples_in("spin") and not processes_here()


def test_a_killed_pfbundle_leaves_only_the_command(busy):
    with recording("--", "sh", "-c", f"echo $$; exec sleep {FOR_EVER}") as recorder:
        command = int(recorder.stdout.readline())
        recorder.kill()
        wait_until(lambda: processes_here() == [command])
        os.kill(command, signal.SIGKILL)
    assert not os.listdir()


def test_an_idle_target_is_explained():
    need_perf()
    with started("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        print(file=target.stdin, flush=True)
        target.stdout.readline()
        said = record("-p", target.pid, "--duration", "100ms", "-F", "9", status=1).err
    assert "while it is busy" in said and not os.listdir()


def test_a_target_without_symbols_is_explained(busy):
    need_perf()
    run("strip", "-o", "bare", busy)
    assert "no debug symbols" in record("--", "./bare", "0.1").err


def test_a_user_without_privileges_can_record(busy):
    need_perf()
    if os.geteuid() != 0 or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("needs root, on a machine where users may profile")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        run(shutil.copy(PFBUNDLE, folder), "--record", "-o", "out.pfz", "--",
            shutil.copy(busy, folder), "0.1", cwd=folder, user=NOBODY, group=NOBODY,
            extra_groups=[], env={"PATH": "/usr/bin:/bin"})
        assert samples_in("second_thread", f"{folder}/out.pfz")


def test_an_old_perf_on_a_poor_machine_gets_only_what_it_can_take(busy):
    need_perf()
    stand_in(f"""refuse() {{ echo "$1" >&2; exit 129; }}
        case "$*" in
        *--buildid-mmap*) refuse "  Error: unknown option \\`buildid-mmap'" ;;
        *--no-bpf-event*) refuse "  Error: unknown option \\`no-bpf-event'" ;;
        *' -m '*) refuse "Permission error mapping pages." ;;
        *) exec {shutil.which("perf")} "$@" ;;
        esac""")
    done = record(*BY_PERF, "--", "sh", "-c", f"echo once; {busy} 0.05")
    assert done.out == "once\n" and "Error" not in done.err and samples_in("spin")
    # A user who may not see the kernel's callers takes one more try.
    assert len(Path("calls").read_text().splitlines()) in ((4, 5) if os.geteuid() else (4,))


def test_what_came_before_perf_died_is_kept(busy):
    need_perf()
    stand_in(f'{shutil.which("perf")} "$@"; echo "the counters went away" >&2; exit 9')
    said = record(*BY_PERF, "--", busy, "0.05").err
    assert "exit status 9" in said and "went away" in said and samples_in("spin")


def test_a_killed_perf_leaves_what_it_had_sent(busy):
    with recording(*BY_PERF, "--", "sh", "-c", f"{busy} 0.7; echo; read line",
                   stdin=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        perf, = (pid for pid in processes_here()
                 if Path(f"/proc/{pid}/comm").read_text().startswith("perf"))
        os.kill(perf, signal.SIGKILL)
        wait_until(Path("out.pfz").exists)
        recorder.stdin.close()
        assert recorder.wait(60) == 0 and "until then" in recorder.stderr.read()
    assert samples_in("spin") > 500


def refusal(*args, **options):
    said = record(*args, "--", "touch", "ran", status=1, **options).err
    assert not Path("ran").exists() and not Path("out.pfz").exists() and not processes_here()
    assert "pfbundle: recording" not in said
    return said


def test_a_missing_perf_is_explained():
    said = record(*BY_PERF, "-p", os.getpid(), status=1, env={"PATH": str(Path.cwd())}).err
    assert "not installed" in said and "linux-perf" in said


@pytest.mark.parametrize("level, options, advice", [
    (4, BY_PERF, "sysctl kernel.perf_event_paranoid=2`"),
    (3, ["--event", "instructions:u"], "sysctl kernel.perf_event_paranoid=2`"),
    (2, ["--event", "cycles:k"], "sysctl kernel.perf_event_paranoid=1`"),
    (2, ["--event", "sched:sched_switch"], "sysctl kernel.perf_event_paranoid=-1`"),
    (2, BY_PERF, "container"),
])
def test_a_refusal_names_the_least_setting_that_would_do(level, options, advice):
    stand_in(f"echo 'Error:\nperf_event_paranoid setting is {level}:' >&2; exit 255")
    assert advice in refusal(*options)


@pytest.mark.parametrize("script, options, messages", [
    ("echo 'WARNING: perf not found for kernel 6.8' >&2; exit 2", [], ["6.8", "linux-tools"]),
    ("echo 'event syntax error\n Usage: perf' >&2; exit 129", ["-e", "x"], ["syntax", "perf list"]),
    ("echo 'no branch stack sampling' >&2; exit 255", ["--call-graph", "lbr"],
     ["use --call-graph dwarf"]),
    ("kill -KILL $$", [], ["Killed"]),
    ("yes noise | head -c 1000000 >&2; exit 1", [], ["noise"]),
    (f"head -c 4000000 /dev/zero; trap '' INT; sleep {FOR_EVER}", [], ["the recording: "]),
], ids=["wrapper", "bad event", "no lbr", "crash", "flood", "not a recording"])
def test_other_failures_of_perf_are_passed_on(script, options, messages):
    stand_in(script)
    said = refusal(*options or BY_PERF)
    assert all(message in said for message in messages) and "Usage" not in said


def test_keys_policy_and_output_are_checked_before_perf_starts():
    stand_in("exit 1")
    Path("taken").touch()
    refusal(*BY_PERF, "-r", "age1wrong")
    refusal(*BY_PERF, "--policy", "missing.policy")
    refusal(*BY_PERF, output="taken")
    refusal(*BY_PERF, output="no/folder.pfz")
    assert "cannot run ./missing" in record("--", "./missing", status=1).err
    assert "no process" in record("-p", 2 ** 31 - 1, status=1).err
    assert not Path("calls").exists()


@pytest.mark.parametrize("words", [
    "", "-p 1x", "-p 0", "-p -1", "-p 99999999999", "-p 2147483647 -- true", "--duration 0 -- true",
    "--duration nan -- true", "--duration soon -- true", "--frequency 0 -- true",
    "--frequency 1.5 -- true", "--call-graph guess -- true", "--call-graph dwarf,70000 -- true",
    "--service 1x", "--service 2147483647 -p 2147483647", "--wall -e page-faults -- true",
    "--ptrace -e page-faults -- true"])
def test_wrong_usage(words):
    stand_in("exit 1")
    record(*words.split(), status=2)
    assert not Path("calls").exists()
