"""Recording changes nothing for the program: not its bytes, its rights, its status or its life."""
import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import folded, need
from operator_account import need_attaching, new_operator, wait_until

pytestmark = [pytest.mark.live, pytest.mark.accuracy]
DEFAULT_MODES = pytest.mark.parametrize(
    "under, options", [([], []), ([], ["--wall"]), (["./refuse", "events"], ["--wall"])],
    ids=["cpu", "wall", "refused"])


@pytest.fixture(scope="module")
def user():
    with new_operator() as operator:
        operator.need_events()
        operator.build("fragile")
        operator.build("brief")
        yield operator


@pytest.fixture(scope="module")
def alone(user):
    return user.run("./fragile", status=5).out


@contextlib.contextmanager
def recording(user, *args, under=()):
    """A recorder that has begun, in a process group of its own."""
    user.out.unlink(missing_ok=True)
    command = [*under, "./pfbundle", "--record", "-o", user.out, *map(str, args)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes,
                          **user.options) as recorder:
        try:
            assert any(line.startswith("pfbundle: recording") for line in recorder.stderr)
            yield recorder
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


@DEFAULT_MODES
def test_a_command_gets_the_bytes_that_it_gets_alone(user, alone, under, options):
    done = user.run(*under, "./pfbundle", "--record", "-f", "-o", user.out, *options, "--",
                    "./fragile")
    assert done.out == alone and "exited with status 5" in done.err
    assert "interrupted 0" in alone and folded(user.out)


@DEFAULT_MODES
@pytest.mark.parametrize("mishap", [None, signal.SIGSTOP, signal.SIGKILL])
def test_a_running_process_does_too_whatever_happens_to_us(user, alone, under, options, mishap):
    need_attaching()
    with user.started("./fragile") as target:
        with recording(user, *options, "--service", target.pid, under=under) as recorder:
            target.stdin.close()
            first = target.stdout.readline()
            if mishap:
                os.killpg(recorder.pid, mishap)
            assert b"ready\n" + first + target.stdout.read() == alone.encode()
            assert target.wait() == 5


@pytest.mark.parametrize("mishap", [signal.SIGSTOP, signal.SIGKILL])
@pytest.mark.parametrize("victims", ["pfbundle", "supervisor", "pfbundle supervisor"])
def test_a_command_runs_on_without_us(user, alone, mishap, victims):
    with recording(user, "--wall", "--", "/bin/sh", "-c",
                   "echo $PPID; ./fragile; echo $?") as recorder:
        pids = {"pfbundle": recorder.pid, "supervisor": int(recorder.stdout.readline())}
        for victim in victims.split():
            os.kill(pids[victim], mishap)
        recorder.stdin.close()
        lines = [recorder.stdout.readline() for _ in range(alone.count("\n") + 1)]
        assert "".join(lines) == alone + "5\n"


@pytest.mark.parametrize("options", [[], ["--wall"]])
@pytest.mark.parametrize("parent", [[], ["./fragile"]], ids=["command", "child"])
def test_a_set_user_id_program_keeps_its_rights(user, options, parent):
    if os.geteuid() or os.statvfs(user.home).f_flag & os.ST_NOSUID:
        pytest.skip("needs root, to be two users")
    Path(shutil.copy(user.home / "brief", user.home / "privileged")).chmod(0o4755)
    assert user.record(*options, "--", *parent, "./privileged", status=None).out.endswith("uid 0\n")


@DEFAULT_MODES
def test_nothing_is_traced_or_signalled(user, under, options):
    need("strace")
    need_attaching()
    calls = "ptrace,kill,tkill,tgkill,rt_sigqueueinfo,rt_tgsigqueueinfo,pidfd_send_signal,execve"
    with user.started("/bin/sh", "-c", "echo; ./busy 1000; :") as service:
        for target in ["--service", service.pid], ["--", "./busy", "0.2"]:
            user.run("/usr/bin/strace", "-f", "-o", "calls", "-e", f"trace={calls}", *under,
                     "./pfbundle", "--record", "-f", "-o", user.out, "--duration", "0.1", *options,
                     *target, env={"ASAN_OPTIONS": "detect_leaks=0"})
            made = re.findall(r"^\d+ +(\w+)\(", (user.home / "calls").read_text(), re.M)
            assert set(made) == {"execve"}


def test_the_duration_ends_the_recording_and_not_the_job(user):
    job = "./busy 0.05; read go; ./brief first-wait; echo saved; exit 3"
    with recording(user, "--wall", "--duration", "0.3", "--", "/bin/sh", "-c", job) as recorder:
        wait_until(user.out.exists)
        out, said = recorder.communicate("\n")
        assert (out, recorder.returncode) == ("saved\n", 0)
    assert "still running" in said and "exited with status 3" in said
    assert not any(stack.startswith("brief") for stack in folded(user.out))


COUNTS_SIGNALS = ("trap 'echo got; /bin/sleep 0.3; echo once; exit 4' {0}; ./busy 0.05; echo; "
                  "while :; do read line; done")


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["pfbundle", "group"])
@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT"])
def test_a_signal_saves_the_bundle_and_reaches_the_command_once(user, send, name):
    with recording(user, "--", "/bin/sh", "-c", COUNTS_SIGNALS.format(name)) as recorder:
        recorder.stdout.readline()
        send(recorder.pid, signal.Signals[f"SIG{name}"])
        assert recorder.stdout.read() == "got\nonce\n"
        assert recorder.wait() == 0 and "exited with status 4" in recorder.stderr.read()
    assert any(";spin" in stack for stack in folded(user.out))


def test_a_signal_after_the_duration_still_reaches_the_command(user):
    with recording(user, "--duration", "0.2", "--", "/bin/sh", "-c",
                   COUNTS_SIGNALS.format("TERM")) as recorder:
        recorder.stdout.readline()
        wait_until(user.out.exists)
        recorder.terminate()
        assert recorder.stdout.read() == "got\nonce\n" and recorder.wait() == 0


def test_a_signal_leaves_a_running_process_alone(user):
    need_attaching()
    with user.started("/bin/sh", "-c", "echo; read line; exit 6") as target:
        with recording(user, "--wall", "-p", target.pid) as recorder:
            wait_until(lambda: user.run("./busy", "0.05"))
            recorder.send_signal(signal.SIGQUIT)
            assert recorder.wait() == 0
        target.stdin.close()
        assert target.wait() == 6 and folded(user.out)
