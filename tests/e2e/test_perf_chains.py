"""Chains and records that other machines and recorders write: LBR, powerpc and simpleperf."""
import gzip
from pathlib import Path

import pytest

from binaries import DEMO_ROOT, Binary, demo, stacks_of
from harness import folded, need, pfbundle, run
from perfwriter import BRANCHES, KERNEL, KERNEL_TEXT, USER, USUAL, Event, Recording


def started(*events, program=None, **facts):
    program, data = program or demo(), Recording(*events, **facts)
    program.start(data)
    data.kernel()
    return program, data


def test_the_leaf_of_an_lbr_stack_is_where_the_sample_was():
    program, data = started(Event(fields=USUAL | BRANCHES, branch_options=1 << 11))
    call = [1, program.at("main"), program.at("sorting", into=0), 0]
    data.sample(100, [], ip=program.at("compare"), branches=call)
    data.sample(100, [KERNEL, KERNEL_TEXT + 8, *program.chain("bottom")], branches=call)
    data.sample(100, [KERNEL, KERNEL_TEXT + 8], branches=call)
    assert stacks_of(data) == {"shapes-fp;main;compare": 1, "shapes-fp;main;bottom;[kernel]": 1,
                               "shapes-fp;main;sorting;[kernel]": 1}


@pytest.mark.parametrize("arch, slots, expected", [
    ("ppc64le", [0, 0x108], "outer;middle;leaf"), ("ppc64le", [0x108, 0], "outer;middle;leaf"),
    ("ppc64", [0, 0], "outer;leaf"), ("ppc64le", [0x108, 0, 0], "[unknown];middle;leaf"),
    ("x86_64", [0, 0x108], "[unknown];leaf")])
def test_zeros_in_a_powerpc_kernel_chain(arch, slots, expected):
    program, data = started(arch=arch)
    Path("kallsyms").write_text("".join(f"{KERNEL_TEXT + at:x} T {name}\n" for at, name in [
        (0, "_text"), (0x10, "leaf"), (0x100, "middle"), (0x200, "outer"), (0x300, "_etext")]))
    kernel = [at and KERNEL_TEXT + at for at in (0x18, *slots, 0x208)]
    data.sample(100, [KERNEL, *kernel, *program.chain("main")])
    assert stacks_of(data, "--kallsyms", "kallsyms") == {f"shapes-fp;main;{expected}": 1}


POWERPC = """
.macro function name
.globl \\name; .type \\name, @function; .size \\name, 32
\\name:
.endm
function leaf
.cfi_startproc
    nop
    stdu 1, -32(1)
.cfi_def_cfa_offset 32
    mflr 0
.cfi_register 65, 0
    std 0, 48(1)
.cfi_offset 65, 16
    nop; nop; nop; nop
.cfi_endproc
.irp name, bare, stale, caller, main
function \\name
    .space 32
.endr
"""


@pytest.mark.parametrize("target", ["powerpc64le", "powerpc64"])
def test_the_stale_word_of_a_powerpc_user_chain(target):
    need("clang")
    need("ld.lld")
    Path("root").mkdir()
    run("clang", f"--target={target}-linux-gnu", "-x", "assembler", "-", "-c", "-o", "app.o",
        stdin=POWERPC)
    run("ld.lld", "--build-id", "-e", "0", "app.o", "-o", "root/app")
    program, data = started(program=Binary("root/app", "/app"), arch="ppc64le")
    stale, caller, main = (program.at(name, 8) for name in ("stale", "caller", "main"))
    for function, into, *words in [
            ("leaf", 0, caller), ("leaf", 8, caller, stale), ("leaf", 12, caller, 0),
            ("leaf", 16, stale, caller), ("leaf", 16, caller, caller), ("leaf", 20, 5, caller),
            ("bare", 0, caller), ("bare", 4, caller, caller),
            ("bare", 4, program.at("bare", 16), caller)]:
        data.sample(100, [USER, program.at(function, into), *words, main])
    assert stacks_of(data, root="root") == {"app;main;caller;leaf": 6, "app;main;caller;bare": 3}


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("kind, layout", [(66, "I"), (71, "Q32x")])
def test_trailing_data_inside_or_outside_its_record(counted, kind, layout):
    program, data = started()
    trailer = b"\xee" * (64 if counted else 24)
    fields = data.pack(layout, 50 if counted else 24)
    data.records.append(data.frame(kind, fields + trailer) if counted
                        else data.frame(kind, fields) + trailer)
    data.sample(100, program.chain("main", "bottom"), count=3)
    assert stacks_of(data) == {"shapes-fp;main;bottom": 3}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_damage_in_a_killed_recording_gives_the_byte_and_what_was_left(pack):
    program, data = started()
    data.sample(100, program.chain("main", "bottom"), count=10)
    data.records[-7] = bytes(8) + data.records[-7][8:]
    raw, left = data.as_file(killed=True), sum(map(len, data.records[-7:]))
    Path("perf.data").write_bytes(pack(raw))
    said = " ".join(pfbundle("perf.data", "--symfs", DEMO_ROOT, "-o", "out.pfz").err.split())
    assert f"damaged at byte {len(raw) - left} " in said and f"the {left} bytes left" in said
    assert "all its whole records" not in said
    assert sum(folded("out.pfz").values()) == 3
