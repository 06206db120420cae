"""Names for JIT code, from perf-PID.map and from jitdump."""
import os
import struct
import time
from pathlib import Path

import pytest

from binaries import demo, stacks_of
from harness import pfbundle
from perfwriter import FREQ, USE_CLOCKID, USER, Event, Recording, padded

CODE = 0x7F0000001000
MAP = Path("root/tmp/perf-100.map")


@pytest.fixture(autouse=True)
def root():
    demo().copy_to("root/opt/demo/shapes-fp")
    MAP.parent.mkdir()


def jitting(*events):
    data = Recording(*events)
    demo().start(data)
    data.mmap(100, CODE, 0x1000, "//anon")
    return data


def run_at(data, offset, pid=100, **options):
    data.sample(pid, [USER, CODE + offset, demo().at("main")], **options)
    return data


def test_a_map_as_compilers_write_it():
    MAP.write_text(f"{CODE:x} 40 stale\n0x{CODE:x} 0x20 Parser::next\r\nnot a line\n"
                   f"{CODE + 0x80:x} 10 draw\n{CODE + 0x100:x} 1")
    data = jitting()
    for offset in (0x10, 0x80, 0x100):
        run_at(data, offset)
    data.fork(101, 100)
    assert stacks_of(run_at(data, 0x80, pid=101), root="root") == {
        "shapes-fp;main;Parser::next": 1, "shapes-fp;main;draw": 2, "shapes-fp;main;[jit]": 1}


@pytest.mark.parametrize("fault, cause", [("symlink", "a link"), ("link", "a link"),
                                          ("owner", "belongs neither")])
def test_a_map_that_anyone_could_have_planted_is_not_used(fault, cause):
    planted = MAP if fault == "owner" else Path("root/tmp/other")
    planted.write_text(f"{CODE:x} 40 planted\n")
    if fault == "symlink":
        MAP.symlink_to("other")
    elif fault == "link":
        os.link(planted, MAP)
    elif os.geteuid():
        pytest.skip("only root can give a file away")
    else:
        os.chown(MAP, 54321, 54321)
    done = pfbundle(run_at(jitting(), 0).write(), "--symfs", "root", "--preview")
    assert cause in done.err and "planted" not in done.out


@pytest.mark.parametrize("order", "<>")
def test_a_jitdump_names_the_code_that_was_there_at_the_time(order):
    def record(kind, when, *numbers, tail=b""):
        body = struct.pack(f"{order}II{len(numbers)}Q", 100, 100, *numbers) + tail
        return struct.pack(f"{order}IIQ", kind, 16 + len(body), when) + body

    data = jitting(Event(flags=FREQ | USE_CLOCKID, clock=time.CLOCK_MONOTONIC))
    data.mmap(100, CODE + 0x10000, 0x1000, "/tmp/jit-100.dump")
    second = data.now + 10**9
    Path("root/tmp/jit-100.dump").write_bytes(
        struct.pack(f"{order}6I2Q", 0x4A695444, 1, 40, 62, 0, 100, 1, 0)
        + record(0, 1, CODE, CODE, 16, 1, tail=padded("first", 1) + bytes(16))
        + record(1, second, CODE + 64, CODE, CODE + 64, 16, 1)
        + record(0, second, CODE, CODE, 16, 2, tail=padded("second", 1) + bytes(16))
        + record(0, second, CODE, CODE, 16, 3, tail=b"cut short")[:-3])
    run_at(data, 4)
    run_at(data, 4, time=second + 1, count=2)
    run_at(data, 68, time=second + 2, count=4)
    assert stacks_of(data, root="root") == {"shapes-fp;main;first": 5, "shapes-fp;main;second": 2}
