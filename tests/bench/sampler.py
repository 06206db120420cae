"""What recording costs the recorder and its target, with perf and with the built-in sampler."""
import json
import re
import shlex
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from measure import MB, table

TESTS = Path(__file__).resolve().parents[1]
BY_PERF = ("perf record -q -o - -F 999 -e cpu-clock:u --user-callchains -m 512 --call-graph dwarf,"
           "{dump} -- {target} | {pfbundle} -")
BUILT_IN = "{pfbundle} --record"
WAYS = {
    "not recorded": "{target}",
    "perf and pfbundle": BY_PERF,
    "built in": BUILT_IN + " --call-graph dwarf,{dump} -- {target}",
    "built in, --wall": BUILT_IN + " --wall -- {target}",
}
DEEP_PYTHON = "".join(f"def f{n}(): f{n + 1}()\n" for n in range(40)) + """
def f40():
    for _ in range(1500): sorted(str(n) for n in range(10000))
f0()
"""


def recorders_bytes(pid: int) -> int:
    """The peak sizes of the recorder's processes, added up."""
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        peak = re.search(r"VmHWM:\s*(\d+)", status)
        if peak and re.match(r"Name:\s*(sh|perf|pfbundle|pfz-supervisor)\n", status):
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            return 1024 * int(peak[1]) + sum(recorders_bytes(int(child)) for child in children)
    return 0


def cpu_of_children() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command: str) -> tuple[float, float, float]:
    """The CPU seconds of the target and of the recorder, and the recorder's megabytes."""
    before, peak = cpu_of_children(), 0
    # A recording holds its process's memory, so that starts with an empty environment.
    with subprocess.Popen(["sh", "-c", command], env={"PATH": "/usr/bin:/bin"}) as shell:
        while shell.poll() is None:
            peak = max(peak, recorders_bytes(shell.pid))
            time.sleep(0.02)
    if shell.returncode:
        raise SystemExit(f"bench: {command} failed")
    times = re.findall(r"(\d+)m([\d.]+)s", Path("times.txt").read_text())
    target = sum(60 * int(minutes) + float(seconds) for minutes, seconds in times)
    return target, cpu_of_children() - before - target, peak / MB


def losses(build: Path) -> str:
    shown = subprocess.check_output([build / "pfopen", "out.pfz", "-q", "--info", "--json"])
    quality = json.loads(shown)["quality"]
    return (f"{100 * quality['cut_by_dump_size'] / quality['samples']:.1f}% cut, "
            f"{quality['lost_percent']:.1f}% lost")


def bench_target(build: Path, runs: int, title: str, program: str) -> None:
    words = {"target": shlex.join(["bash", "-c", f"{program}; times >times.txt"]), "dump": 65528,
             "pfbundle": shlex.join([str(build / "pfbundle"), "-q", "-f", "-o", "out.pfz"])}
    turns: dict[str, list[tuple[float, float, float]]] = {way: [] for way in WAYS}
    lost = {}
    for _ in range(runs):
        for way, command in WAYS.items():
            turns[way].append(run_once(command.format(**words)))
            lost[way] = losses(build) if "pfbundle" in command else ""
    target, recorder, peak = ({way: statistics.median(turn[i] for turn in turns[way])
                               for way in WAYS} for i in range(3))
    plain, perf, *_ = WAYS
    table(f"Recording {title}", [
        ["", "Target's CPU time", "Recorder's", "Memory", "Stacks"],
        *([way, f"{target[way] / target[plain]:.2f}×",
           f"{recorder[way]:.2f} s ({recorder[way] / recorder[perf]:.2f}×)", f"{peak[way]:.0f} MB",
           lost[way]] for way in list(WAYS)[1:])])


def bench_sampler(build: Path, runs: int) -> None:
    pool = TESTS / "fixtures/record/waits.c"
    subprocess.check_call(["cc", "-O2", "-pthread", pool, "-o", "waits"])
    source = shlex.quote(str(TESTS / "workloads/templates.cc"))
    bench_target(build, runs, "clang++ -O2", f"clang++ -O2 -c {source} -o /dev/null")
    bench_target(build, runs, "one busy thread among 1,000", "./waits pool 1000")
    Path("deep.py").write_text(DEEP_PYTHON)
    bench_target(build, runs, "Python, 40 calls deep", "/usr/bin/python3 deep.py")
