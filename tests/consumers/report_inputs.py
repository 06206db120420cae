"""Bundles for the tests of the report, and pfopen's figures for them."""
import json
from pathlib import Path
from typing import Any

from harness import pfopen
from made_bundles import Frame, Stack, made

# Program, event, samples, and the stack from the root.
OLD_FARM = (
    ("web", "cpu-clock", 300, "main;serve;parse;malloc"),
    ("web", "cpu-clock", 100, "main;serve;render"),
    ("web", "cpu-clock", 150, "main;legacy;convert"),
    ("db", "cpu-clock", 200, "main;query;scan"),
    ("cron", "cpu-clock", 250, "main;sweep"),
)
FARM = (
    ("web", "cpu-clock", 300, "main;serve;parse;malloc"),
    ("web", "cpu-clock", 400, "main;serve;render"),
    ("web", "cpu-clock", 50, "main;idle"),
    ("db", "cpu-clock", 250, "main;query;scan"),
    ("db", "page-faults", 30, "main;query;load"),
    ("db", "page-faults", 10, "main;query;scan"),
    ("web", "page-faults", 20, "main;serve;parse;malloc"),
)

LIBC = {"start_thread", "recv", "usleep", "pthread_cond_wait", "pthread_mutex_lock"}
TICK = 5_000_000  # nanoseconds for each sample
IDLE_POOL = "start_thread;pool;take_job;pthread_cond_wait;[long-wait];[blocked:lock]"


def timed_bundle(events: dict[str, dict[str, int]]) -> Path:
    """Ten seconds, as samples by event and stack. A thread is named for its second function."""
    def frame(name: str) -> Frame:
        if name.startswith("["):
            return Frame(name, origin="marker")
        return Frame(name, "libc.so.6" if name in LIBC else "app")

    return Path(made([Stack([frame(name) for name in stack.split(";")], count, count * TICK, "app",
                            stack.split(";")[1], event)
                      for event, stacks in events.items() for stack, count in stacks.items()],
                     event_facts={"unit": "nanoseconds"}, run={"duration_ns": 10**10}))


def farm_bundle(samples: tuple[tuple[str, str, int, str], ...] = FARM) -> Path:
    """A thread is named for the function that its main calls."""
    return Path(made([
        Stack([Frame(name, program) for name in stack.split(";")], count, 1000 * count, program,
              stack.split(";")[1], event) for program, event, count, stack in samples]))


def rows(*args: str | Path) -> Any:
    return json.loads(pfopen(*args, "--json").out)["rows"]


def percent(row: dict[str, float], key: str = "total_percent") -> str:
    return f"{row[key]:.1f}%"


def hottest(*args: str | Path) -> list[tuple[str, str]]:
    """What the side panel lists while nothing is chosen."""
    return [(percent(row, "self_percent"), row["name"])
            for row in rows(*args, "--hist", "--sort", "self") if row["self_weight"]]
