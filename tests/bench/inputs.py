"""Makes one of the benchmark's inputs. It is a program of its own, so that the memory it takes is
not counted against the commands that are measured.

    inputs.py repeat SOURCE OUTPUT TIMES   a recording's records, that many times over
    inputs.py pack SOURCE OUTPUT           the same recording, compressed as by `perf record -z`
    inputs.py stacks OUTPUT COUNT SEED     folded text with that many distinct stacks
    inputs.py many FOLDER COUNT FILES      that many such files, 0.folded and so on
"""
import mmap
import random
import struct
import subprocess
import sys
from typing import Callable, Iterable, Iterator

SAMPLE, COMPRESSED, FIRST_UNTIMED = 9, 81, 64
TIME_IN_SAMPLE = 24  # after the header, the address and the ids
PASS_NANOSECONDS = 3600 * 10**9
PIECE = 60000
FUNCTIONS, CALLEES = 8000, 6


def rewrite(source: str, output: str, change: Callable[[memoryview], Iterable[bytes]]) -> None:
    """Copies a file-mode recording of one event with other records."""
    with open(source, "rb") as file, open(output, "wb") as out:
        old = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
        start, size = struct.unpack_from("QQ", old, 40)
        out.write(old[:start])
        out.writelines(change(old[start:start + size]))
        growth = out.tell() - start - size
        tail = bytearray(old[start + size:])
        for feature in range(bin(int.from_bytes(old[72:104], "little")).count("1")):
            (offset,) = struct.unpack_from("Q", tail, 16 * feature)
            struct.pack_into("Q", tail, 16 * feature, offset + growth)
        out.write(tail)
        out.seek(48)
        out.write(struct.pack("Q", size + growth))


def repeated(records: memoryview, times: int) -> Iterator[bytes]:
    copy, stamps, at = bytearray(records), [], 0
    while at < len(copy):
        kind, _, size = struct.unpack_from("IHH", copy, at)
        if kind < FIRST_UNTIMED:
            stamps.append(at + (TIME_IN_SAMPLE if kind == SAMPLE else size - 8))
        at += size
    for _ in range(times):
        yield copy
        for at in stamps:
            (time,) = struct.unpack_from("Q", copy, at)
            struct.pack_into("Q", copy, at, time and time + PASS_NANOSECONDS)


def packed(records: memoryview) -> Iterator[bytes]:
    frame = subprocess.run(["zstd", "-1", "--no-check"], input=records, stdout=subprocess.PIPE,
                           check=True).stdout
    for at in range(0, len(frame), PIECE):
        piece = frame[at:at + PIECE]
        yield struct.pack("IHH", COMPRESSED, 0, 8 + len(piece)) + piece


def write_stacks(output: str, count: int, seed: int) -> None:
    """Walks of one fixed call graph, each 10 to 30 calls deep. Early callees are the likeliest."""
    chance, stacks = random.Random(seed), dict[str, int]()
    while len(stacks) < count:
        function, names = 0, ["main"]
        for _ in range(chance.randint(10, 30)):
            callee = min(int(chance.expovariate(1.8)), CALLEES)
            function = (function * 7919 + callee * 613 + 1) % FUNCTIONS
            names.append(f"app::part{function % 40}::Class{function % 300}::method{function}")
        stack = ";".join(names)
        stacks[stack] = stacks.get(stack, 0) + 1
    with open(output, "w") as out:
        out.writelines(f"{stack} {samples}\n" for stack, samples in stacks.items())


job, *args = sys.argv[1:]
if job == "repeat":
    rewrite(args[0], args[1], lambda records: repeated(records, int(args[2])))
elif job == "pack":
    rewrite(args[0], args[1], packed)
elif job == "many":
    for seed in range(int(args[2])):
        write_stacks(f"{args[0]}/{seed}.folded", int(args[1]), seed)
else:
    write_stacks(args[0], int(args[1]), int(args[2]))
