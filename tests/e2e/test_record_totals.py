"""A recording's totals are those that the kernel counted, and what it missed is said."""
import platform
import re
import resource

import pytest
from harness import folded, info, pfopen
from operator_account import advice, need_attaching, new_operator, seconds_in

pytestmark = [pytest.mark.live, pytest.mark.accuracy]
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
CPU = ("--event", "cpu")
every_way = pytest.mark.parametrize("options, refused", [
    ([], None), (["--wall"], None), (["--wall"], "events"), (["--ptrace"], "events")],
    ids=["cpu", "wall", "refused", "ptrace"])


@pytest.fixture(scope="module")
def user():
    with new_operator() as operator:
        operator.need_events()
        operator.build("brief")
        operator.build("waits")
        yield operator


def measured(user, *args, **options):
    return [float(word) for word in user.record(*args, **options).out.split()]


def total(user, *args):
    return seconds_in(user.out, None, *args)


@every_way
@pytest.mark.parametrize("mode", ["threads", "processes"])
def test_short_lived_work_adds_up_to_the_time_that_was_charged(user, mode, options, refused):
    charged, part = measured(user, *options, "--", "./brief", mode, refused=refused)
    assert total(user, *CPU) == pytest.approx(charged, rel=0.1)
    assert not seconds_in(user.out, "[program]", *CPU) > 0.05 * charged
    if not refused:
        name = "dispatch" if mode == "threads" else "true"
        assert seconds_in(user.out, name, *CPU) == pytest.approx(part, rel=0.25)


def test_a_descendant_that_starts_threads_keeps_its_samples(user):
    _, dispatching = measured(user, "--", "/bin/sh", "-c", "./brief threads; :")
    assert seconds_in(user.out, "dispatch") == pytest.approx(dispatching, rel=0.3)


def test_time_in_the_run_queue_lies_under_the_code_that_was_pushed_off(user):
    elapsed, = measured(user, "--wall", "--", "./brief", "crowd")
    assert seconds_in(user.out, "crowded") == pytest.approx(elapsed, rel=0.15)
    assert any(re.search(r";crowded;.*\[runnable]$", stack) for stack in folded(user.out))


def test_a_short_first_wait_is_not_long(user):
    user.record("--wall", "--", "/bin/sh", "-c", "/bin/sleep 0.2; exec ./brief first-wait")
    waits = [stack for stack in folded(user.out) if re.search("first_wait|^sleep", stack)]
    assert waits and not any("[long-wait]" in stack for stack in waits)


@on_x86_64
def test_a_parent_that_waits_for_an_exec_has_its_whole_stack(user):
    user.record("--wall", "--", "./brief", "vfork")
    for function in "by_vfork", "by_clone":
        assert any(re.search(f";main;{function};.*\\[blocked:child]$", stack)
                   for stack in folded(user.out))


def test_a_restarted_sleep_is_still_a_sleep(user):
    user.record("--wall", "--", "./brief", "restart")
    assert seconds_in(user.out, "[blocked:sleep]") > 5 * seconds_in(user.out, "[blocked]")


@on_x86_64
def test_the_calls_of_a_32_bit_program_are_known(user):
    user.build("narrow", "-m32", "-nostdlib", "-static", "-fno-pic")
    try:
        user.run("./narrow")
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    user.record("--wall", "--", "./narrow")
    assert seconds_in(user.out, "[blocked:sleep]") and seconds_in(user.out, "[blocked:lock]")


@pytest.mark.parametrize("refused", [None, "events"])
def test_too_few_descriptors_cost_no_time(user, refused):
    need_attaching()
    with user.started("./waits", "idle", 150) as pool:
        said = user.record("--wall", "-p", pool.pid, "--duration", "1", refused=refused,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (90, 90)))
    duration = info(user.out)["duration_ns"] / 1e9
    assert seconds_in(user.out, "idle_worker") == pytest.approx(150 * duration, rel=0.15)
    assert ("descriptors" in advice(user.out)) == ("ulimit -Hn" in said.err) == (not refused)


def test_a_process_that_cannot_be_read_is_counted(user):
    said = user.record("--wall", "--", "./brief", "hidden").err
    assert info(user.out)["quality"]["unreadable_processes"] == 1 and "sudo" in said
    assert seconds_in(user.out, "[blocked]") > 0.5 * total(user)


def test_an_exec_from_a_later_thread_loses_no_time(user):
    charged, = measured(user, "--wall", "--", "./brief", "execs", "20")
    assert total(user, *CPU) == pytest.approx(charged, rel=0.1)


def test_ptrace_survives_an_exec_from_a_later_thread(user):
    charged, = measured(user, "--ptrace", "-F", "999", "--", "./brief", "execs", "40", timeout=60)
    assert total(user) == pytest.approx(charged, rel=0.1)


def test_ptrace_does_not_favour_code_that_has_just_woken(user):
    early, late = measured(user, "--ptrace", "-F", "499", "--", "./brief", "bursts")
    seen = [seconds_in(user.out, name) for name in ("just_woken", "long_awake")]
    assert seen[0] / sum(seen) < 1.5 * early / (early + late)


def test_ptrace_takes_no_child_of_a_service_for_another_program(user):
    need_attaching()
    with user.started("/bin/sh", "-c", "echo; while :; do ./busy 0.1; done") as service:
        said = user.record("--ptrace", "--service", service.pid, "--duration", "0.7").err
    assert "system-wide" not in said + pfopen(user.out, "--info").out
    assert seconds_in(user.out, "spin") > 0.5 * total(user)
