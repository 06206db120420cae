"""The part of the benchmark that reads the files of V8 and the JVM."""
import json
import subprocess
import sys
from pathlib import Path

from measure import MB, Command, Cost, Words, compare, table

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
CLEAN: Words = ["env", "-i", "PATH=/usr/bin:/bin"]
PARSE = "JSON.parse(require('fs').readFileSync(process.argv[1], 'utf8'))"
TRACE_BYTES = 500 * MB
COPIES = 20


def cpuprofile() -> Path:
    """A real profile, whose tree and samples are repeated below one root."""
    path = Path("large.cpuprofile")
    if not path.exists():
        subprocess.run([*CLEAN, "node", "--cpu-prof", "--cpu-prof-interval=100",
                        "--cpu-prof-name=node.cpuprofile", WORKLOADS / "jit.js", "5"], check=True)
        # Another process does it, for a child's peak memory counts that of its parent.
        subprocess.run([sys.executable, "-B", __file__, "node.cpuprofile", path], check=True)
    return path


def repeat(source: Path, path: Path) -> None:
    once = json.loads(source.read_text())
    root, *nodes = once["nodes"]
    step = max(node["id"] for node in nodes)
    shifts = range(0, 5 * COPIES * step, step)
    root["children"] = [id + shift for shift in shifts for id in root["children"]]
    once["nodes"] = [root, *({**node, "id": node["id"] + shift,
                              "children": [id + shift for id in node.get("children", [])]}
                             for shift in shifts for node in nodes)]
    once["samples"] = [id + shift for shift in shifts for id in once["samples"]]
    once["timeDeltas"] *= len(shifts)
    path.write_text(json.dumps(once, separators=(",", ":")))


def write_trace(path: Path) -> None:
    """Nothing but small chunks of one profile, which is what costs most memory."""
    def chunk(part: dict[str, object]) -> str:
        return json.dumps({"args": {"data": {"cpuProfile": part, "timeDeltas": [125] * 10}},
                           "cat": "disabled-by-default-v8.cpu_profiler", "id": "0x1",
                           "name": "ProfileChunk", "ph": "P", "pid": 1, "tid": 2, "ts": 0})[:-2]
    once = json.loads(Path("node.cpuprofile").read_text())
    samples = once["samples"]
    chunks = [chunk({"samples": samples[at:at + 10]}) for at in range(0, len(samples) - 10, 10)]
    with path.open("w") as out:
        size = out.write("[" + chunk({"nodes": once["nodes"], "samples": samples[:10]}) + "0}")
        while size < TRACE_BYTES:
            size += out.write("".join(f",\n{text}{size + i}}}" for i, text in enumerate(chunks)))
        out.write("]")


def recording() -> Path:
    path = Path("large.jfr")
    if not path.exists():
        subprocess.run([*CLEAN, "java", "-XX:StartFlightRecording:filename=shop.jfr,"
                        f"settings={WORKLOADS}/shop.jfc", WORKLOADS / "Shop.java", "5"],
                       check=True, stdout=subprocess.DEVNULL)
        path.write_bytes(Path("shop.jfr").read_bytes() * COPIES)
    return path


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.3f} s, {cost.peak_mb:.0f} MB"


def bench_runtimes(build: Path, runs: int) -> None:
    def row(label: str, path: Path, name: str, other: Words) -> list[str]:
        ours, theirs = compare({
            "ours": Command([build / "pfbundle", "-q", "-f", "-o", "out.pfz", path]),
            "theirs": Command(other)}, runs).values()
        return [f"{label}, {path.stat().st_size / MB:.0f} MB", shown(ours), name,
                f"{shown(theirs)} ({theirs.seconds / ours.seconds:.1f}×)"]
    profile, flight, trace = cpuprofile(), recording(), Path("trace.json")
    write_trace(trace)
    rows = [row("cpuprofile", profile, "node's JSON.parse", ["node", "-e", PARSE, profile]),
            row("jfr", flight, "jfr print",
                ["jfr", "print", "--events", "jdk.ExecutionSample", flight]),
            row("chrome-trace", trace, "plain read",
                ["dd", f"if={trace}", "of=/dev/null", "bs=256k"])]
    trace.unlink()
    table("Bundling the files of runtimes", [["", "pfbundle", "Beside", "Its cost"], *rows])


if __name__ == "__main__":
    repeat(Path(sys.argv[1]), Path(sys.argv[2]))
