"""Events in bytes or waiting time keep rounded weights, and are pruned by share."""
import random

import pytest

from harness import bundle, contents, info, parse_folded, pfbundle, pfopen
from import_samples import message

STRICT = ("--policy", "strict")
SIZES = {"main;huge": (1, 987654321), "main;many": (9000, 1234567), "main;some": (3, 45678901),
         "main;tiny": (1, 37)}


def profile(stacks, event="inuse_space", unit="bytes"):
    """A pprof file of {"root;leaf": (samples, weight)}, with all the functions in the program."""
    names = sorted({name for stack in stacks for name in stack.split(";")})
    strings = ["", "samples", "count", event, unit, "/opt/app", *names]
    return message(
        (1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4))),
        *((2, message((1, [1 + names.index(name) for name in stack.split(";")[::-1]]),
                      (2, list(values)))) for stack, values in stacks.items()),
        (3, message((1, 1), (2, 4096), (3, 8192), (5, 5))),
        *((4, message((1, i), (2, 1), (4, message((1, i))))) for i in range(1, len(names) + 1)),
        *((5, message((1, i), (2, 5 + i))) for i in range(1, len(names) + 1)),
        *((6, text.encode()) for text in strings))


def weights(data, *args):
    path = bundle("-", *args, stdin=data)
    pfbundle("--check", path, *args)
    return {stack.removeprefix("app;"): weight
            for stack, weight in parse_folded(pfopen(path, "--folded").out).items()}


def test_bytes_under_each_policy():
    data = profile(SIZES)
    assert weights(data, "--policy", "internal") == {
        stack: weight for stack, (_, weight) in SIZES.items()}
    assert weights(data) == {"main;huge": 988000000, "main;many": 1230000, "main;some": 45700000,
                             "main;tiny": 100}
    assert weights(data, *STRICT) == {"main;huge": 990000000, "main;some": 46000000,
                                      "main": 1200000}


@pytest.mark.parametrize("event", ["wall", "offcpu-time", "delay", "lock", "wall-2"])
def test_waiting_time_is_rounded_only_under_strict(event):
    data = profile(SIZES, event, "nanoseconds")
    assert weights(data)["main;huge"] == 987654321
    assert weights(data, *STRICT) == {"main;huge": 990000000, "main;some": 46000000,
                                      "main": 1200000}


@pytest.mark.parametrize("data, options", [
    (profile(SIZES, "cpu", "nanoseconds"), []), (profile(SIZES, "mine", "nanoseconds"), []),
    (profile(SIZES), ["--set", "weights=samples"])], ids=["cpu", "unknown", "samples"])
def test_other_weights_become_counts(data, options):
    assert weights(data, *STRICT, *options) == {"main;many": 9000, "main": 5}


@pytest.mark.parametrize("policy", ["strict", "default"])
def test_an_exact_size_does_not_leave_and_fails_the_check(policy):
    data = profile({"main": (1, 7654321)})
    exact = bundle("-", "--policy", "internal", "--set", "about=minimal", stdin=data)
    assert b"7654321" in contents(exact)
    assert "exact sizes" in pfbundle("--check", exact, "--policy", policy, status=None).out
    path = bundle("-", "--policy", policy, stdin=data)
    assert b"7654321" not in contents(path)
    assert "exact-amounts" in info(path)["policy"]["removed"]
    assert "amounts = " in pfbundle("-", "--preview", "--policy", policy, stdin=data).out


def test_a_call_that_rounding_makes_rare_is_folded_too():
    assert weights(profile({"main": (1, 2050000), "main;edge": (1, 10400)}), *STRICT) == {
        "main": 2100000}


@pytest.mark.parametrize("seed", range(12))
def test_shares_survive_and_a_second_redaction_changes_nothing(seed):
    pick = random.Random(seed)
    stacks = {";".join(["main", *pick.sample("ghijklmn", pick.randint(0, 4))]):
              (pick.randint(1, 9), int(10 ** pick.uniform(1, 7))) for _ in range(600)}
    total = sum(weight for _, weight in stacks.values())
    for options, error in ((STRICT, 0.05), ((), 0.005)):
        assert sum(weights(profile(stacks), *options).values()) == pytest.approx(total, rel=error)
