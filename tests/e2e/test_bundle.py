"""The bundle format: what is written, and what the reader makes of other people's files."""
import io
import json
import re
import struct
import tarfile
from collections import Counter
from pathlib import Path

import pytest

import second_reader
from harness import (FIXTURES, PFOPEN, ROOT, bundle, bundle_of, contents, folded, info, need,
                     parse_folded, pfbundle, pfopen, run)
from machine import memory_cap

GOLDEN = FIXTURES / "bundle"
TEXT = "main;parse 5\nmain;parse;read 2\nmain;write 1\n"
MEMBERS = {
    "manifest.json": '{"pfz_format": 1, "events": [{"name": "e", "samples": 3, "weight": 3}]}',
    "threads.tsv": "program\tname\tflags\napp\t\t\n",
    "modules.tsv": "name\tbuild_id\tflags\napp\t00ff\tprogram\n",
    "frames.tsv": "name\tmodule\torigin\tflags\tstart\nmain\t1\tsymbol\t\t\nwork\t0\tjit\t\t\n",
    "stacks.tsv": "event\tthread\tpop\tpush\tsamples\tweight\n1\t1\t0\t1 2\t2\t\n1\t1\t1\t\t1\t\n",
}
STACKS = {"app;main;work": 2, "app;main": 1}


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, text in members:
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


def saved(data, *zstd_options):
    Path("made.pfz").write_bytes(run("zstd", "-1c", *zstd_options, stdin=data).stdout)
    return "made.pfz"


def edited(member, old, new):
    assert old in MEMBERS[member]
    return saved(tar_of({**MEMBERS, member: MEMBERS[member].replace(old, new, 1)}.items()))


def refusal(path):
    done = pfopen(path, "--folded", status=1, **memory_cap())
    assert not done.out and done.err.count("error:") == 1
    return done.err


def test_stock_tools_show_plain_text_and_no_metadata():
    path = bundle_of(TEXT)
    with tarfile.open(fileobj=io.BytesIO(contents(path))) as archive:
        assert archive.getnames() == list(MEMBERS)
        assert {(m.mode, m.uid, m.gid, m.uname, m.gname, m.mtime) for m in archive} == {
            (0o644, 0, 0, "", "", 0)}
    assert "\nparse\t" in run("tar", "--zstd", "-xOf", path).out
    assert "XXH64" in run("zstd", "-l", path).out


def test_the_specification_shows_real_rows_and_every_kind_of_removal():
    spec = (ROOT / "docs/reference/format.md").read_text()
    files = second_reader.members(bundle_of(TEXT).read_bytes())
    for line in (files["frames.tsv"] + files["stacks.tsv"]).splitlines():
        assert line.split() in [shown.split() for shown in spec.splitlines()]
    for source, key in [("removal.c", r'= \{ "([^"]+)"'), ("about.c", r'= "([^"]+)"')]:
        words = re.findall(key, (ROOT / "src/profile" / source).read_text())
        assert words and [word for word in words if f"{word}`" not in spec] == []


def test_encryption_pads_so_that_near_sizes_look_alike():
    key = pfopen("--keygen", "-o", "key").out.strip()
    paths = [bundle_of(TEXT, "-r", key, "--note", "abcdefghijkl"[:n]) for n in range(1, 12, 2)]
    assert len({path.stat().st_size for path in paths}) <= 2
    plain = run("age", "-d", "-i", "key", paths[0]).stdout
    assert "\nparse\t" in run("tar", "--zstd", "-xO", stdin=plain).out


@pytest.mark.parametrize("name", ["plain.pfz", "encrypted.pfz", "message.txt"])
def test_golden_bundles_open_as_they_always_have(name):
    key = GOLDEN / "test-identity.txt"
    manifest, stacks = second_reader.read((GOLDEN / name).read_bytes(), key)
    assert len(manifest["events"]) == 2
    for event in manifest["events"]:
        options = (GOLDEN / name, "-i", key, "--event", event["name"], "--folded", "--threads")
        assert pfopen(*options).out == (GOLDEN / f"{event['name']}.folded").read_text()
        theirs = Counter()
        for stack in stacks:
            if stack.event.decode() == event["name"]:
                names = [stack.program + b"/" + stack.thread, *(f.name for f in stack.frames)]
                theirs[b";".join(names).decode()] += stack.weight
        assert theirs == parse_folded(pfopen(*options).out)
    shown = info(GOLDEN / name, "-i", key)
    assert [(e["name"], e["samples"], e["weight"]) for e in shown["events"]] == [
        ("cpu-clock", 100, 100000123), ("page-faults", 9, 9)]
    assert shown["quality"]["lost"] == 7


@pytest.mark.parametrize("name", ["plain.pfz", "encrypted.pfz", "message.txt"])
def test_a_golden_bundle_is_an_input_and_loses_nothing_on_the_way(name):
    again = bundle(GOLDEN / name, "-i", GOLDEN / "test-identity.txt", "--policy", "internal")
    old_manifest, old_stacks = second_reader.read((GOLDEN / "plain.pfz").read_bytes())
    manifest, stacks = second_reader.read(again.read_bytes())
    assert stacks == old_stacks
    assert all(manifest[key] == value for key, value in old_manifest.items())


def test_a_bundle_that_was_unpacked_and_packed_again_opens():
    need("tar")
    Path("parts").mkdir()
    path = bundle_of(TEXT)
    run("tar", "--zstd", "-xf", path, "-C", "parts")
    run("tar", "--zstd", "-cf", "again.pfz", "-C", "parts", ".")
    assert folded("again.pfz") == folded(bundle("again.pfz")) == parse_folded(TEXT)
    assert pfopen("-", "--folded", stdin=contents(path)).out == TEXT


def test_what_later_versions_may_add_is_ignored():
    manifest = {**json.loads(MEMBERS["manifest.json"]), "new": [1], "policy": {"removed": ["new"]}}
    manifest["events"][0].update(new=1, unit="new")
    members = {name: text.replace("\n", "\tnew\n") for name, text in MEMBERS.items()}
    members["frames.tsv"] = members["frames.tsv"].replace("jit\t", "new\tnew,inline")
    members.update({"manifest.json": json.dumps(manifest), "../new.bin": "\0"})
    assert folded(saved(tar_of(reversed(members.items())))) == STACKS


def test_a_name_cannot_pass_a_policy_by_claiming_to_be_a_marker():
    path = edited("frames.tsv", "work\t0\tjit", "secret\t0\tmarker")
    assert b"secret" not in contents(bundle(path, "--policy", "strict", "--set", "min-samples=1"))


def test_a_newer_format_says_to_upgrade():
    path = saved(tar_of([("manifest.json", '{"pfz_format": 2, "events": "changed"}')]))
    assert "upgrade" in refusal(path)
    assert "upgrade" in pfbundle(path, "--preview", status=1).err


@pytest.mark.parametrize("member, old, new, words", [
    ("manifest.json", "}]}", "}]", "manifest.json: line 1"),
    ("manifest.json", "pfz_format", "other", "not a bundle"),
    ("manifest.json", '"samples": 3', '"samples": -3', '"samples"'),
    ("manifest.json", '"samples": 3', '"samples": "3"', '"samples"'),
    ("manifest.json", '"samples": 3', '"samples": 4', "do not add up"),
    ("manifest.json", '"name": "e"', '"name": "\\\\e"', '"name"'),
    ("manifest.json", "}]", '}, {"name": "e"}]', "one name"),
    ("manifest.json", "}]", "}, 1]", '"events"'),
    ("threads.tsv", "program", "programme", "threads.tsv: line 1"),
    ("threads.tsv", "app\t\t", "app\t", "line 2: a column is missing"),
    ("threads.tsv", "app", "a\\x00p", "line 2: a name"),
    ("threads.tsv", "app", "a\0p", "line 2: a name"),
    ("modules.tsv", "00ff", "../../etc", "build-id"),
    ("frames.tsv", "main\t1", "main\t2", "frames.tsv: line 2: it refers"),
    ("frames.tsv", "jit\t\t", "jit\t\t12", "line 3: a function's start"),
    ("stacks.tsv", "1 2", "1 3", "stacks.tsv: line 2: it refers"),
    ("stacks.tsv", "1 2", "0", "line 2: it refers"),
    ("stacks.tsv", "1 2", "1  2", "line 2: a number"),
    ("stacks.tsv", "\n1\t1\t0", "\n2\t1\t0", "an event"),
    ("stacks.tsv", "\n1\t1\t0", "\n1\t2\t0", "line 2: it refers"),
    ("stacks.tsv", "1\t1\t1\t", "1\t1\t3\t", "line 3: it pops"),
    ("stacks.tsv", "\t2\t\n", "\t-2\t\n", "line 2: a number"),
    ("stacks.tsv", "\t2\t\n", f"\t{2 ** 64 + 2}\t\n", "line 2: a number"),
    ("stacks.tsv", "\t\t1\t\n", "\t\t1\t", "line 3: the line is cut short"),
])
def test_a_fault_is_placed(member, old, new, words):
    message = refusal(edited(member, old, new))
    assert words in message and "hint:" in message


def test_each_member_is_there_exactly_once():
    members = list(MEMBERS.items())
    assert folded(saved(tar_of(members))) == STACKS
    assert "stacks.tsv is missing" in refusal(saved(tar_of(members[:-1])))
    assert "twice" in refusal(saved(tar_of(members + members[-1:])))


@pytest.mark.parametrize("data, words", [
    (b"", "empty"),
    (b"PERFILE2" + bytes(200), "pfbundle FILE -o"),
    (TEXT.encode(), "pfbundle FILE -o"),
    (b"# key\nAGE-SECRET-KEY-1QQQQ\n", "-i"),
    (tar_of([("other", "archive")]), "not a bundle"),
], ids=["empty", "recording", "text", "key", "tar"])
def test_a_wrong_file_gets_the_next_step(data, words):
    Path("wrong").write_bytes(data)
    message = refusal("wrong")
    assert "wrong: " in message and words in message


def test_a_folder_and_trailing_bytes_are_refused():
    assert "folder" in refusal(Path.cwd())
    Path("longer").write_bytes(bundle_of(TEXT).read_bytes() + b"more")
    assert "hint: copy" in refusal("longer")


def bushy_tree():
    """More nodes than the limit, and as many of them with siblings as the text has room for."""
    rows = ["1\t1\t0\t1\t0\t\n"]
    for i in range(2100):
        rows.append(f"1\t1\t{8000 if i else 0}\t{'2 ' if i else ''}{'1 ' * 7999}1\t0\t\n")
    return "".join(rows)


@pytest.mark.parametrize("member, old, make, words", [
    ("manifest.json", "{", lambda: "{" + " " * 2 ** 22, "4 MiB"),
    ("manifest.json", "[", lambda: "[" + "".join(f'{{"name": "{i}"}},' for i in range(4096)),
     "4096 events"),
    ("threads.tsv", "app\t\t\n", lambda: "\t\t\n" * (2 ** 20 + 1), "1048576 rows"),
    ("frames.tsv", "main", lambda: "x" * (2 ** 20 + 1), "bytes in one name"),
    ("frames.tsv", "main", lambda: "x" * 2 ** 23, "bytes in one name"),
    ("stacks.tsv", "1 2", lambda: "1 " * 2 ** 16 + "2", "65536 frames"),
    ("stacks.tsv", "1\t1\t0\t1 2\t2\t\n", bushy_tree, "16777216 call-tree nodes"),
    ("stacks.tsv", "\t2\t\n", lambda: f"\t{2 ** 63}\t\n", "total"),
])
def test_a_limit_of_the_contents_is_named(member, old, make, words):
    message = refusal(edited(member, old, make()))
    assert "limit" in message and words in message


def test_a_limit_of_the_wrapping_is_named():
    assert "1024 members" in refusal(saved(tar_of((str(i), "") for i in range(1025))))
    assert "window" in refusal(saved(tar_of(MEMBERS.items()), "--long=28"))
    run_of_zeros = struct.pack("<I", 2 ** 17 << 3 | 2)
    Path("bomb").write_bytes(b"\x28\xb5\x2f\xfd\x00\x88" + run_of_zeros * 100000)
    assert "256 MiB" in refusal("bomb")
    with open("huge", "wb") as file:
        file.truncate(2 ** 32)
    assert "128 MiB" in refusal("huge")
    assert "limit" in refusal("/dev/zero")


def test_pfopen_holds_no_reader_of_recordings():
    symbols = run("nm", PFOPEN).out
    assert "pfz_bundle_open" in symbols
    assert "pfz_perf_read" in run("nm", PFOPEN.with_name("pfbundle")).out
    assert re.findall(r"pfz_(?:perf|unwind|read_file|redact\b)\w*", symbols) == []
