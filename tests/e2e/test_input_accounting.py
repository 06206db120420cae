"""Every reader of text accounts for every line.

Each test spoils a clean text at every line in turn. The run must then give the clean result and
count the line, or else stop and say where.
"""
import re
from pathlib import Path

import pytest

import dump_samples as dumps
import import_samples as given
import runtime_samples as made
from harness import folded, info, pfbundle

SCRIPT = "".join(f"app   812 [001]   100.00000{i}:       1000 cycles:\n"
                 f"\t          401000 leaf{i}+0x1 (/opt/app)\n"
                 "\t          402000 main+0x2 (/opt/app)\n\n" for i in range(3))
FLAT_SCRIPT = "".join(f"             app   812   100.00000{i}: cycles:            401000 "
                      f"leaf{i}+0x1 (/opt/app)\n" for i in range(3))
# Without its last row, which is out of order and could be the start of a second report.
REPORT = given.PERF_REPORT[len(given.PERF_HEADER):].rsplit("\n", 2)[0]
BPFTRACE = "Attaching 1 probe...\n@[\n    f+1\n    main+2\n]: 4\n@[\n    g+1\n    main+3\n]: 5\n"
BCC = "Sampling at 49 Hertz of PID [7] by user + kernel stack for 5 secs.\n" + "".join(
    f"    leaf{i}+0x1 [app]\n    main+0x2 [app]\n    -                app (7)\n        {i}\n\n"
    for i in (1, 2))
# With each text, a pattern for the lines that hold its samples.
TEXTS = {
    "folded": ("main;a 1\nmain;b 2\nmain;c 3\n", "."),
    "perf-script": (SCRIPT, "."), "perf-script/flat": (FLAT_SCRIPT, "."),
    "perf-report": (REPORT, r"\d%"),
    "bpftrace": (BPFTRACE, r"^[@ \]]"), "bpftrace/bcc": (BCC, "^ "),
    "heap/jemalloc": (made.JEMALLOC, "^@|t\\*: [12]|r-xp"),
    "heap/tcmalloc": (made.TCMALLOC, "@ 0x|r-xp"), "heap/jeprof": (made.JEPROF, "^0x|^@"),
    "sample": (given.SAMPLE, r"^ +[+\d].*(Thread|\(in )"), "oprofile": (given.OPROFILE, r"\.0000"),
    "xctrace": (given.XCTRACE, "^<row"),
    "thread-dump/gdb": (dumps.GDB, r"^#|^Thread \d \("),
    "thread-dump/eu-stack": (dumps.EU_STACK, "^#|^TID"),
    "thread-dump/jstack": (dumps.JSTACK.split("Found one")[0], r"^\t(at |- \w+.* <)|State:"),
    "thread-dump/go": (dumps.GO, r"^goroutine|^\t|^\S+\)$"),
    "thread-dump/go-counts": (dumps.GO_COUNTS, r"^#\t|@"),
    "thread-dump/py-spy": (dumps.PY_SPY, r"^Thread|^    \S"),
}
STRANGER = "nobody knows these words"


def attempt(name, lines):
    """The messages, and the bundle's stacks and count of skipped lines if there is a bundle."""
    Path("out.pfz").unlink(missing_ok=True)
    done = pfbundle("-", "--from", name.split("/")[0], "--policy", "internal", "-o", "out.pfz",
                    stdin="\n".join(lines), status=None)
    if done.returncode:
        assert done.returncode == 1 and not Path("out.pfz").exists()
        return done.err, None, None
    return done.err, folded("out.pfz"), info("out.pfz")["quality"]["skipped_lines"]


def named_line(said):
    return int(re.search(r"error: .*?line (\d+):", said)[1])


@pytest.mark.parametrize("name", TEXTS)
def test_a_line_that_is_added_is_counted_or_stops_the_run(name):
    lines = TEXTS[name][0].split("\n")
    _, clean, skipped = attempt(name, lines)
    assert clean and not skipped
    for at in range(len(lines)):
        said, stacks, skipped = attempt(name, [*lines[:at], STRANGER, *lines[at:]])
        if stacks is None:
            assert named_line(said) == at + 1, said
        else:
            assert stacks == clean, at + 1
            assert skipped == 1 or f"above the data, from line {at + 1}" in said, at + 1


@pytest.mark.parametrize("name", TEXTS)
def test_a_line_of_the_data_that_is_damaged_stops_the_run(name):
    text, pattern = TEXTS[name]
    lines = text.split("\n")
    _, clean, _ = attempt(name, lines)
    data = [at for at, line in enumerate(lines) if re.search(pattern, line)]
    assert len(data) > 2
    for at in data:
        # A stack of folded text may start with any bytes, so its count is damaged instead.
        damaged = lines[at] + "x" if name == "folded" else f"<?> {lines[at].strip()} <?>"
        said, stacks, skipped = attempt(name, [*lines[:at], damaged, *lines[at + 1:]])
        if stacks is None:
            assert named_line(said) == at + 1, said
        else:  # the damage became a part of a thread's name
            assert (name.startswith("perf-script"), stacks, skipped) == (True, clean, 0), at + 1


@pytest.mark.parametrize("text, line", [
    ("main;a 1\nmain;wrapped\n7\n", 2), ("main;a 1\nwrapped\n7\n", 2), ("main;a 1\nmain;cu", 2),
    ("The profile of process 4101\nmain;a 1\n", 1), ("main;a 1\nidle 1,234\n", 2),
    (SCRIPT.replace("\t          402000", "           402000", 1), 3),
    (SCRIPT.replace("main+0x2 (/opt/app)\n", "main+0x2 (/opt/app)\n\n\t403000 f (/a)\n", 1), 5),
    (BPFTRACE.replace("    main+3", "    main"), 8), (BCC.replace("[app]\n", "[app]\n\n", 1), 2),
    (given.XCTRACE * 2, 19)], ids=range(10))
def test_lines_that_could_change_the_result(text, line):
    done = pfbundle("-", "-o", "out.pfz", stdin=text, status=1)
    assert named_line(done.err) == line


@pytest.mark.parametrize("name, noise", [
    ("folded", "py-spy> Wrote raw flamegraph data to 'a'. Samples: 6 Errors: 1"),
    ("bpftrace", "Lost 12 events"), ("bpftrace", "@total: 9"), ("bpftrace", "[0, 1)  3 |@@  |"),
    ("bpftrace/bcc", "WARNING: 2 stack traces could not be displayed.")])
def test_what_the_tools_say_beside_their_data_is_known(name, noise):
    lines = TEXTS[name][0].split("\n")
    assert attempt(name, [*lines, noise])[1:] == attempt(name, lines)[1:]
