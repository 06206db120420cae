"""Recordings that other machines and other versions of perf wrote."""
import csv
import re
from collections import Counter

import pytest

from harness import SHARED, bundle, folded, info, needs_shared, parse_folded, pfbundle

pytestmark = needs_shared
EVERYTHING = ("--policy", "internal", "--no-inline")
CLOCK = "(cpu_ms;(__)?clock_gettime.*|cpu_ms)"
TRUE_STACKS = re.compile("|".join([
    *(f"_start;__libc_start_main;[^;]+;main;phase_{phase}(;{CLOCK}|;{calls})?" for phase, calls in {
        "chain": "chain_a(;chain_b(;chain_c(;chain_leaf)?)?)?",
        "recurse": "((recurse;){8}recurse_leaf|recurse(;recurse){0,7})",
        "sort": "sort_once(;qsort.*)?",
        "lib": "lib_entry(@plt|;lib_inner(;lib_leaf|;lib_callback)?)?",
        "signal": "send_signal(;raise.*)?",
        "clock": "read_clock(;(__)?clock_gettime.*)?",
        "syscall": "read_zero(;.*)?"}.items()),
    f"([^;]+;){{2}}worker_main(;{CLOCK}|;worker_step(;worker_leaf)?)?"]))


def rows(table):
    if not SHARED.is_dir():
        return [{}]
    with open(SHARED / table) as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("row", rows("perf-data/EXPECTED.tsv"), ids=lambda row: row.get("file"))
def test_every_file_gives_its_count_of_samples(row):
    expected = int(row["sample_records"])
    done = pfbundle(SHARED / "perf-data" / row["file"], *EVERYTHING, "-o", "out.pfz",
                    status=0 if expected else 1)
    if not expected:
        assert "no samples" in done.err
        return
    counts = [event["samples"] for event in info("out.pfz")["events"]]
    # With leader sampling each record is a sample of every event in the group.
    assert expected in (sum(counts), max(counts))


def is_ours(name):
    return re.match(r"main$|phase_|chain_|recurse|sort_once|compare|lib_|send_signal|on_signal|"
                    r"signal_leaf|read_clock|cpu_ms|worker_", name)


def outline(frames):
    """What perf's faults leave alone: the leaf, and the workload's own functions."""
    named = [re.sub(r"^\[.*\]$|.*\+0x\w+$|.*@plt$", "?", name) for name in frames]
    return (*filter(is_ours, named[:-1]), named[-1])


def summarised(stacks, summary):
    result = Counter()
    for stack, count in stacks.items():
        result[summary(stack.split(";")[1:])] += count
    return result


@pytest.mark.parametrize("row", rows("recordings/CASES.tsv"), ids=lambda row: row.get("case"))
def test_every_case_gives_the_right_stacks(row):
    home, case = SHARED / "recordings", row["case"]
    kallsyms = () if row["kallsyms"] == "-" else ("--kallsyms", home / row["kallsyms"])
    stacks = folded(bundle(home / case / "perf.data", "--symfs", home / row["symfs"], *kallsyms,
                           *EVERYTHING))
    enough = 0.95 * int(row["samples"])
    assert stacks.total() == int(row["samples"])
    answer = "signatures-stripped" if "pac" in case else "expected"
    perfs = parse_folded((home / case / f"{answer}.folded").read_text())
    # perf does not unwind 32-bit ARM, so there it can judge only the leaves.
    summary = (lambda frames: outline(frames[-1:])) if "armhf" in case else outline
    assert (summarised(stacks, summary) & summarised(perfs, summary)).total() >= enough
    if "armhf" in case:
        user = summarised(stacks, lambda frames: re.sub(
            r";(__irq_usr|__dabt_usr|__pabt_usr|ret_fast_syscall|ret_to_user).*", "",
            ";".join(frames)))
        started = {s: n for s, n in user.items() if re.search("main|truncated", s)}
        wrong = {s: n for s, n in started.items() if not TRUE_STACKS.fullmatch(s)}
        assert stacks.total() - sum(wrong.values()) >= enough, wrong
