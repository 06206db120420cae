"""What must hold for each CPython. `record` takes pfbundle's options and returns the bundle."""
import json
import re
from pathlib import Path

import pytest
from harness import contents, folded, pfbundle, pfopen

WORKLOAD = Path(__file__).with_name("python_workload.py")
SECRET = "zq7Kanarienvogel"


def record_here(*args):
    """Record as the user who runs the tests."""
    pfbundle("--record", "-f", "-o", "out.pfz", *args, env={"PATH": "/usr/bin:/bin"})
    return Path("out.pfz").resolve()


def share(stacks, pattern):
    return sum(count for stack, count in stacks.items()
               if re.search(pattern, stack)) / sum(stacks.values())


def findings(path):
    found = json.loads(pfopen(path, "--findings", "--json").out)["findings"]
    return [f"{finding['kind']}: {finding['text']}" for finding in found]


def check_names(record, *command):
    path = record("--wall", "--lines", "--", *command, "kinds", 0.3)
    stacks = folded(path)
    inner = "Shop.Till.total.<locals>.größe"
    for chain in (f";Thread.run;traced.<locals>.wrapper;traced.<locals>.wrapper;Shop.Till.total;"
                  f"{inner};{inner}.<locals>.<lambda>;{inner}.<locals>.<genexpr>;nap;",
                  ";Handle._run;serve;nap;", "<lambda>" + ";recurse" * 901 + ";nap;",
                  ";Thread.run;make_many;Made.__init__;nap;", ";basename;Path.__fspath__;nap;"):
        assert [stack for stack in stacks if chain in stack and stack.endswith(":sleep]")
                and "[truncated]" not in stack and "[python]" not in stack], (chain, stacks)
    line = 1 + WORKLOAD.read_text().split("# the line of the nap")[0].count("\n")
    assert f"{WORKLOAD.name}:{line}" in pfopen(path, "--lines", "{^nap$}").out
    assert not re.search(rb"/(python_workload|threading)\.py", contents(path))


def check_running_code(record, *command):
    stacks = folded(record("--", *command, "mixed", 3))
    stacks = {stack: count for stack, count in stacks.items() if ";mixed;" in stack}
    callers = {"tiny_left": "left", "tiny_right": "right", "squares": "consume",
               "crc32": "checksum"}
    assert share(stacks, ";until_the_end;consume;(.*;)?squares") > 0, stacks
    assert share(stacks, ";checksum;.*crc32") > 0, stacks
    assert sum(share(stacks, f"^(?!.*;{caller};).*{callee}")
               for callee, caller in callers.items()) < 0.05, stacks


def check_shares(record, *command):
    stacks = folded(record("--", *command, "jobs", 0.8))
    first, second = (share(stacks, f";<module>;jobs;{job}_job;spin") for job in ("first", "second"))
    assert first / (first + second) == pytest.approx(0.7, abs=0.08) and first + second > 0.7


def check_forked_worker(record, *command):
    stacks = folded(record("--wall", "--", *command, "forks", 0.4))
    waited = share(stacks, r";<module>;forks;.*\[blocked:child]")
    assert 0 < waited / 2 < share(stacks, ";forks;first_job;spin") < 2 * waited


def check_gil(record, *command):
    path = record("--wall", "--", *command, "gil", 1)
    assert share(folded(path), r";crunch;.*\[gil];\[blocked:lock]$") > 0.03
    assert [text for text in findings(path)
            if re.match("lock: .*Python's GIL in add_up.* holder was in add_up", text)]


def check_lock_holder(record, *command):
    assert [text for text in findings(record("--wall", "--", *command, "locks", 1.5))
            if re.match("lock: .* a lock in look_up.* holder was in refresh_cache", text)]


def check_canaries(record, *command, files=()):
    path = record("--wall", "--lines", "--policy", "internal", "--", *command, "forged", 0.3,
                  SECRET, *files)
    assert SECRET.encode() not in contents(path) and b"in_a_string" not in contents(path)
    naps = {re.search(r"<lambda>;(.*);nap;", stack)[1] for stack in folded(path)
            if ";nap;" in stack and stack.endswith(":sleep]")}
    # Code that exec() has compiled under the name of a real file passes for that file's module.
    assert naps == {"holds", "[python]", "[python];[python]", "<module>;[python]"}
