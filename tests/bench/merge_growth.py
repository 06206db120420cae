"""How the cost of a merge grows, when every bundle brings names and a note of its own."""
import subprocess
from pathlib import Path

from measure import Command, compare, table

FEW, MANY, FUNCTIONS = 500, 5000, 40


def distinct_bundle(build: Path, number: int) -> Path:
    path = Path(f"distinct/{number}.pfz")
    if not path.exists():
        text = "".join(f"main;part{number};step{number}_{step} 1\n" for step in range(FUNCTIONS))
        subprocess.run([build / "pfbundle", "-q", "-", "--from", "folded", "-o", path, "--note",
                        f"The nightly run number {number} of the importer"],
                       input=text.encode(), check=True)
    return path


def bench_merge_growth(build: Path, runs: int) -> None:
    Path("distinct").mkdir(exist_ok=True)
    paths = [distinct_bundle(build, number) for number in range(MANY)]
    rows = [["", f"{FEW:,} bundles", f"{MANY:,} bundles", "CPU time grows"]]
    for line in ("pfbundle -qfo all.pfz", "pfopen --hist", "pfopen --categories general",
                 "pfopen --categories general --by function"):
        program, *options = line.split()
        few, many = compare({str(count): Command([build / program, *paths[:count], *options])
                             for count in (FEW, MANY)}, runs).values()
        costs = [f"{cost.cpu_seconds:.3f} s, {cost.peak_mb:.0f} MB" for cost in (few, many)]
        rows.append([f"`{line}`", *costs, f"{many.cpu_seconds / few.cpu_seconds:.1f}×"])
    table("Merging bundles with distinct names and notes", rows)
