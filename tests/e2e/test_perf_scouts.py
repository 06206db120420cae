"""A stack dump gives the same stack whether it is unwound alone or in step with others."""
import json
import os
import struct

import pytest

from binaries import compiled, stacks_of
from harness import bundle, folded, pfopen
from perfwriter import REGS, STACK, USUAL, Event, Recording

BP, SP, IP = 6, 7, 8
STACK_AT, UNKNOWN = 0x7FFC00000000, 2**64 - 1
UNWIND_RULES = {
    "outermost": ".cfi_undefined rip",
    "plain": "",
    "framed": ".cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
    "saves": ".cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
}


@pytest.fixture
def program():
    if os.uname().machine != "x86_64":
        pytest.skip("these are unwind rules of x86-64")
    source = "".join(f""".type {name}, @function; {name}: .cfi_startproc; {rule}
        .fill 16; .cfi_endproc; .size {name}, 16
        """ for name, rule in UNWIND_RULES.items())
    return compiled(".globl _start; _start: .fill 256\n" + source, "root/app", "-nostdlib",
                    "-static", language="assembler", recorded_as="/app")


def sampled(program, leaf, frame_pointer, words, count, spare=8):
    stack = b"".join(struct.pack("<Q", program.at(word, 4) if isinstance(word, str) else word)
                     for word in words)
    data = Recording(Event(fields=USUAL | REGS | STACK, registers=0xFF0FFF))
    program.start(data)
    data.sample(100, [], ip=program.at(leaf), stack=stack, dump=len(stack) + spare, count=count,
                registers={IP: program.at(leaf), SP: STACK_AT, BP: frame_pointer})
    return data


@pytest.mark.parametrize("leaf, frame_pointer, words, expected", [
    ("plain", 0, ["plain", "outermost"], "outermost;plain;plain"),
    ("plain", STACK_AT + 16, ["framed", 0, 0, "outermost"], "outermost;framed;plain"),
    ("saves", 0, [STACK_AT + 24, "framed", 0, 0, "outermost"], "outermost;framed;saves"),
    ("plain", UNKNOWN, ["plain", "outermost"], "outermost;plain;plain"),
    ("plain", UNKNOWN, ["framed", 0, "outermost"], "[truncated];framed;plain"),
    ("plain", STACK_AT - 8, ["framed", "outermost"], "[truncated];framed;plain"),
    ("plain", 0, ["plain", 0, "outermost"], "plain;plain"),
    ("plain", 0, ["plain", 0x1234, "outermost"], "[truncated];plain;plain"),
    ("plain", 0, ["plain"], "[truncated];plain;plain"),
    ("plain", 0, 600 * ["plain"] + ["outermost"], "outermost" + 601 * ";plain"),
], ids=["usual", "frame pointer", "saved frame pointer", "unknown register is not needed",
        "unknown register is needed", "frame leads inwards", "null return address", "not code",
        "dump ends", "deep"])
def test_many_like_samples_have_the_stack_of_one(program, leaf, frame_pointer, words, expected):
    for count in (1, 100):
        data = sampled(program, leaf, frame_pointer, words, count)
        assert stacks_of(data, root="root") == {f"app;{expected}": count}


@pytest.mark.parametrize("frame_pointer, spare, blamed", [
    (STACK_AT + 4096, 0, 100), (STACK_AT + 4096, 8, 0), (STACK_AT + 2**30, 0, 0),
], ids=["full dump", "dump with room", "frame is too far away"])
def test_the_size_of_the_dump_is_blamed_only_where_it_cut_the_stack(program, frame_pointer, spare,
                                                                    blamed):
    data = sampled(program, "plain", frame_pointer, ["plain", "framed"], 100, spare)
    path = bundle(data.write(), "--symfs", "root")
    assert folded(path) == {"app;[truncated];framed;plain;plain": 100}
    assert json.loads(pfopen(path, "--info", "--json").out)["quality"]["cut_by_dump_size"] == blamed
