"""Reading the lines of a bundle, and making bundles that have some."""
import json
from collections import Counter

from harness import bundle, pfopen


def rows(path, *args):
    return json.loads(pfopen(path, "--lines", "--json", "--top-n", "0", *args).out)["rows"]


def self_by_place(path, *args):
    found = Counter()
    for row in rows(path, *args):
        found[row["place"]] += row["self_samples"]
    return +found


def script_of(stacks):
    """The text of perf script -F +srcline, for {"main FILE:LINE;leaf FILE:LINE": samples}."""
    text = ""
    for stack, samples in stacks.items():
        frames = [frame.split(" ", 1) for frame in reversed(stack.split(";"))]
        text += samples * ("app 1 1.000000: cycles:\n" + "".join(
            f"\t            {0x1100 + i:x} {name}+0x10 (/opt/app)\n  {place}\n"
            for i, (name, place) in enumerate(frames)) + "\n")
    return text


def bundle_with_lines(stacks, *args):
    return bundle("-", "--lines", *args, stdin=script_of(stacks))
