"""Files that real tools wrote give the totals and stacks that are stated for them."""
import csv
import gzip
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, SHARED, folded, need, needs_shared, parse_folded, pfopen, run
from importing import imported, plain, refusal, regroup, self_shares, stacks_of, totals

pytestmark = needs_shared


def files(*patterns):
    found = sorted(path for pattern in patterns for path in SHARED.glob(pattern))
    return pytest.mark.parametrize("path", found, ids=[str(p.relative_to(SHARED)) for p in found])


def text_of(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")


def comparable(stacks, skip):
    return regroup(stacks, lambda frames: tuple(map(plain, frames[skip:])))


def weights(path, *args):
    return parse_folded(pfopen(path, "--folded", *args).out)


@files("perf-script/*/results/*")
def test_perf_script_gives_the_stacks_of_other_tools(path):
    name = path.name.split("-collapsed")[0]
    [source] = SHARED.glob(f"perf-script/*/{name}.txt*")
    need("c++filt")
    want = comparable(parse_folded(run("c++filt", stdin=path.read_bytes()).out), 1)
    if not want:
        assert "no samples" in refusal(source.read_bytes())
        return
    made = imported(source)
    events = ["instructions"] if "instructions" in name else totals(made)
    got = sum((comparable(weights(made, "--event", event), 1) for event in events), Counter())
    if "jitdump" in name:  # every policy shortens the names of JIT code
        want, got = (Counter({len(stack): n for stack, n in each.items()}) for each in (want, got))
    # FlameGraph loses a last sample that has no blank line after it.
    lost = any(part in name for part in ("dd", "java-stacks-01", "mirageos", "vertx"))
    assert not want - got
    assert len(got - want) == lost


@files("perf-script/*/*.txt*")
def test_perf_script_counts_every_sample(path):
    heads = re.findall(r"^[^#\t\n].* \d+ .*[\w-]+:(?: *$| +[0-9a-f]+ )", text_of(path), re.M)
    if path.name == "weird-stack-line.txt":
        assert "line 5: this line was not understood" in refusal(path.read_bytes())
    elif path.stat().st_size:
        heads = heads or re.findall(r"^[^#\t\n].*:\s*$", text_of(path), re.MULTILINE)
        assert sum(samples for samples, _ in totals(imported(path)).values()) == len(heads)


@files("recordings/*/perf-script.txt.zst")
def test_perf_script_of_other_machines(path):
    want = parse_folded(text_of(path.with_name("expected.folded")))
    assert comparable(stacks_of(path), 1) == comparable(want, 1)


@files("perf-report/hashtable*", "perf-report/xcvm/*")
def test_perf_report_keeps_its_percentages(path):
    stacks = weights(imported(path))
    shares = self_shares(stacks)
    rows = re.findall(r"^ +(?:([\d.]+)% +)?([\d.]+)% .* \[[.k]\] ([a-z_]\w*)", text_of(path), re.M)
    assert rows
    for children, own, name in rows:
        assert shares[name] == pytest.approx(float(own), abs=0.011), name
        total = regroup(stacks, lambda frames: name in frames)[True] / sum(stacks.values())
        assert 100 * total == pytest.approx(float(children or own), abs=0.03), name


def test_rows_pasted_from_the_interactive_view():
    made = imported(SHARED / "perf-report/lock-contention.perf-report.txt")
    for event, want in (("samples", 99.79), ("samples-2", 39.48)):
        shares = self_shares(weights(made, "--event", event))
        [got] = (share for name, share in shares.items() if "Writer" in name)
        assert got == pytest.approx(want)


def test_sample_keeps_waiting_stacks_too():
    got = comparable(stacks_of(SHARED / "sample/sample.txt"), 1)
    want = comparable(parse_folded(text_of(SHARED / "sample/results/sample-no-modules.txt")), 1)
    assert (sum(got.values()), sum(want.values())) == (2475, 1411)
    assert not set(want) - set(got)


def test_a_large_sample_adds_up_to_its_threads():
    path = SHARED / "sample/large.txt.gz"
    threads = re.findall(r"^    (\d+) Thread_", text_of(path), re.MULTILINE)
    assert sum(stacks_of(path).values()) == sum(map(int, threads))


@files("sample/*-*.txt")
def test_a_damaged_sample_is_refused_with_its_line(path):
    assert re.search(r"line \d+: ", refusal(path.read_bytes()))


@files("xctrace/inferno/*.xml")
def test_xctrace_gives_the_stacks_of_inferno(path):
    want = parse_folded(text_of(path.parent / "results" / f"{path.stem}.folded"))
    assert comparable(stacks_of(path), 1) == comparable(want, 0)


def test_xctrace_of_pharo():
    folder = SHARED / "xctrace/xcvm"
    assert "no samples" in refusal((folder / "test-empty-profile.trace").read_bytes())
    assert totals(imported(folder / "test-profile.trace")) == {"cpu": (2, 2000000)}
    made = imported(folder / "opal-simple-time-profile.trace")
    # The stated counts come from rules in which this one name is misspelt, and never matches.
    rules = (ROOT / "policies/categories/pharo.categories").read_text()
    Path("original").write_text(rules.replace("enerateCogFullBlock|", ""))
    table = pfopen(made, "--categories", "./original", "--weight", "samples", "--csv").out
    got = {row[0]: int(row[1]) for row in list(csv.reader(table.splitlines()))[1:]}
    got["primitives"] = got.pop("MC -> Primitive") + got.pop("Interpreter -> Primitive")
    assert got == {"Machine Code": 537, "primitives": 356, "Trampolines": 146, "interpret": 55,
                   "others": 27, "compilation": 6, "gc": 0, "Unclassified": 6, "Total": 1133}


@files("pprof/*.pprof", "pprof/*.cpu*", "gperftools/*.cpu")
def test_totals_and_stacks_are_those_of_go_tool_pprof(path):
    need("go")
    dump = run("go", "tool", "pprof", "-symbolize=none", "-raw", path).out
    types, rest = dump.split("Samples:\n")[1].split("\n", 1)
    samples, locations = rest.split("Mappings")[0].split("Locations\n")
    names = {}
    location = re.compile(r"^ *(\d+): 0x\w+ (?:M=\d+ )?(.*(?:\n {13}.*)*)", re.MULTILINE)
    for number, lines in location.findall(locations):
        names[number] = [plain(line.strip().split(" ")[0]) for line in lines.split("\n")]
    want = Counter()
    for values, ids in re.findall(r"^([ \d]+): ([ \d]*)$", samples, re.MULTILINE):
        stack = [name for number in ids.split() for name in names[number]]
        want[tuple(reversed(stack))] += int(values.split()[-1])
    made = imported(path)
    got = comparable(weights(made, "--event", types.split()[-1].split("/")[0]), 1)
    if path.name == "go.crc32.cpu":  # it has no memory map, so none of its words can be checked
        want = Counter({("?",): sum(want.values())})
    assert got == +want


@files("folded/*.txt", "folded/diff/*.txt")
def test_folded_files(path):
    data = path.read_bytes()
    text = data.decode("utf-16" if "utf16" in path.name else "utf-8")
    if re.search(r" \d+ \d+$", text, re.MULTILINE):
        assert "diff" in refusal(data)
        return
    want = Counter()
    for stack, count in re.findall(r"^([^#\n].*) ([\d.]+)\r?$", text, re.MULTILINE):
        want[stack.strip("; ").replace("[T; _]", "").count(";")] += round(float(count))
    assert regroup(folded(imported(path)), lambda frames: len(frames) - 1) == want
