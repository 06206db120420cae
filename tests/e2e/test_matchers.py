"""The matcher language, and a seeded comparison of matchers and views with a naive model."""
import random
import re
from collections import Counter

import pytest
from harness import folded, pfopen
from made_bundles import Stack, data, made, weights


def spelled(matcher):
    return re.sub(r"[a-z]", r"{^\g<0>$}", matcher)


@pytest.mark.parametrize("stack, matcher, marked", [
    ("main a b", "a,b", "main A B"),
    ("main a x b", "a,b", None),
    ("a x a b", "a,b", "a x A B"),
    ("a x b b c", "a..b,c", "A X B B C"),
    ("a x b y c", "a..b,c", None),
    ("a x y", "a,!..b", "A x y"),
    ("a x b a z", "a,!..b", None),
    ("main a b", "!a..b", None),
    ("main x b", "!a..b", "MAIN X B"),
    ("a x c", "a,.,c", "A X C"),

    ("a x b a z", "a..!b", None),
    ("main a", "a..!b", "main A"),
    ("a x b b c", "a, ..b, c", "A X B B C"),
    ("a x b b c", "(a..b),c", None),
    ("a b a c", "a,!b", "a b A c"),
    ("x b c", "a/b,c", "x B C"),
    ("x b", "..a/..b", "X B"),
    ("x y b", "x..a/..b", "X Y B"),
    ("x c b", "!a/c..b", None),
    ("x y b", "!a/c..b", "X Y B"),
    ("a", "a,.", None),
    ("a b", ".", "A b"),
])
def test_matcher_table(stack, matcher, marked):
    done = pfopen(made(stack.replace(" ", ";") + " 3"), spelled(matcher), "--print-match")
    lines = done.out.splitlines()
    assert lines[:4] == [f"Matcher    : {spelled(matcher)}", f"Matches    : {3 if marked else 0}",
                         f"Not Matches: {0 if marked else 3}",
                         f"Percentage : {100 if marked else 0}%"]
    frames = [line[4:].upper() if line.startswith("  > ") else line[4:] for line in lines[6:]]
    assert " ".join(frames) == (marked or "")
    assert ("no stack matches" in done.err) == (not marked)


def test_braces_nest_and_can_be_escaped():
    path = made("main;f::{closure#0} 1\nmain;aa 2\nmain;a 4\nmain;x} 8")
    counts = {r"{\{closure}": 1, "{^a{2}$}": 2, "{{closure#0}}": 1, r"{x\}}": 8}
    for matcher, count in counts.items():
        assert data(path, matcher, "--count")["matches"] == count


def test_the_program_and_the_thread_are_not_frames():
    path = made([Stack("main", 1, program="tor", thread="worker")])
    assert data(path, "{tor|worker}", "--count", "--threads")["matches"] == 0


@pytest.mark.parametrize("args, column", [
    (["{a},,{b}"], 4), (["{a},{b"], 4), (["({a}"], 4), (["{a}{b}"], 3), (["{a}.."], 5),
    (["{é},{b[}"], 7), (["{a})"], 3), (["--match", "malloc"], 0), (["--fold", "a)b"], 1),
    (["--process-name", "*"], 0), (["--rename", "x[", "y"], 2),
])
def test_a_fault_gets_a_caret(args, column):
    done = pfopen("never-read.pfz", *args, status=2)
    lines = done.err.splitlines()
    assert lines[1].strip() in args
    assert lines[2] == " " * (4 + column) + "^"
    assert not done.out


@pytest.mark.parametrize("matcher", ["(" * 5000 + "." + ")" * 5000, "!" * 5000 + ".",
                                     ",".join("." * 5000), "/".join(["{a}"] * 65)],
                         ids=["groups", "negations", "frames", "patterns"])
def test_a_huge_matcher_names_its_limit(matcher):
    assert "past the limit of" in pfopen("never-read.pfz", matcher, status=1).err


def test_a_pattern_that_cannot_finish_is_an_error():
    done = pfopen(made("a" * 60 + "b 1"), "{^(a+)+$}", status=1)
    assert "could not finish" in done.err and not done.out


def test_nothing_backtracks():
    path = made([Stack(["a"] * 10000, 1)])
    for matcher in ["..".join(["{a}"] * 30 + ["{b}"]), ",".join(["({a}/.)"] * 40 + ["{b}"])]:
        assert data(path, matcher, "--count")["matches"] == 0


def test_absence_cannot_be_judged_in_truncated_stacks():
    path = made("main;a 3\n[truncated];a 1")
    assert "25.0% of the stacks are truncated" in pfopen(path, "!{b}..{a}").err
    assert "25.0% of the stacks are truncated" in pfopen(path, "{a}..!{b}", "--hide", "trunc").err
    assert pfopen(path, "{main}..{a}").err == ""


def test_a_bare_name_is_shown_its_braces():
    assert "'{malloc}'" in pfopen(made("a 1"), "malloc", status=1).err


# The model. A matcher is a nested tuple, and is tried by plain recursion.

class Cut(Exception):
    pass


def attempt(term, stack, at):
    """None, or where the match ends and whether it skipped."""
    kind, left, right = term
    if kind == "frame":
        return (at + 1, False) if at < len(stack) and stack[at] in left else None
    if kind == "then":
        first = attempt(left, stack, at)
        second = first and attempt(right, stack, first[0])
        return second and (second[0], first[1] or second[1])
    if kind == "skip":
        for start in range(at, len(stack)):
            if found := attempt(right, stack, start):
                return found[0], True
            if left and forgiving(left, stack, start)[0]:
                break
        raise Cut
    found, cut = forgiving(left, stack, at)
    if kind == "not":
        if found and found[1]:
            raise Cut
        return None if found else (at, False)
    found = found or attempt(right, stack, at)
    if cut and not found:
        raise Cut
    return found


def forgiving(term, stack, at):
    try:
        return attempt(term, stack, at), False
    except Cut:
        return None, True


def search(term, stack):
    for start in range(len(stack)):
        found, cut = forgiving(term, stack, start)
        if found or cut:
            return found and (start, found[0])
    return None


NAMES = "abcde"


def random_term(dice, depth):
    kind = dice.choice(["frame", "then", "then", "skip", "not", "either"]) if depth else "frame"
    if kind == "frame":
        return kind, dice.choice([NAMES, "ab", *NAMES]), None
    left, right = random_term(dice, depth - 1), random_term(dice, depth - 1)
    return kind, None if kind == "skip" and dice.random() < 0.7 else left, right


def text_of(term):
    kind, left, right = term
    if kind == "frame":
        return "." if left == NAMES else f"{{^[{left}]$}}"
    left, right = (f"({text_of(part)})" if part else "" for part in (left, right))
    return {"then": f"{left},{right}", "either": f"{left}/{right}", "not": f"!{left}",
            "skip": f"{'!' if left else ''}{left}..{right}"}[kind]


def model_hist(stacks):
    total, own = Counter(), Counter()
    for frames, weight in stacks:
        total.update(dict.fromkeys(frames, weight))
        own.update(dict.fromkeys(frames[-1:], weight))
    return {name: (total[name], own[name]) for name in total}


def model_tree(stacks, depth=0):
    below = {}
    for frames, weight in stacks:
        if frames:
            below.setdefault(frames[0], []).append((frames[1:], weight))
    rows = []
    for name in sorted(below, key=lambda name: (-sum(w for _, w in below[name]), name)):
        rows.append((depth, name, sum(w for _, w in below[name]),
                     sum(w for rest, w in below[name] if not rest)))
        rows += model_tree(below[name], depth + 1)
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_views_agree_with_a_naive_model(seed):
    dice = random.Random(seed)
    stacks = {tuple(dice.choices(NAMES, k=dice.randint(1, 8))): dice.randint(1, 999)
              for _ in range(60)}
    path = made([Stack(frames, 1, weight) for frames, weight in stacks.items()])
    for _ in range(8):
        term = random_term(dice, 3)
        matcher, root = text_of(term), (f"matched `{text_of(term)}`",)
        hits = [(s, w, *span) for s, w in stacks.items() if (span := search(term, s))]
        assert set(folded(path, matcher)) == {";".join(hit[0]) for hit in hits}, matcher
        whole = [(s, w) for s, w, _, _ in hits]
        above = [(s[:start], w) for s, w, start, _ in hits]
        below = [(s[end:], w) for s, w, _, end in hits]
        for view, parts in [("", whole), ("-callers", above), ("-callees", below)]:
            assert weights(path, matcher, "--hist" + view) == model_hist(parts), (matcher, view)
        for view, parts in [("", whole), ("-callers", [(root + s[::-1], w) for s, w in above]),
                            ("-callees", [(root + s, w) for s, w in below])]:
            rows = [(row["depth"], row["name"], row["total_weight"], row["self_weight"])
                    for row in data(path, matcher, "--tree" + view)["rows"]]
            assert rows == model_tree(parts), (matcher, view)
