"""Reading other profilers' output in tests."""
import functools
import re
from collections import Counter
from pathlib import Path

from harness import bundle, folded, info, pfbundle

EVERYTHING = ("--policy", "internal")


def imported(source, *args):
    """The bundle of a file, or of text or bytes, with all the names that a policy can keep."""
    if isinstance(source, Path):
        return bundle(source, *EVERYTHING, *args)
    return bundle("-", *EVERYTHING, *args, stdin=source)


def stacks_of(source, *args):
    return folded(imported(source), *args)


def totals(path):
    return {event["name"]: (event["samples"], event["weight"]) for event in info(path)["events"]}


def messages(source, *args):
    return pfbundle("-", "-o", "out.pfz", "-f", *args, stdin=source).err


def refusal(source, *args):
    """The message for an input that must fail, and leave nothing behind."""
    done = pfbundle("-", "-o", "refused.pfz", *args, stdin=source, status=1)
    assert not Path("refused.pfz").exists()
    return done.err


def regroup(stacks, key):
    """Sum `stacks` by a function of their frames."""
    groups = Counter()
    for stack, count in stacks.items():
        groups[key(stack.split(";"))] += count
    return +groups


def self_shares(stacks):
    leaves = regroup(stacks, lambda frames: frames[-1])
    return Counter({name: 100 * count / sum(leaves.values()) for name, count in leaves.items()})


@functools.cache
def plain(name):
    """A function's name without what tools disagree on: parameters, marks and punctuation."""
    name = re.sub(r"_\[[kji]\]$", "", name)
    if re.fullmatch(r"\[.*\]|0x[0-9a-f]+|\?\?\?| *", name):
        return "?"
    name = re.sub(r"file__\w+|\[removed\]", "", name)  # a path that Rhino has made a class name
    name = re.sub(r"\(anonymous namespace\)|^L(?=[a-z]+/|.*:::)", "", name)
    return re.sub(r"[\W_]", "", name.split("(")[0])
