"""Where the kernel refuses, pfbundle says so first, with the one command that mends it."""
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import folded, info, need, run
from operator_account import NOBODY, advice, new_operator, seconds_in

pytestmark = pytest.mark.live
KEPT_ID = ["/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@pytest.fixture(scope="module")
def user():
    with new_operator() as operator:
        yield operator


def on_host(user, paranoid, yama, refused, *args, as_root=False):
    """What pfbundle says where the kernel's settings read so, in a mount namespace of our own."""
    need("unshare")
    if os.geteuid() or run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("needs root, to be two users")
    Path("kernel/yama").mkdir(parents=True)
    Path("kernel/perf_event_paranoid").write_text(f"{paranoid}\n")
    Path("kernel/yama/ptrace_scope").write_text(f"{yama}\n")
    mount = f'/bin/mount --bind {Path("kernel").resolve()} /proc/sys/kernel && exec "$@"'
    return run("/usr/bin/unshare", "--mount", "/bin/sh", "-c", mount, "sh",
               *([] if as_root else KEPT_ID), "./refuse", refused, "./pfbundle", "--record", "-f",
               "-o", "out.pfz", *args, status=1, cwd=user.home,
               env={"ASAN_OPTIONS": "detect_leaks=0"}).err


def commands(said):
    return re.findall("`(.*?)`", said)


def test_without_wall_it_stops_before_the_command_starts(user):
    done = user.record("--", "/bin/echo", "ran", refused="events", status=1)
    assert not done.out and "pfbundle: recording" not in done.err
    assert re.search("perf events are refused.*--cap-add.*--wall.*--ptrace[^-]*$", done.err, re.S)


def test_with_wall_it_says_so_first_and_goes_on(user):
    done = user.record("--wall", "--", "/bin/sh", "-c", "./busy 0.2; /bin/sleep 0.2",
                       refused="events")
    assert re.search("perf events are refused.*--ptrace.*pfbundle: recording", done.err, re.S)
    assert set(folded(user.out, "--event", "cpu")) <= {
        f"{program};[unsampled]" for program in ("busy", "dash", "sh", "sleep", "bash")}
    assert seconds_in(user.out, "[unsampled]") and seconds_in(user.out, "[blocked:sleep]")
    assert "events-refused" in advice(user.out)
    assert info(user.out)["quality"]["refused_inputs"] == 1


def test_stock_ubuntu_needs_sudo_to_attach(user):
    with user.started("/bin/sh", "-c", "echo; read line") as service:
        args = ["--service", str(service.pid), "--wall", "--note", "it's slow"]
        said = on_host(user, 4, 1, "ubuntu", *args)
    command, = commands(said)
    assert shlex.split(command) == ["sudo", "./pfbundle", "--record", "-f", "-o", "out.pfz", *args]
    assert "--ptrace" not in said


def test_a_command_is_not_made_to_run_as_root(user):
    said = on_host(user, 3, 0, "paranoid", "--", "/bin/true")
    assert commands(said) == ["sudo sysctl kernel.perf_event_paranoid=2"]


@pytest.mark.parametrize("paranoid, refused, capability", [
    (2, "events", "PERFMON"), (3, "events", "SYS_ADMIN"), (4, "paranoid", "SYS_ADMIN")])
def test_a_container_needs_what_its_host_asks_for(user, paranoid, refused, capability):
    said = on_host(user, paranoid, 0, refused, "--", "/bin/true", as_root=True)
    assert commands(said) == [f"docker run --cap-add {capability}"]


def test_a_container_that_refuses_both_is_mended_at_once(user):
    said = on_host(user, 2, 0, "both", "--wall", "--", "/bin/true", as_root=True)
    assert commands(said) == ["docker run --cap-add PERFMON --cap-add SYS_PTRACE"]


def test_another_users_process_needs_sudo(user):
    if os.geteuid():
        pytest.skip("needs root, to be two users")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": "/usr/bin:/bin"}) as roots:
        said = user.record("--service", roots.pid, status=1).err
    assert commands(said)[0].startswith("sudo ./pfbundle --record")


def test_ptrace_says_what_it_risks_and_a_site_can_forbid_it(user):
    assert "cut a read or write short" in user.record("--ptrace", "--", "./busy", "0.1").err
    (user.home / "site.policy").write_text("ptrace = forbidden\n")
    site = {"ASAN_OPTIONS": "detect_leaks=0", "PFZ_SITE_POLICY": "site.policy"}
    command = ["./refuse", "events", "./pfbundle", "--record", "-f", "-o", user.out]
    done = user.run(*command, "--ptrace", "--", "/bin/echo", "ran", env=site, status=1)
    assert "forbids --ptrace" in done.err and not done.out
    assert "--ptrace" not in user.run(*command, "--", "/bin/true", env=site, status=1).err
