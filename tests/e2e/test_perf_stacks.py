"""Address spaces, and each way in which perf gives a stack."""
import struct
from pathlib import Path

import pytest

from binaries import DEMO_ROOT, Binary, demo, stacks_of
from harness import FIXTURES, bundle, folded, info, parse_folded, pfbundle, pfopen
from perfwriter import (BRANCHES, CALLCHAIN, DEFER, DEFERRED, FREQ, GUEST, KERNEL, KERNEL_TEXT, RAW,
                        READ, REGS, STACK, TEXT, USER, USUAL, Event, Recording)

CALLS = ["_start", "main", "saves_registers", "grows", "large_frame", "leaf"]
BP, SP, IP = 6, 7, 8
STACK_AT = 0x7FFC00000000


def started(*events, **options):
    program, data = demo(), Recording(*events, **options)
    program.start(data)
    return program, data


def events_of(data):
    path = bundle(data.write(), "--symfs", DEMO_ROOT, "--policy", "internal")
    return {event["name"]: (event["samples"], event["weight"]) for event in info(path)["events"]}


@pytest.mark.parametrize("mode", ["dwarf", "fp"])
def test_the_committed_recordings_give_the_stacks_that_perf_gave(mode):
    recording = FIXTURES / f"perf/demo-{mode}.data"
    ours = folded(bundle(recording, "--symfs", DEMO_ROOT, "--no-inline"))
    # perf looks one byte before the signal trampoline, and so finds no name for it.
    theirs = recording.with_suffix(".folded").read_text().replace("[unknown]", "restore_signal")
    assert {stack.split(";", 1)[1]: count for stack, count in ours.items()} == parse_folded(theirs)


def test_inline_frames_are_on_by_default():
    stacks = folded(bundle(FIXTURES / "perf/demo-dwarf.data", "--symfs", DEMO_ROOT))
    assert stacks["shapes;_start;main;inlining;outer_inline;inner_inline"] > \
        stacks["shapes;_start;main;inlining;outer_inline"] > 0


@pytest.mark.parametrize("build", ["i386", "aarch64", "aarch64-pac", "arm-debug-frame", "arm-exidx",
                                   "thumb-exidx", "thumb-no-tables"])
def test_other_architectures_unwind_from_every_instruction(build):
    stacks = folded(bundle(FIXTURES / f"unwind/{build}.data", "--symfs", FIXTURES / "unwind/root"))
    assert set(stacks) == {";".join([build, *CALLS[:depth]]) for depth in range(2, 7)}


def test_a_chain_ends_at_the_first_word_that_is_not_code():
    program, data = started()
    data.mmap(100, 0x10000, 0x1000, "/var/lib/table", executable=False)
    for word in (0x6472_6F77_7373_6170, 0x10010, TEXT + 0x10):
        data.sample(100, [USER, program.at("bottom"), program.at("descend"), word,
                          program.at("main")])
    assert stacks_of(data) == {"shapes-fp;[truncated];descend;bottom": 3}


def test_a_return_address_at_a_functions_end_belongs_to_that_function():
    program, data = started()
    end = program.at("recursion", into=program.functions["recursion"][1])
    data.sample(100, [USER, program.at("bottom", into=0), end, program.at("main")])
    assert stacks_of(data) == {"shapes-fp;main;recursion;bottom": 1}


def test_fork_copies_the_maps_and_exec_drops_them():
    program, data = started()
    data.fork(101, 100)
    data.fork(100, 100, tid=102)
    data.start(100, "/opt/other")
    chain = program.chain("main", "bottom")
    data.sample(101, chain)
    data.sample(100, chain, tid=102, count=2)
    data.comm(101, "gone", execs=True)
    data.sample(101, chain, count=4)
    assert stacks_of(data) == {"shapes-fp;main;bottom": 1, "other;[other];[other]": 2,
                               "[program];[truncated];[unknown]": 4}


def test_a_newer_map_cuts_an_older_one_and_leaves_both_ends():
    program, data = started()
    low, middle, high = sorted(["checksum", "descend", "sorting"], key=program.at)
    chain = program.chain("main", high, middle, low)
    data.sample(100, chain)
    data.mmap(100, program.at(middle, into=0), 2, "/opt/libplug.so")
    data.sample(100, chain, count=2)
    assert stacks_of(data) == {f"shapes-fp;main;{high};{middle};{low}": 1,
                               f"shapes-fp;main;{high};[libplug.so];{low}": 2}


def test_code_without_tables_is_unwound_by_its_frame_pointer():
    program, data = started(Event(fields=USUAL | REGS | STACK, registers=0xFF0FFF))
    data.mmap(100, 0x4000, 0x1000, "//anon")
    stack = struct.pack("<6Q", 0, STACK_AT + 24, 0x4200, 0, program.at("main", into=30), 0)
    data.sample(100, [], ip=0x4100, registers={IP: 0x4100, SP: STACK_AT, BP: STACK_AT + 8},
                stack=stack)
    assert stacks_of(data) == {"shapes-fp;main;[jit];[jit]": 1}


@pytest.mark.parametrize("link, expected", [("large_frame", CALLS), ("leaf", CALLS[:-1])])
def test_on_aarch64_the_link_register_counts_only_in_a_leaf(link, expected):
    root = FIXTURES / "unwind/root"
    program = Binary(root / "opt/aarch64", "/opt/aarch64")
    data = Recording(Event(fields=USUAL | REGS, registers=1 << 30), arch="aarch64")
    program.start(data)
    recorded = [name for name in expected[:-1] if name != link] + expected[-1:]
    data.sample(100, [USER, *(program.at(name, into=16) for name in reversed(recorded))],
                registers={30: program.at(link, into=24) | 0x2B << 48})
    assert stacks_of(data, root=root) == {";".join(["aarch64", *expected]): 1}


@pytest.mark.parametrize("options, index", [(1 << 11, []), (1 << 11 | 1 << 17, [5])])
def test_lbr_call_stacks(options, index):
    program, data = started(Event(fields=USUAL | BRANCHES, branch_options=options))
    calls = [program.at("sorting"), program.at("compare", into=0), 0,
             program.at("main"), program.at("sorting", into=0), 0]
    data.sample(100, program.chain("compare"), branches=[2, *index, *calls])
    assert stacks_of(data) == {"shapes-fp;main;sorting;compare": 1}


def test_other_branch_records_are_no_call_stack():
    program, data = started(Event(fields=USUAL | BRANCHES, branch_options=1 << 3))
    data.sample(100, program.chain("main", "bottom"),
                branches=[1, program.at("sorting"), program.at("compare"), 0])
    assert stacks_of(data) == {"shapes-fp;main;bottom": 1}


def test_a_deferred_chain_joins_the_samples_that_waited_for_it():
    program, data = started(Event(flags=FREQ | DEFER))
    data.kernel()
    for cookie, count in ((7, 2), (8, 1)):
        data.sample(100, [KERNEL, KERNEL_TEXT + 8, DEFERRED, cookie], count=count)
    data.timed(22, data.words([7, 2, program.at("bottom"), program.at("main")]), 100, 100, None)
    assert stacks_of(data) == {"shapes-fp;main;bottom;[kernel]": 2,
                               "shapes-fp;[truncated];[kernel]": 1}


def test_leader_sampling_weighs_each_event_by_how_far_it_moved():
    group = dict(type=0, fields=USUAL | READ, read_format=4 | 8)
    program, data = started(Event("cycles", **group), Event("instructions", config=1, **group))
    for cycles, instructions in ((100, 10), (250, 10), (300, 45)):
        data.sample(100, program.chain("main"), read=[2, cycles, 1, instructions, 2])
    assert events_of(data) == {"cycles": (3, 300), "instructions": (2, 45)}


def test_off_cpu_time_in_both_layouts():
    for fields in (USUAL, USUAL & ~CALLCHAIN | RAW):
        program, data = started(Event(), Event("offcpu-time", config=10, fields=fields))
        chain = program.chain("main", "forking")
        data.sample(100, program.chain("main"), count=2)
        data.sample(100, chain, event=1, period=1 if fields & RAW else 9000, time=2**64 - 2**32,
                    raw=data.pack("II", 100, 100) + data.words([9000, 3, *chain, 0]) + bytes(4))
        assert events_of(data)["offcpu-time"] == (1, 9000)
        assert stacks_of(data, view=("--event", "offcpu-time")) == {"shapes-fp;main;forking": 1}


def test_a_tracepoint_weighs_its_period():
    program, data = started(Event("sched:sched_switch", type=2, config=316, flags=0,
                                  fields=USUAL | RAW))
    data.sample(100, program.chain("main"), period=1, raw=bytes(60), count=5)
    assert events_of(data) == {"sched:sched_switch": (5, 5)}


def test_the_core_types_of_a_hybrid_cpu_are_one_event():
    program, data = started(Event("cpu_atom/cycles/P", type=0, config=10 << 32),
                            Event("cpu_core/cycles/P", type=0, config=4 << 32),
                            Event("dummy:u", config=9))
    data.sample(100, program.chain("main"), period=5, count=2)
    data.sample(100, program.chain("main"), period=7, event=1)
    assert events_of(data) == {"cycles:P": (3, 17)}
    assert stacks_of(data, view=("--event", "cycles")) == {"shapes-fp;main": 3}


def test_a_guests_addresses_are_not_looked_up():
    program, data = started()
    data.sample(100, [GUEST, program.at("bottom"), program.at("main")])
    assert stacks_of(data) == {"shapes-fp;[unknown]": 1}


def test_losses_that_are_reported_twice_count_once():
    program, data = started()
    data.sample(100, program.chain("main"), count=60)
    data.timed(2, data.words([1, 25]), 100, 100, None)
    data.timed(13, data.words([40]), 100, 100, None)
    assert info(bundle(data.write()))["quality"]["lost"] == 40


def cut_at_largest_dump(program, data):
    data.events[0] = Event(fields=USUAL | REGS | STACK, registers=0xFF0FFF)
    registers = {IP: program.at("descend", into=9), SP: STACK_AT, BP: STACK_AT + 65280}
    data.sample(100, [], ip=registers[IP], registers=registers, stack=bytes(65280), dump=65280,
                count=200)


def cut_by_depth(frames, asked=0):
    def make(program, data):
        data.events[0] = Event(max_stack=asked)
        data.sample(100, program.chain(*["descend"] * frames), count=300)
    return make


def cut_by_dump(program, data):
    data.events[0] = Event(fields=USUAL | REGS | STACK, registers=0xFF0FFF)
    registers = {IP: program.at("descend", into=9), SP: STACK_AT, BP: STACK_AT + 64}
    data.sample(100, [], ip=registers[IP], registers=registers, stack=bytes(16), dump=16, count=300)


def cut_in_jit(program, data):
    data.events[0] = Event(fields=USUAL | REGS | STACK, registers=0xFF0FFF)
    data.mmap(100, 0x4000, 0x1000, "//anon")
    data.sample(100, [], ip=0x4100, registers={IP: 0x4100, SP: STACK_AT}, stack=bytes(8), count=300)


def no_chains(program, data):
    data.events[0] = Event(fields=USUAL & ~CALLCHAIN)
    data.sample(100, program.chain("bottom"), count=300)


def lost(program, data):
    data.sample(100, program.chain("main"), count=300)
    data.timed(2, data.words([1, 25]), 100, 100, None)


def replaced(program, data):
    program.start(data, build_id="ab" * 20)
    data.sample(100, program.chain("main", "bottom"), count=300)


@pytest.mark.parametrize("make, remedy", [
    (cut_by_dump, "dwarf,65528"), (no_chains, "no call chain"), (lost, "-m 1024"),
    (cut_at_largest_dump, "deeper than the largest"), (cut_by_depth(127), "max_stack"),
    (cut_by_depth(1024), "max_stack"), (cut_by_depth(20, asked=20), "max_stack"),
    (cut_by_depth(126), "-fno-omit"), (cut_by_depth(127, asked=200), "-fno-omit"),
    (replaced, "was replaced"), (cut_in_jit, "keep frame pointers"),
    (lambda program, data: data.sample(100, program.chain("bottom"), count=300),
     "-fno-omit-frame-pointer"),
    (lambda program, data: data.sample(100, program.chain("main")), "1 sample, so"),
], ids=["dump", "chains", "lost", "largest-dump", "usual-depth", "raised-depth", "asked-depth",
        "under-usual-depth", "under-asked-depth", "replaced", "jit", "frame-pointers", "few"])
def test_both_sides_get_the_one_remedy_that_fits(make, remedy):
    program, data = started()
    make(program, data)
    assert remedy in pfbundle(data.write(), "--symfs", DEMO_ROOT, "-o", "out.pfz").err
    assert remedy in pfopen("out.pfz").out
    assert len([row for row in info("out.pfz")["advice"] if row["key"] != "jit-names"]) == 1


@pytest.mark.parametrize("frames, cut", [(126, 0), (127, 1)])
def test_the_limit_on_a_chain_shows_without_its_binary(frames, cut):
    program, data = started()
    data.sample(100, program.chain(*["descend"] * frames))
    Path("empty").mkdir()
    path = bundle(data.write(), "--symfs", "empty")
    assert info(path)["quality"]["cut_by_max_depth"] == cut
    assert pfopen(path, "--folded").out.count("[truncated]") == cut
