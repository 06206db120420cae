"""Every layout of perf.data gives the same stacks, and damage gives its cause."""
import gzip
import lzma
import os
import subprocess
from pathlib import Path

import pytest

from binaries import DEMO_ROOT, demo, stacks_of
from harness import PFBUNDLE, bundle, contents, folded, info, pfbundle, run
from machine import memory_cap, need_plain_build, snapshot
from perfwriter import (ADDR, CALLCHAIN, CPU, ID, IDENTIFIER, IP, PERIOD, RAW, REGS, STACK,
                        STREAM_ID, TEXT, TID, TIME, USER, USUAL, Event, Recording)

SYMFS = ("--symfs", DEMO_ROOT, "--no-inline")
STACKS = {"shapes-fp;main;recursion;bottom": 30, "shapes-fp;main;sorting": 10}


def usual(*events, **options):
    program, data = demo(), Recording(*events, **options)
    program.start(data)
    data.sample(100, program.chain("main", "recursion", "bottom"), count=30)
    data.round()
    data.sample(100, program.chain("main", "sorting"), count=10)
    return data


def read(raw, stdin=False):
    if not stdin:
        Path("perf.data").write_bytes(raw)
    return folded(bundle("-" if stdin else "perf.data", *SYMFS, stdin=raw if stdin else b""))


def refusal(raw):
    Path("perf.data").write_bytes(raw)
    before = snapshot()
    done = pfbundle("perf.data", *SYMFS, "-o", "out.pfz", status=1)
    assert snapshot() == before and not done.out
    assert done.err.count("error:") == 1 and "hint:" in done.err
    return done.err


@pytest.mark.parametrize("stdin", [False, True], ids=["named", "stdin"])
@pytest.mark.parametrize("packing", [None, 81, 83])
@pytest.mark.parametrize("big", [False, True], ids=["little", "big"])
@pytest.mark.parametrize("layout", [Recording.as_file, Recording.as_pipe])
def test_each_layout_byte_order_and_packing(layout, big, packing, stdin):
    data = usual(big=big)
    if packing:
        data.compress(packing, piece=37)
    assert read(layout(data), stdin) == STACKS


@pytest.mark.parametrize("layout", [Recording.as_file, Recording.as_pipe])
@pytest.mark.parametrize("wrap", [gzip.compress, lzma.compress,
                                  lambda raw: run("zstd", stdin=raw).stdout],
                         ids=["gzip", "xz", "zstd"])
def test_a_compressed_file_is_read_as_it_is(wrap, layout):
    assert read(wrap(layout(usual()))) == STACKS


@pytest.mark.parametrize("layout", [Recording.as_file, Recording.as_pipe])
@pytest.mark.parametrize("size", [64, 72, 96, 136, 144, 256])
def test_attrs_of_older_and_newer_versions(size, layout):
    assert read(layout(usual(attr_size=size))) == STACKS


@pytest.mark.parametrize("fields", [
    IP | TID | CALLCHAIN, IP | TID | TIME | ID | CPU | PERIOD | CALLCHAIN,
    USUAL | ADDR | ID | STREAM_ID | CPU | RAW | REGS | STACK])
def test_any_choice_of_sample_fields(fields):
    assert stacks_of(usual(Event(fields=fields))) == STACKS


@pytest.mark.parametrize("layout", [Recording.as_file, Recording.as_pipe])
def test_unknown_records_and_features_are_passed_over(layout):
    data = usual()
    data.features.update({40: b"something new", 200: bytes(70)})
    trace = data.frame(71, data.words([24]) + bytes(32)) + b"\xff" * 24
    data.records[3:3] = [data.frame(50, b"odd"), data.frame(99, bytes(40)), trace]
    assert read(layout(data)) == STACKS


def test_a_folder_from_threads_mode_is_merged_by_time():
    data = usual()
    maps, samples = data.records[:2], [r for r in data.records[2:] if len(r) > 8]
    data.records, data.features[24] = [data.frame(82, b"")], data.words([1])
    Path("perf.data").mkdir()
    data.write("perf.data/data")
    for number, records in enumerate([samples[::2], [], maps + samples[1::2]]):
        Path(f"perf.data/data.{number}").write_bytes(b"".join(records))
    assert folded(bundle(*SYMFS)) == STACKS
    assert "name the folder" in pfbundle("perf.data/data", "--preview", status=None).err


def test_a_sample_may_come_before_its_map_by_a_round():
    data = usual()
    data.records = data.records[2:32] + [data.frame(68, b"")] + data.records[:2] + data.records[32:]
    assert stacks_of(data) == STACKS


def test_a_killed_recording_gives_its_whole_records():
    Path("perf.data").write_bytes(usual().as_file(killed=True)[:-20])
    done = pfbundle(*SYMFS, "-o", "out.pfz")
    assert "killed or cut short" in done.err
    assert folded("out.pfz") == {**STACKS, "shapes-fp;main;sorting": 9}


@pytest.mark.parametrize("layout", [Recording.as_file, Recording.as_pipe])
def test_a_cut_anywhere_keeps_the_samples_before_it(layout):
    data = usual()
    raw = layout(data)
    ends = [raw.index(record) + len(record) for record in data.records if record[0] == 9]
    for length in range(1, len(raw), 97):
        whole = sum(end <= length for end in ends)
        done = pfbundle("-", *SYMFS, "-f", "-o", "out.pfz", stdin=raw[:length],
                        status=0 if whole else 1)
        if whole:
            assert sum(folded("out.pfz").values()) == whole
            assert "cut short" in done.err or length in ends


@pytest.mark.parametrize("record, cause", [
    (b"\x09\0\0\0\x02\0\x04\0", "impossible size"), (b"\xaa" * 6 + b"\x08\0", "no record starts"),
    (b"\x09\0\0\0\x02\0\x38\0" + b"\x01" + bytes(39) + b"\xff" * 8, "do not fit"),
    (b"\x51\0\0\0\0\0\x18\0" + b"not a zstd frame", "compressed records")])
def test_damage_is_reported_with_its_offset(record, cause):
    data = usual()
    data.records.insert(10, record)
    raw = data.as_file()
    message = refusal(raw)
    assert cause in message and f"byte {raw.index(record)}:" in message


def test_a_recording_without_samples_says_so():
    data = Recording()
    demo().start(data)
    assert "no samples" in refusal(data.as_file())


def test_a_sample_layout_from_the_future_asks_for_an_upgrade():
    assert "upgrade" in refusal(usual(Event(fields=USUAL | 1 << 30)).as_file())


@pytest.mark.parametrize("fields", [USUAL, USUAL & ~IDENTIFIER | ID], ids=["identifier", "id"])
def test_events_stay_apart_with_their_counts_and_periods(fields):
    data = usual(Event(fields=fields), Event("page-faults", config=2, fields=fields))
    data.sample(100, demo().chain("main"), event=1, period=7, count=3)
    path = bundle(data.write(), *SYMFS)
    assert {(e["name"], e["samples"], e["weight"]) for e in info(path)["events"]} == {
        ("cpu-clock", 40, 40000), ("page-faults", 3, 21)}
    assert folded(path) == STACKS


def large(samples):
    """The bytes of a pipe with that many samples of 8 KiB each, a round at a time."""
    data = Recording(Event(fields=USUAL & ~TIME | RAW))
    demo().start(data)
    yield data.as_pipe()
    data.sample(100, [USER, TEXT], raw=bytes(8188))
    for _ in range(samples // 100):
        yield data.records[-1] * 100 + data.frame(68, b"")


def many_processes(samples):
    """The same, from a build whose every process has the same thousand stacks."""
    program, data = demo(), Recording(Event(fields=USUAL & ~TIME))
    yield data.as_pipe()
    for number in range(1000):
        data.sample(100, program.chain("main", *(
            "descend" if number >> bit & 1 else "sorting" for bit in range(10))))
    stacks = b"".join(data.records)
    for _ in range(samples // 1000):
        data.records = []
        program.start(data, 100)
        yield b"".join(data.records) + stacks


def many_maps(samples):
    """The same, from a JIT that maps more code after each sample."""
    program, data = demo(), Recording(Event(fields=USUAL & ~TIME))
    program.start(data)
    for number in range(samples):
        data.mmap(100, 0x10000 + 0x2000 * number, 0x1000, "//anon")
        data.sample(100, program.chain("main"))
    yield data.as_pipe() + data.frame(99, bytes(60000)) * 50  # to push the rest through the pipe


@pytest.mark.parametrize("stream, samples", [(large, 50000), (many_processes, 2000000),
                                             (many_maps, 20000)])
def test_a_pipe_is_read_in_memory_that_follows_its_distinct_stacks(stream, samples):
    need_plain_build()
    with subprocess.Popen([PFBUNDLE, "-", *SYMFS, "-q", "-j2", "-o", "out.pfz"],
                          stdin=subprocess.PIPE) as process:
        process.stdin.writelines(stream(samples))
        process.stdin.flush()
        peak = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    assert process.returncode == 0 and sum(folded("out.pfz").values()) == samples
    assert int(peak) < 64 * 1024


def test_too_many_mapped_files_are_refused_under_a_memory_cap():
    data = Recording(Event(fields=USUAL & ~TIME))
    head = data.as_pipe()
    data.mmap(100, TEXT, 0x1000, "/lib/NUMBER.so")
    maps = b"".join(data.records[0].replace(b"NUMBER", b"%06d" % n) for n in range(2**19 + 1))
    done = pfbundle("-", "--preview", stdin=head + maps, status=1, **memory_cap())
    assert "limit of 524288" in done.err


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_file_that_shrinks_gives_an_error_with_any_jobs(jobs):
    need_plain_build()
    data = usual()
    data.records += data.records[-1:] * 50000
    data.write()
    # The list is a pipe that is read after the recording's size is known, which sets the moment.
    os.mkfifo("kallsyms")
    with subprocess.Popen([PFBUNDLE, "--kallsyms", "kallsyms", "--jobs", str(jobs), "-o", "out"],
                          stderr=subprocess.PIPE, text=True) as process:
        with open("kallsyms", "w") as pipe:
            os.truncate("perf.data", 1 << 20)
            pipe.write("ffffffff81000000 T _text\n")
        message = process.stderr.read()
    assert process.returncode == 1 and "shrank" in message and not Path("out").exists()


def test_the_bytes_are_the_same_for_any_number_of_jobs():
    program, data = demo(), Recording()
    names = sorted(name for name, (_, size) in program.functions.items() if size > 2)
    for pid in range(100, 140):
        program.start(data, pid)
        data.comm(pid, f"worker {chr(pid % 7 + 97)}")
        for step in range(500):
            path = (names[(pid * step + depth * depth) % len(names)] for depth in range(step % 9))
            data.sample(pid, program.chain("main", *path), period=step + 1)
        data.round()
    data.write()
    Path("key").write_text("a key that both runs share, so that they compare\n")
    made = {contents(bundle("--symfs", DEMO_ROOT, "--process", ".", "--pseudonym-key", "key",
                            "--jobs", jobs)) for jobs in (1, 2, 3, 16)}
    assert len(made) == 1
