"""Every picture and export, read back by small parsers. tests/consumers has the real readers."""
import base64
import gzip
import hashlib
import json
import os
import re
from collections import Counter, defaultdict
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from export_inputs import HOSTILE, SHOP, SLOW_SHOP, busy_bundle, deepest_bundle, hostile_bundle
from harness import bundle_of, folded, parse_folded, pfopen

SVG = "{http://www.w3.org/2000/svg}"
LARGEST = 2**63 - 1


def export(path, option, *args):
    pfopen(path, option, "exported", "-f", *args)
    return Path("exported").read_bytes()


def flame_boxes(path, *args):
    """The rectangle of each frame, by tooltip."""
    root = ElementTree.fromstring(export(path, "--flamegraph", *args))
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= {
        "svg", "style", "g", "title", "rect", "text"}
    return {group[0].text: group[1].attrib for group in root if group[0:1] and
            group[0].tag == f"{SVG}title"}


def speedscope_stacks(path, *args):
    document = json.loads(export(path, "--speedscope", *args))
    frames, (profile,) = document["shared"]["frames"], document["profiles"]
    assert profile["endValue"] == sum(profile["weights"])
    stacks = Counter()
    for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
        stacks[";".join(frames[frame]["name"] for frame in stack)] += weight
    return stacks


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(data):
    message, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        message[key >> 3].append(value)
    return message


def pprof_stacks(path, *args):
    profile = fields(gzip.decompress(export(path, "--pprof", *args)))
    assert profile[6][0] == b""
    functions = {f[1][0]: profile[6][f[2][0]].decode() for f in map(fields, profile[5])}
    names = {f[1][0]: functions[fields(f[4][0])[1][0]] for f in map(fields, profile[4])}
    stacks = Counter()
    for sample in map(fields, profile[2]):
        frames, at = [], 0
        while at < len(sample[1][0]):
            location, at = varint(sample[1][0], at)
            frames.append(names[location])
        stacks[";".join(reversed(frames))] += sample[2][-1]
    return stacks


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.code = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem in ("script", "style"):
            self.code.append(data)


def html_stacks(path, *args):
    _style, text, _script = Page(export(path, "--html", *args).decode()).code
    data, stacks = json.loads(text), Counter()
    numbers = data["now"]["stacks"]
    for node, event, weight in zip(numbers[::5], numbers[1::5], numbers[4::5]):
        frames = []
        while node:
            frames.append(data["names"][data["nodes"][2 * node - 1]])
            node -= data["nodes"][2 * node - 2]
        if event == data["event"]:
            stacks[";".join(reversed(frames))] += weight
    return stacks


def sql_rows(path, *args):
    rows = re.findall(r"^  \(\d+, E'((?:[^'\\]|''|\\\\)*)', (\d+)\),?$",
                      pfopen(path, "--sql", *args).out, re.MULTILINE)
    return {re.sub(r"(['\\])\1", r"\1", name): int(value) for name, value in rows}


each_format = pytest.mark.parametrize("stacks_of", [speedscope_stacks, pprof_stacks, html_stacks])


@each_format
def test_stacks_arrive_whole(stacks_of):
    assert stacks_of(bundle_of(SHOP)) == parse_folded(SHOP)


@each_format
def test_the_matcher_and_rules_apply_and_leave_no_other_name_behind(stacks_of):
    assert stacks_of(bundle_of(SHOP), "{^parse$}", "--hide", "^serve$") == {
        "main;parse;malloc": 300, "main;parse": 200}
    written = Path("exported").read_bytes()
    if stacks_of is pprof_stacks:
        assert b"visit" not in gzip.decompress(written)
    else:
        assert b'"visit"' not in written


@each_format
def test_hostile_names_stay_text(stacks_of):
    assert stacks_of(hostile_bundle()) == {f"main;{name}": 1 for name in HOSTILE.values()}


@each_format
def test_the_deepest_stack_and_the_largest_weight_are_exact(stacks_of):
    deep = deepest_bundle()
    assert stacks_of(deep) == folded(deep)
    assert stacks_of(bundle_of(f"a;b {LARGEST - 1}\na 1\n")) == {"a;b": LARGEST - 1, "a": 1}


@each_format
@pytest.mark.parametrize("args, total", [
    ((), 80 * 250_000), (("--weight", "samples"), 80), (("--event", "page-faults"), 30)])
def test_one_event_is_weighed_as_asked(stacks_of, args, total):
    assert sum(stacks_of(busy_bundle(), *args).values()) == total


@pytest.mark.parametrize("stacks_of", [speedscope_stacks, html_stacks])
@pytest.mark.parametrize("args", [(), ("--threads",)])
def test_stacks_stand_under_their_program_or_thread(stacks_of, args):
    path = busy_bundle()
    assert stacks_of(path, "--weight", "samples", *args) == folded(path, *args)


@pytest.mark.parametrize("option", ["--pprof", "--speedscope"])
def test_stacks_too_large_to_spell_out_are_refused(option):
    chain = ";".join(["f"] * 65000)
    path = bundle_of("".join(f"{chain};leaf{i} 1\n" for i in range(1040)))
    assert "limit of 67108864 frames" in pfopen(path, option, "exported", status=1).err
    assert not Path("exported").exists()


def test_the_report_allows_only_its_own_script_and_style():
    page = Page(export(hostile_bundle(), "--html").decode())
    (policy,) = (attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs)
    style, _data, script = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in page.code)
    assert policy.startswith(
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}';")
    assert [attrs.get("src", attrs.get("href")) for _, attrs in page.tags
            if {"src", "href"} & set(attrs)] == ["data:,"]


def test_a_hostile_file_name_stays_text():
    path = bundle_of(SHOP).rename("<script>&.pfz")
    assert len(Page(export(path, "--html").decode()).code) == 3
    assert "<script>&.pfz" in ElementTree.fromstring(export(path, "--flamegraph")).itertext()


def test_flame_boxes_are_as_wide_as_their_share_and_sit_on_their_caller():
    boxes = flame_boxes(bundle_of(SHOP))
    whole, serve, parse, render = (boxes[tooltip] for tooltip in (
        "all (1000 samples, 100.00%)", "serve (600 samples, 60.00%)",
        "parse (500 samples, 50.00%)", "render (100 samples, 10.00%)"))
    assert float(parse["width"]) == pytest.approx(float(whole["width"]) / 2, abs=1)
    assert parse["x"] == serve["x"] and int(parse["y"]) < int(serve["y"])
    assert float(render["x"]) == pytest.approx(float(parse["x"]) + float(parse["width"]), abs=1)


def test_flame_shares_follow_relative_and_absolute():
    path = bundle_of(SHOP)
    assert "malloc (300 samples, 30.00%)" in flame_boxes(path, "{parse}")
    assert "malloc (300 samples, 60.00%)" in flame_boxes(path, "{parse}", "--relative")
    assert "all (2000 samples, 100.00%; +50.00 from 50.00%)" in flame_boxes(
        bundle_of(SHOP * 2), "--diff", path, "--absolute")


def test_flame_tooltips_hold_hostile_names_as_text():
    assert set(flame_boxes(hostile_bundle())) >= {
        f"{name} (1 sample, {100 / len(HOSTILE):.2f}%)" for name in HOSTILE.values()}


def test_a_differential_flame_graph_is_red_blue_and_grey():
    boxes = flame_boxes(bundle_of(SLOW_SHOP), "--diff", bundle_of(SHOP))

    def redness(tooltip):
        red, _, blue = bytes.fromhex(boxes[tooltip]["fill"][1:])
        return red - blue

    assert redness("render (350 samples, 35.00%; +25.00 from 10.00%)") > 50
    assert redness("walk (50 samples, 5.00%; -30.00 from 35.00%)") < -50
    assert abs(redness("malloc (302 samples, 30.20%; +0.20 from 30.00%, within noise)")) < 10
    assert "25.0% of the older profile is in stacks that are gone" in Path("exported").read_text()


def test_a_flame_graph_says_where_it_stops():
    assert b"only the outer 300 frames are drawn" in export(deepest_bundle(), "--flamegraph")
    assert f"a ({LARGEST} samples, 100.00%)" in flame_boxes(bundle_of(f"a {LARGEST}\n"))


def test_sql_rows_add_up_to_the_total():
    assert sql_rows(bundle_of(SHOP), "--top-n", 2) == {
        "malloc": 400, "visit": 350, "[rest]": 250, "Total": 1000}
    assert sql_rows(bundle_of("Total 3\nother 1\n")) == {"Total()": 3, "other": 1, "Total": 4}


def test_sql_holds_hostile_names_as_text():
    assert sql_rows(hostile_bundle()) == {
        "Total": len(HOSTILE), **dict.fromkeys(HOSTILE.values(), 1)}


@pytest.mark.parametrize("option, value", [
    *(("--sql-table", name) for name in ("", "a; DROP TABLE b", 'a"b', "1a", "a.", ".a", "a.b.c",
                                         "x" * 64)),
    *(("--sql-date", day) for day in ("", "today", "2026-02-30", "2026-1-1", "0000-01-01",
                                      "2026-01-01'")),
])
def test_a_bad_table_or_date_is_wrong_usage(option, value):
    done = pfopen(bundle_of(SHOP), "--sql", option, value, status=2)
    assert option in done.err and not done.out


def with_dot(script):
    """An environment in which dot is this shell script, or is absent."""
    Path("bin").mkdir()
    if script:
        Path("bin/dot").write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        Path("bin/dot").chmod(0o755)
    return {**os.environ, "PATH": str(Path("bin").resolve())}


@pytest.mark.parametrize("name, option", [
    ("g.svg", "-Tsvg"), ("G.PNG", "-Tpng"), ("$(touch pwned).pdf", "-Tpdf")])
def test_graphviz_gets_the_graph_and_only_the_format(name, option):
    path, env = bundle_of(SHOP), with_dot('echo "$@"; cat')
    pfopen(path, "--graph", "g.dot", env=env)
    pfopen(path, "--graph", name, env=env)
    assert Path(name).read_text() == f"{option}\n" + Path("g.dot").read_text()
    assert not Path("pwned").exists()


@pytest.mark.parametrize("script, words", [
    (None, "apt install graphviz"),
    ("echo half; echo 'no such format' >&2; exit 1", "no such format"),
    ("kill -9 $$", "signal 9"),
])
def test_without_a_working_graphviz_nothing_is_written(script, words):
    assert words in pfopen(bundle_of(SHOP), "--graph", "g.svg", env=with_dot(script), status=1).err
    assert not Path("g.svg").exists()


def test_a_rare_deep_stack_does_not_set_the_flame_graphs_height():
    deep = ";".join(f"f{level}" for level in range(100))
    picture = pfopen(bundle_of(f"main;work 999\n{deep} 1\n"), "--flamegraph", "-").out
    assert "only the outer 11 frames" in picture and ">f9 (" in picture and ">f10 (" not in picture


def test_stacks_that_went_by_chance_are_not_called_gone():
    def heading(gone):
        before = bundle_of(f"main;work 999\nmain;old {gone}\n")
        return pfopen(bundle_of("main;work 999\n"), "--diff", before, "--flamegraph", "-").out

    assert "gone" not in heading(2) and "50.0% of the older profile" in heading(999)


def test_a_flame_graph_is_not_written_under_a_pictures_name():
    assert ".svg" in pfopen(bundle_of("main 1\n"), "--flamegraph", "f.png", status=2).err
