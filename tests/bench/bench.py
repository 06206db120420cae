"""The benchmark: bench.py BUILD FOLDER RUNS [PART...]. It prints figures, and judges none."""
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Callable, Union

from findings import bench_findings
from measure import MB, Command, Cost, Words, compare, table
from merge_growth import bench_merge_growth
from runtimes import bench_runtimes
from sampler import bench_sampler

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent / "workloads"
BUILD, FOLDER, RUNS = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), int(sys.argv[3])
PFBUNDLE, PFOPEN = BUILD / "pfbundle", BUILD / "pfopen"
COMPILE = 'for i in 1 2 3; do clang++ -O2 -c "$0" -o /dev/null; done'
RECORDINGS: dict[str, tuple[str, Words]] = {
    "python-dwarf": ("-F 4000 --call-graph dwarf", ["python3", WORKLOADS / "interpreter.py", "10"]),
    "clang-dwarf": ("-F 4000 --call-graph dwarf,16384",
                    ["sh", "-c", COMPILE, WORKLOADS / "templates.cc"]),
    "node-fp": ("-F 20000 -g", ["node", "--perf-basic-prof", WORKLOADS / "jit.js", "12"]),
}
VIEWS = ["", "--findings", "--diff other.pfz --findings",
         "--hist", "--hist --json", "--tree", "--tree --json", "--tree-callers",
         "{method1$} --tree-callers", "--folded", "--graph out.dot", "--categories general",
         "{method1}..{Class7} --hist", "{method1} --print-match", "--rules cpp --hist",
         "--diff other.pfz --hist", "--diff other.pfz --tree",
         "--diff other.pfz --tree --tree-min-percent 0.1", "--flamegraph out.svg",
         "--html out.html", "--pprof out.pb.gz", "--speedscope out.json", "--sql"]


def call(*words: Union[str, Path], output: str = os.devnull) -> None:
    with open(output, "wb") as out:
        subprocess.run(words, check=True, stdout=out)


def make_input(*words: Union[str, Path]) -> None:
    call(sys.executable, "-B", HERE / "inputs.py", *words)


def recording(name: str) -> Path:
    path = Path(f"{name}.data")
    options, command = RECORDINGS[name]
    if not path.exists():
        print(f"bench: recording {name}", file=sys.stderr)
        # A recording holds its process's memory, so that starts with an empty environment.
        call("env", "-i", "PATH=/usr/bin:/bin", f"HOME={FOLDER}", "perf", "record", "-q", "-e",
             "cpu-clock", "-m", "2048", *options.split(), "-o", "new.data", "--", *command)
        os.rename("new.data", path)
    return path


def bundling(*words: Union[str, Path], output: str = "out.pfz") -> Words:
    return [PFBUNDLE, "-q", "-f", "-o", output, *words]


def reading(path: Path) -> Command:
    return Command(["dd", f"if={path}", "of=/dev/null", "bs=256k"])


def shown(cost: Cost) -> str:
    if cost.stopped:
        return f"stopped at {cost.seconds:.0f} s"
    return f"{cost.seconds:.3f} s, {cost.peak_mb:.0f} MB"


def samples_in(bundle: str) -> int:
    facts = subprocess.run([PFOPEN, bundle, "--info", "--json"], check=True, capture_output=True)
    return sum(event["samples"] for event in json.loads(facts.stdout)["events"])


def against(cost: Cost, base: Cost) -> str:
    return shown(cost) + ("" if cost.stopped else f" ({cost.seconds / base.seconds:.1f}×)")


def compare_on_recordings(others: Callable[[Path], dict[str, Command]]) -> None:
    columns = {}
    for name in RECORDINGS:
        path = recording(name)
        costs = compare({"pfbundle": Command(bundling(path, output="whole.pfz")), **others(path)},
                        RUNS)
        size, bundled = path.stat().st_size, Path("whole.pfz").stat().st_size
        columns[name] = {"Recording": f"{size / MB:.0f} MB, {samples_in('whole.pfz'):,} samples",
                         "Bundle": f"{bundled / 1000:.0f} kB (1/{size // bundled:,})",
                         **{label: against(cost, costs["pfbundle"])
                            for label, cost in costs.items()}}
    table("Time and peak memory; in brackets, the time as a multiple of pfbundle's",
          [["", *columns], *([label, *(column[label] for column in columns.values())]
                             for label in columns[name])])


def bench_recordings() -> None:
    def others(path: Path) -> dict[str, Command]:
        commands = {"plain read": reading(path),
                    "pfbundle --jobs 1": Command(bundling(path, "--jobs", "1"))}
        if shutil.which("samply"):
            commands["samply import"] = Command(
                ["samply", "import", "--save-only", "-o", "out.json", path])
        return commands

    if not shutil.which("samply"):
        print("\nsamply is not installed, and is left out; conda-forge has it.")
    compare_on_recordings(others)


def bench_perf() -> None:
    compare_on_recordings(lambda path: {
        f"perf {words}": Command(["perf", *words.split(), "-i", path], slow=True)
        for words in ("script", "script --no-inline", "report --stdio --no-inline")})


def bench_lines() -> None:
    rows = [["", "pfbundle", "pfbundle --lines", "Bundle with lines"]]
    for name in RECORDINGS:
        path = recording(name)
        plain, lines = compare({"plain": Command(bundling(path)), "lines": Command(
            bundling(path, "--lines", output="lines.pfz"))}, RUNS).values()
        size, bundled = path.stat().st_size, Path("lines.pfz").stat().st_size
        rows.append([name, shown(plain), f"{shown(lines)} ({lines.seconds / plain.seconds:.1f}×)",
                     f"{bundled / 1000:.0f} kB (1/{size // bundled:,})"])
    table("The cost of lines", rows)


def bench_forms() -> None:
    rows = [["", "Pipe", "Pipe alone", "-z", "zstd alone"]]
    other, frame = Path("other.data"), Path("other.zst")
    for name in RECORDINGS:
        path = recording(name)
        call("perf", "inject", "-i", path, "-o", "-", output=str(other))
        piped = compare({"file": Command(bundling(path)),
                         "ours": Command(bundling("-"), piped_from=other),
                         "alone": Command(["dd", "of=/dev/null", "bs=1M"], piped_from=other)}, RUNS)
        make_input("pack", path, other)
        call("zstd", "-1", "--no-check", "-cf", path, output=str(frame))
        packed = compare({"file": Command(bundling(path)), "ours": Command(bundling(other)),
                          "alone": Command(["zstd", "-t", frame])}, RUNS)
        rows.append([name])
        for file, ours, alone in (piped.values(), packed.values()):
            rows[-1] += [f"{shown(ours)} ({ours.seconds / (file.seconds + alone.seconds):.2f}×)",
                         f"{alone.seconds:.3f} s"]
    other.unlink()
    frame.unlink()
    table("Pipes and -z; in brackets, against the plain file plus the pipe or zstd alone", rows)


def bench_scale() -> None:
    rows = [["", "pfbundle", "Ten times the samples"]]
    for name in RECORDINGS:
        make_input("repeat", recording(name), "tenfold.data", "10")
        once, tenfold = compare({path: Command(bundling(path))
                                 for path in (str(recording(name)), "tenfold.data")}, RUNS).values()
        os.remove("tenfold.data")
        rows.append([name, shown(once), against(tenfold, once)])
    table("As a recording grows", rows)


def script_text(name: str) -> Path:
    path = Path(f"{name}.txt")
    if not path.exists():
        call("perf", "script", "--no-inline", "-i", recording(name), output="new.txt")
        os.rename("new.txt", path)
    return path


def bench_text() -> None:
    rows = [["", "Text", "pfbundle", "Rate", "Plain read"]]
    for name in RECORDINGS:
        text = script_text(name)
        costs = compare({"ours": Command(bundling(text)), "read": reading(text)}, RUNS)
        size, seconds = text.stat().st_size / MB, costs["ours"].seconds
        rows.append([name, f"{size:.0f} MB", shown(costs["ours"]), f"{size / seconds:.0f} MB/s",
                     f"{costs['read'].seconds:.3f} s ({costs['read'].seconds / seconds:.2f}×)"])
    table("Bundling the text of perf script", rows)


def made_bundle(output: str, stacks: int, seed: int) -> str:
    if not Path(output).exists():
        make_input("stacks", "stacks.folded", str(stacks), str(seed))
        call(*bundling("stacks.folded", output=output))
    return output


def bench_views() -> None:
    bundle = made_bundle("large.pfz", 100_000, 1)
    made_bundle("other.pfz", 100_000, 2)
    costs = compare({view: Command([PFOPEN, bundle, "-f", *view.split()]) for view in VIEWS}, RUNS)
    rows = [["pfopen", "Cost", "Against `--hist`"]]
    for view, cost in costs.items():
        base = costs["--diff other.pfz --hist" if "--diff" in view else "--hist"]
        rows.append([f"`{view}`" if view else "the summary", shown(cost),
                     f"{cost.seconds / base.seconds:.1f}×"])
    table("Views of a bundle with 100,000 stacks", rows)


def many_bundles() -> list[str]:
    paths = [Path(f"many/{number}.pfz") for number in range(1000)]
    if not paths[-1].exists():
        Path("many").mkdir(exist_ok=True)
        make_input("many", "many", "500", str(len(paths)))
        for path in paths:
            call(*bundling(path.with_suffix(".folded"), output=str(path)))
            path.with_suffix(".folded").unlink()
    return list(map(str, paths))


def bench_merge() -> None:
    many = many_bundles()
    costs = compare({
        "pfbundle, 1,000 bundles into one": Command(bundling(*many, output="all.pfz")),
        "pfbundle, that one again": Command(bundling("all.pfz")),
        "pfopen --hist, 1,000 bundles": Command([PFOPEN, *many, "--hist"]),
        "pfopen --hist, the merged one": Command([PFOPEN, "all.pfz", "--hist"]),
        "pfopen --by bundle, 1,000 bundles": Command([PFOPEN, *many, "--by", "bundle"]),
        "pfopen --outliers, 1,000 bundles": Command([PFOPEN, *many, "--outliers"]),
    }, RUNS)
    merging = costs["pfopen --hist, 1,000 bundles"].seconds
    table("Merging bundles of 500 stacks each",
          [["", "Cost", "Against pfopen's merge"],
           *([label, shown(cost), f"{cost.seconds / merging:.1f}×"]
             for label, cost in costs.items())])


def bench_growth() -> None:
    call(sys.executable, "-B", HERE / "growth.py", BUILD, str(RUNS), output="growth.txt")
    print(Path("growth.txt").read_text(), end="")


PARTS: dict[str, Callable[[], None]] = {
    "recordings": bench_recordings, "perf": bench_perf, "forms": bench_forms,
    "scale": bench_scale, "growth": bench_growth, "lines": bench_lines,
    "text": bench_text, "runtimes": partial(bench_runtimes, BUILD, RUNS),
    "views": bench_views, "merge": bench_merge, "sampler": partial(bench_sampler, BUILD, RUNS),
    "findings": partial(bench_findings, BUILD, min(RUNS, 3)),
    "merge-growth": partial(bench_merge_growth, BUILD, RUNS)}
if unknown := set(sys.argv[4:]) - set(PARTS):
    sys.exit(f"bench: there is no part {unknown.pop()}; the parts are: {' '.join(PARTS)}")
FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)
os.chdir(FOLDER)
# A rustc that rustup installed must still find its toolchain under the new HOME.
os.environ.setdefault("RUSTUP_HOME", str(Path.home() / ".rustup"))
# Every tool shares the build-id cache of the recordings, and none may look for symbols online.
os.environ.update(HOME=str(FOLDER), DEBUGINFOD_URLS="")
print(f"Medians of {RUNS} runs on {len(os.sched_getaffinity(0))} cores, with a warm cache.")
for part in sys.argv[4:] or [part for part in PARTS if part != "scale"]:
    PARTS[part]()
