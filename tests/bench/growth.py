"""How pfbundle's cost follows each thing that a recording or a bundle can have many of.

    growth.py BUILD RUNS [CASE...]

Each case is made at one size and at ten times that. The aim is at most 15 times the CPU time.
"""
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterable

from measure import Command, Words, compare, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from perfwriter import TEXT, USER, Recording  # noqa: E402

PARENT, CODE, STEP = 100, 0x7F0000000000, 0x2000
ROOT = Path("root")


def add_maps(data: Recording, places: Iterable[int], sampled: bool = False) -> None:
    for place in places:
        data.mmap(PARENT, CODE + place * STEP, STEP // 2, "//anon")
        if sampled:
            data.sample(PARENT, [USER, CODE + place * STEP])


def add_children(data: Recording, count: int) -> None:
    for pid in range(PARENT + 1, PARENT + 1 + count):
        data.fork(pid, PARENT)
        data.mmap(pid, CODE - STEP, STEP // 2, "//anon")
        data.sample(pid, [USER, CODE])


def forks_of_a_jit(data: Recording, count: int) -> None:
    lines = (f"{CODE + 64 * i:x} 40 function{i}\n" for i in range(100 * count))
    (ROOT / f"tmp/perf-{PARENT}.map").write_text("".join(lines))
    add_maps(data, [0])
    add_children(data, count)


def forks_with_maps(data: Recording, count: int) -> None:
    add_maps(data, range(count))
    add_children(data, count)


def binaries(data: Recording, count: int) -> None:
    subprocess.run(["cc", "-x", "c", "-", "-shared", "-nostdlib", "-Wl,-z,noseparate-code", "-o",
                    "tiny"], input=b"void work(void) {}", check=True)
    for number in range(count):
        shutil.copyfile("tiny", ROOT / f"p{number}")
        data.start(PARENT, f"/p{number}")
        data.sample(PARENT, [USER, TEXT])


def threads(data: Recording, count: int) -> None:
    for tid in range(PARENT + 1, PARENT + 1 + count):
        data.fork(PARENT, PARENT, tid)
        data.comm(PARENT, f"pool-{tid}", tid)
        data.sample(PARENT, [USER, TEXT], tid)


def functions(data: Recording, count: int, stacks: int = 0) -> None:
    """One stack for each function, or else that many stacks of twelve functions each."""
    lines = (f"{CODE + 64 * i:x} 40 acme::Class{i % 1000}::method{i}\n" for i in range(count))
    (ROOT / f"tmp/perf-{PARENT}.map").write_text("".join(lines))
    data.mmap(PARENT, CODE, 64 * count, "//anon")
    chance = random.Random(1)
    for number in range(stacks or count):
        callers = chance.choices(range(count), k=12) if stacks else [number]
        data.sample(PARENT, [USER, *(CODE + 64 * caller + 8 for caller in callers)])


# A case whose name starts with "check" times --check on the bundle, and not the making of it.
CASES: dict[str, tuple[int, Callable[[Recording, int], None]]] = {
    "maps-upwards": (30_000, lambda data, n: add_maps(data, range(n))),
    "maps-downwards": (30_000, lambda data, n: add_maps(data, reversed(range(n)))),
    "maps-shuffled": (30_000, lambda data, n: add_maps(data, random.Random(1).sample(range(n), n))),
    "maps-between-samples": (10_000, lambda data, n: add_maps(data, range(n), sampled=True)),
    "forks-with-maps": (2_000, forks_with_maps),
    "forks-of-a-jit": (500, forks_of_a_jit),
    "threads": (10_000, threads),
    "binaries": (3_500, binaries),
    "check-functions": (20_000, functions),
    "check-stacks": (20_000, lambda data, n: functions(data, 5_000, stacks=n)),
}


def write(case: str, count: int) -> None:
    (ROOT / "tmp").mkdir(parents=True)
    data = Recording()
    data.start(PARENT, "/app")
    CASES[case][1](data, count)
    data.sample(PARENT, [USER, TEXT])
    data.write()


def row(build: Path, runs: int, case: str) -> list[str]:
    size, commands = CASES[case][0], {}
    with tempfile.TemporaryDirectory() as scratch:
        for count in (size, 10 * size):
            folder = Path(scratch, str(count))
            folder.mkdir()
            os.chdir(folder)
            # A process of its own, so that its memory is not counted against pfbundle.
            maker = multiprocessing.get_context("fork").Process(target=write, args=(case, count))
            maker.start()
            maker.join()
            words: Words = [build / "pfbundle", folder / "perf.data", "--symfs", folder / ROOT,
                            "-q", "-f", "-o", folder / "out.pfz"]
            if case.startswith("check"):
                subprocess.run(words, check=True)
                words = [build / "pfbundle", "--check", folder / "out.pfz"]
            commands[str(count)] = Command(words)
        once, tenfold = compare(commands, runs).values()
    return [case, f"{size:,}",
            *(f"{cost.cpu_seconds:.3f} s, {cost.peak_mb:.0f} MB" for cost in (once, tenfold)),
            f"{tenfold.cpu_seconds / once.cpu_seconds:.1f}×"]


def main() -> None:
    if len(sys.argv) < 3 or set(sys.argv[3:]) - set(CASES):
        sys.exit(f"usage: growth.py BUILD RUNS [CASE...]; the cases are: {' '.join(CASES)}")
    build, runs = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    table("CPU time and peak memory, as one thing in the input grows",
          [["", "Count", "Cost", "Ten times as many", "Ratio"],
           *(row(build, runs, case) for case in sys.argv[3:] or CASES)])


if __name__ == "__main__":
    main()
