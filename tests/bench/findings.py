"""How often the first finding names the known cause, and how often a healthy program is blamed."""
import json
import re
import shutil
import subprocess
from pathlib import Path

from measure import table

TESTS = Path(__file__).resolve().parents[1]
BUILDS: dict[str, list[str | Path]] = {
    "blame": ["cc", "-O2", "-g", "-pthread", TESTS / "fixtures/record/blame.c"],
    "brief": ["cc", "-O2", "-g", "-pthread", TESTS / "fixtures/record/brief.c"],
    "orders": ["cc", "-O2", "-g", "-pthread", TESTS.parent / "docs/orders.c"],
    "catalog": ["c++", "-O2", "-g", "-pthread", TESTS / "workloads/catalog.cc"],
    "ledger": ["rustc", "-O", "-g", "--edition", "2021", TESTS / "workloads/ledger.rs"],
}
# Each command, and what "KIND: TEXT" of the right finding matches.
FAULTS = {
    "orders": "lock: .*notify_auditor",
    "blame sleeper mutex": "lock: .*sync_ledger",
    "blame sleeper readers": "lock: .*sync_ledger",
    "blame sleeper semaphore": "lock: .*sync_ledger",
    "blame sleeper file": "lock: .*sync_ledger",
    "blame sorter mutex": "lock: .*sort_ledger",
    "blame sorter plain": "lock: .*sort_ledger",
    "blame diners": "deadlock: .*first_diner",
    "blame join": "deadlock: .*stop_guest",
    "blame loop computing": "stall: .*rebuild_index",
    "blame loop blocked": "stall: .*resolve_name",
    "blame helpers 1000": "spawn: .*run_helper",
    "brief threads": "spawn: .*a thread",
    "blame memory": "memory: ",
    "catalog regex": r"\w+: shop::is_valid_sku",
    "catalog search": "cpu: shop::position_of",
    "catalog allocation": "allocation: .*shop::make_labels",
    "catalog lock": "lock: .*shop::post_entry",
    "ledger search": "cpu: ledger::is_known_account",
    "ledger clone": r"\w+: ledger::snapshot_accounts",
    "ledger lock": "lock: .*ledger::book_transfer",
}
HEALTHY = ["blame queue semaphore", "blame loop steady", "blame batch", "blame filter",
           "blame timer", "blame memory cache", "blame memory collected", "blame handover join"]
ALARM = "(lock|deadlock|stall|spawn|memory): "


def findings(build: Path, command: str) -> list[str]:
    # A recording holds its process's memory, so that starts with an empty environment.
    subprocess.run([build / "pfbundle", "--record", "--wall", "-f", "-o", "out.pfz", "--",
                    *f"./{command}".split()], env={"PATH": "/usr/bin:/bin"}, capture_output=True,
                   check=True)
    shown = subprocess.check_output([build / "pfopen", "-q", "out.pfz", "--findings", "--json"])
    return [f"{it['kind']}: {it['text']}" for it in json.loads(shown)["findings"]]


def bench_findings(build: Path, runs: int) -> None:
    built = [name for name, words in BUILDS.items() if shutil.which(words[0])]
    for name in built:
        subprocess.check_call([*BUILDS[name], "-o", name])
    rows = [["", "First", "Among the first three"]]
    totals = [0, 0]
    for command, pattern in FAULTS.items():
        if command.split()[0] not in built:
            continue
        turns = [[bool(re.match(pattern, text)) for text in findings(build, command)]
                 for _ in range(runs)]
        hits = [sum(any(turn[:count]) for turn in turns) for count in (1, 3)]
        totals = [total + hit for total, hit in zip(totals, hits)]
        rows.append([command, *(f"{hit} of {runs}" for hit in hits)])
    rows.append(["All", *(f"{total} of {runs * (len(rows) - 1)}" for total in totals)])
    table("Recordings in which the findings named the known cause", rows)
    alarms = [command for command in HEALTHY for _ in range(runs)
              if any(re.match(ALARM, text) for text in findings(build, command))]
    print(f"\nFalse alarms: {len(alarms)} of {runs * len(HEALTHY)} healthy recordings", *alarms,
          sep="\n  ")
