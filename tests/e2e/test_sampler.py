"""The built-in sampler, as an ordinary user without perf: services, waits and stacks."""
import os
import platform
import pty
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PFBUNDLE, folded, info, need, pfbundle, pfopen, run
from keys import age_key
from operator_account import advice, need_attaching, new_operator, seconds_in, setting

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
either_way = pytest.mark.parametrize("way", [[], ["--ptrace"]], ids=["events", "ptrace"])
pytestmark = [pytest.mark.live, pytest.mark.accuracy]


@pytest.fixture(scope="module")
def user():
    with new_operator() as operator:
        operator.build("waits")
        operator.build("waits", "-fno-omit-frame-pointer", name="waits-fp")
        yield operator


def categories(path, *args):
    lines = pfopen(path, "--categories", "general", *args).out.splitlines()
    return dict(re.split(r"  +", line, maxsplit=1) for line in lines)


@pytest.mark.parametrize("options", [[], ["-e", "task-clock", "--call-graph", "fp"]])
def test_each_thread_of_each_program_gets_its_time(user, options):
    user.need_events()
    user.record(*options, "--", "/bin/sh", "-c", "./busy 0.1; exec ./busy 0.1")
    for function in "main", "second_thread":
        assert seconds_in(user.out, function) == pytest.approx(2 * 0.1, rel=0.25)
    assert "waiting" not in advice(user.out)


def test_page_faults_have_stacks(user):
    user.need_events()
    user.record("-e", "page-faults", "--", "./waits", "kernel")
    assert info(user.out)["events"][0]["name"].startswith("page-faults")
    assert any(";_dl_start" in stack or "ld-" in stack for stack in folded(user.out))


@on_x86_64
def test_code_that_a_jit_replaces_keeps_its_own_samples(user):
    user.need_events()
    user.build("rejit", "-fno-omit-frame-pointer")
    user.record("--", "./rejit")
    assert 0.8 < seconds_in(user.out, "often") / seconds_in(user.out, "main") < 0.95
    assert 0.04 < seconds_in(user.out, "seldom") / seconds_in(user.out, "main") < 0.15


@pytest.mark.parametrize("options, key", [
    ([], "deep-stacks"), (["--call-graph", "dwarf,65528"], "deep-stacks"),
    (["--call-graph", "dwarf,32768"], "dump-size")])
@either_way
def test_a_larger_dump_is_advised_only_where_there_is_one(user, options, key, way):
    said = user.record(*way, *options, "--", "./waits", "deep").err
    assert advice(user.out) & {"deep-stacks", "dump-size"} == {key}
    for text in said, pfopen(user.out).out:
        assert ("dwarf,65528" in text) == (key == "dump-size")


def test_the_default_dump_is_the_largest_without_locked_memory(user):
    user.need_events()
    if setting("perf_event_mlock_kb", 0) < 516:
        pytest.skip("users get smaller rings than usual here (kernel.perf_event_mlock_kb)")
    user.record("--", "./waits", "deep",
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536)))
    assert advice(user.out) & {"deep-stacks", "dump-size"} == {"deep-stacks"}


@either_way
def test_a_service_takes_in_the_descendants_that_p_warns_of(user, way):
    need_attaching()
    with user.started("./waits", "family") as server:
        said = user.record("-p", server.pid, "--duration", "1", *way, status=1).err
        assert "were not recorded: use --service" in said
        said = user.record("--service", server.pid, "--duration", "1", *way).err
    assert "were not recorded" not in said and seconds_in(user.out, "count_up") > 0


@on_x86_64
@pytest.mark.parametrize("program, refused", [("waits", None), ("waits-fp", "events")])
def test_wall_time_is_shared_out_as_the_program_measures_it(user, program, refused):
    truth = user.record("--wall", "--", f"./{program}", "naps", refused=refused).out.split()
    for function, true in zip(["long_nap", "short_nap"], map(float, truth)):
        assert abs(seconds_in(user.out, function) - true) < 0.1 * sum(map(float, truth))
    assert info(user.out)["events"][0]["name"] == "wall" and "waiting" not in advice(user.out)
    assert any(re.search(";main;.*long_nap;.*;\\[blocked:sleep]$", it) for it in folded(user.out))
    assert not seconds_in(user.out, "[blocked:sleep]", "--no-waits")
    assert float(categories(user.out)["sleep"].split()[-1][:-1]) > 50
    pfbundle("--check", user.out)


@on_x86_64
def test_a_deadlock_shows_through_an_idle_pool(user):
    need_attaching()
    with user.started("./waits-fp", "deadlock", 50) as stuck:
        user.record("--wall", "-p", stuck.pid, "--duration", "1")
    assert seconds_in(user.out, "idle_worker") > 20 * seconds_in(user.out, "take_both") > 0
    assert "--no-idle" in pfopen(user.out).out and "take_both" in pfopen(user.out, "--no-idle").out
    left = [stack for stack in folded(user.out, "--no-idle") if "[blocked" in stack]
    assert sorted(re.search(r";(\w+);take_both.*\[blocked:lock]$", it)[1] for it in left) == [
        "left_first", "right_first"]
    assert {"locking", "I/O"} <= {name for name, cell in categories(user.out).items()
                                  if not cell.endswith(" 0.0%")}
    assert ">waiting<" in pfopen(user.out, "--flamegraph", "-").out


@on_x86_64
@pytest.mark.parametrize("compiler, level", [("cc", "-O0"), ("cc", "-O2"), ("clang", "-O2")])
def test_a_frame_pointer_is_found_or_else_the_stack_is_truncated(user, compiler, level):
    need(compiler)
    need_attaching()
    source = Path(__file__).parents[1] / "fixtures/record/waits.c"
    run(compiler, level, "-pthread", "-fno-omit-frame-pointer", source, "-o", user.home / "frames")
    with user.started("./frames", "frames") as target:
        user.record("--wall", "-p", target.pid, "--duration", "0.5")
    stacks = folded(user.out)
    assert not any("stale" in stack for stack in stacks if "[blocked" in stack)
    found = {re.search(r"([^;]+);(fixed|growing)_frame", stack).groups(): count
             for stack, count in stacks.items() if "_frame" in stack and "[blocked" in stack}
    # A frame of unknown size that was called through a pointer cannot be verified.
    assert set(found) == {("reader", "fixed"), ("reader", "growing"), ("[truncated]", "growing")}
    assert found["reader", "fixed"] > 1.5 * found["reader", "growing"]


@on_x86_64
def test_ptrace_has_an_interrupted_wait_made_again(user):
    assert user.record("--ptrace", "--wall", "--", "./waits", "interruptions").out == "0\n"
    assert seconds_in(user.out, "compute") and seconds_in(user.out, "[blocked:poll]")


def test_ptrace_samples_where_events_are_refused_and_says_so(user):
    done = user.record("--ptrace", "--", "/bin/sh", "-c", "./busy 0.4; exit 7", refused="events")
    assert "through ptrace" in done.err and "exited with status 7" in done.err
    assert "ptrace" in advice(user.out) and info(user.out)["quality"]["traced_inputs"] == 1
    assert seconds_in(user.out, "busy") == pytest.approx(0.8, rel=0.2)
    missed = seconds_in(user.out, "[unsampled]")  # a busy machine leaves the tracer fewer turns
    for function in "main", "second_thread":
        assert max(0, 0.3 - missed) < seconds_in(user.out, function) < 0.6
    assert categories(user.out)["kernel"] == "not measured"


def test_ptrace_does_not_blame_the_call_in_which_a_thread_queues(user):
    user.record("--ptrace", "-F", "499", "--", "./waits", "turns")
    assert seconds_in(user.out, "give_way") < seconds_in(user.out, "compute") / 3


def test_cpu_time_that_ptrace_misses_still_counts(user):
    used = float(user.record("--ptrace", "--", "./waits", "twitch").out)
    assert seconds_in(user.out, "waits") == pytest.approx(used, rel=0.2)
    assert seconds_in(user.out, "[unsampled]") and "call-chains" not in advice(user.out)


def test_both_sides_hear_that_a_program_was_waiting(user):
    user.need_events()
    said = user.record("--", "/bin/sh", "-c", "./busy 0.02; /bin/sleep 1").err
    for text in said, pfopen(user.out).out:
        assert "mostly waiting" in text and "--wall" in text
    quality = info(user.out)["quality"]
    assert sum(value for key, value in quality.items() if key.startswith("time_")) == 100
    # A sample may land in a call such as open(). Otherwise I/O is unknown, and is not shown as 0.
    assert re.match("not measured|[1-9]", categories(user.out)["I/O"])
    assert "sleep" not in categories(user.out)


def test_time_in_a_kernel_that_cannot_be_sampled_is_told(user):
    user.need_events()
    if setting("perf_event_paranoid", 2) < 2:
        pytest.skip("users may sample the kernel here")
    user.record("--wall", "--", "/bin/sh", "-c", "./busy 0.01; exec ./waits kernel")
    quality = info(user.out)["quality"]
    assert quality["time_unsampled"] > 2 * quality["time_on_cpu"]
    for event in "wall", "cpu":  # the workload runs until it has used 0.3 s
        assert seconds_in(user.out, "[kernel]", "--event", event) == pytest.approx(0.3, rel=0.2)
    user.record("-e", "cpu-clock:u", "--", "/bin/sh", "-c", "./busy 0.01; exec ./waits kernel")
    assert categories(user.out)["kernel"] == "not measured"


def test_time_in_the_kernel_is_told_under_ptrace_too(user):
    user.record("--ptrace", "--", "./waits", "kernel")
    assert "kernel-unsampled" in advice(user.out)


def test_names_come_from_a_container_that_has_ended(user):
    user.need_events()
    need("unshare")
    inside = ["/usr/bin/unshare", "--map-root-user", "--mount", "/bin/sh", "-c"]
    mount = "PATH=/usr/bin:/bin; mount -t tmpfs none /mnt"
    if user.run(*inside, mount, status=None).returncode:
        pytest.skip("users may not make mount namespaces here")
    user.record("-F", "99", "--", *inside, f"{mount} && cp busy /mnt/inner && /mnt/inner 0.3")
    assert any(re.match("inner;.*;second_thread;spin", stack) for stack in folded(user.out))


def rescued(user, done):
    return user.home / re.search(r"saved as (\S+\.pfz)", done.err)[1]


@pytest.mark.parametrize("mishap", ["/bin/mkdir there/out.pfz", "/bin/rmdir there"])
def test_a_recording_outlives_the_loss_of_its_output(user, mishap):
    user.run("/bin/sh", "-c", "/bin/rm -rf there; /bin/mkdir there")
    done = user.run("./pfbundle", "--record", "-o", "there/out.pfz", "-r", age_key("key"), "--",
                    "/bin/sh", "-c", f"{mishap}; ./busy 0.1", status=1)
    assert rescued(user, done).read_bytes().startswith(b"age-encryption")
    assert seconds_in(rescued(user, done), "spin", "-i", "key")


def test_a_recording_that_the_policy_refuses_is_saved_without_its_names(user):
    done = user.record("--process", "^absent$", "--", "./busy", "0.1", status=1)
    path = rescued(user, done)
    assert not re.search("busy|spin|second_thread|libc", run("zstd", "-dc", path).out)
    assert seconds_in(path, "spin", "--map", path.with_suffix(".map"))


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_preview_asks_on_a_terminal(user, answer):
    master, slave = pty.openpty()
    command = [PFBUNDLE, "--record", "--preview", "-o", "out.pfz", "-r", age_key("key"), "--",
               shutil.copy(user.home / "busy", "./busy"), "0.1"]
    with subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env={}) as child:
        os.close(slave)
        screen = b""
        while b"[y/n]" not in screen:
            screen += os.read(master, 4096)
        assert b"second_thread" in screen and not Path("out.pfz").exists()
        os.write(master, f"{answer}\n".encode())
        assert child.wait(60) == 0
    os.close(master)
    assert Path("out.pfz").exists() == (answer == "y")
    assert answer == "n" or seconds_in("out.pfz", "spin", "-i", "key")
