"""Graphviz reads --graph, and draws it."""
from pathlib import Path
from xml.etree import ElementTree

import pytest

from export_inputs import HOSTILE, SHOP, hostile_bundle
from harness import bundle_of, pfopen, run


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("name, start", [("g.png", b"\x89PNG"), ("g.pdf", b"%PDF")])
def test_pictures(name, start):
    pfopen(bundle_of(SHOP), "--graph", name)
    assert Path(name).read_bytes().startswith(start)


def test_the_picture_is_what_dot_makes_of_the_text():
    path = bundle_of(SHOP)
    pfopen(path, "--graph", "g.dot")
    pfopen(path, "--graph", "g.svg")
    drawn = run("dot", "-Tsvg", "g.dot")
    assert not drawn.err and drawn.stdout == Path("g.svg").read_bytes()
    words = texts(drawn.stdout)
    assert "100" in words[words.index("main") + 1] and "40" in words[words.index("malloc") + 1]


def test_hostile_names():
    pfopen(hostile_bundle(), "--graph", "g.svg")
    assert set(texts(Path("g.svg").read_bytes())) >= set(HOSTILE.values())
