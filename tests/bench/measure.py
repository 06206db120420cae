"""Timing commands side by side, and printing the results as Markdown tables."""
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence, Union

Words = Sequence[Union[str, Path]]
MB = 1e6
PATIENCE = 60  # seconds, after which a command is stopped and not run again
SLOW_PATIENCE = 20


@dataclass
class Command:
    words: Words
    piped_from: Optional[Path] = None
    slow: bool = False  # it takes so long that one turn is enough


@dataclass
class Cost:
    seconds: float
    peak_mb: float
    cpu_seconds: float
    stopped: bool = False


def remove_output(words: Words) -> None:
    """Replacing a file waits for the disk, and so for what the command before has written."""
    for option, value in zip(words, words[1:]):
        if option == "-o" and Path(value).is_file():
            Path(value).unlink()


def run_once(command: Command) -> Cost:
    """The peak is at least this process's own size, which a child has until it execs."""
    patience = SLOW_PATIENCE if command.slow else PATIENCE
    remove_output(command.words)
    with tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        feeder = command.piped_from and subprocess.Popen(["cat", command.piped_from],
                                                         stdout=subprocess.PIPE)
        process = subprocess.Popen(command.words, stdout=subprocess.DEVNULL, stderr=messages,
                                   stdin=feeder.stdout if feeder else subprocess.DEVNULL)
        alarm = threading.Timer(patience, os.kill, (process.pid, signal.SIGKILL))
        alarm.daemon = True
        alarm.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        alarm.cancel()
        if process.returncode and seconds < patience:
            messages.seek(0)
            sys.exit(f"bench: {command.words} failed:\n{messages.read().decode(errors='replace')}")
        if feeder:
            feeder.communicate()
    return Cost(seconds, usage.ru_maxrss * 1024 / MB, usage.ru_utime + usage.ru_stime,
                seconds >= patience)


def compare(commands: dict[str, Command], runs: int) -> dict[str, Cost]:
    """Median times and highest peaks. The commands take turns, after a turn that warms caches."""
    costs = {name: [run_once(command)] for name, command in commands.items()}
    for _ in range(runs):
        for name, command in commands.items():
            last = costs[name][-1]
            costs[name].append(last if last.stopped or command.slow else run_once(command))
    return {name: Cost(statistics.median(cost.seconds for cost in turns[1:]),
                       max(cost.peak_mb for cost in turns[1:]),
                       statistics.median(cost.cpu_seconds for cost in turns[1:]), turns[-1].stopped)
            for name, turns in costs.items()}


def table(title: str, rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}\n")
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |",
              flush=True)
