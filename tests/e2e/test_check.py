"""pfbundle --check judges the bytes of a finished file."""
import io
import json
import tarfile
from pathlib import Path

import pytest

from harness import (FIXTURES, ROOT, SHARED, bundle, contents, folded, needs_shared, pfbundle,
                     pfopen, run)
from keys import age_key
from test_policy import APP, redact, rules, script

DEMO = [FIXTURES / "perf/demo-dwarf.data", "--symfs", FIXTURES / "perf/root"]


def verdict(path, *options, status):
    report = json.loads(pfbundle("--check", path, "--json", *options, status=status).out)
    assert report["passed"] == (status == 0) == (not report["offences"])
    return [(offence["kind"], offence["text"]) for offence in report["offences"]]


def repacked(path, edit=None, after=b"", **header):
    with tarfile.open(fileobj=io.BytesIO(contents(path))) as tar:
        members = {entry.name: tar.extractfile(entry).read().decode() for entry in tar}
    if edit:
        edit(members)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, text in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            for key, value in header.items():
                setattr(entry, key, value)
            tar.addfile(entry, io.BytesIO(text.encode()))
    Path("repacked.pfz").write_bytes(run("zstd", stdin=archive.getvalue() + after).stdout)
    return "repacked.pfz"


def replacing(member, old, new, count=1):
    def edit(members):
        assert old in members[member]
        members[member] = members[member].replace(old, new, count)
    return edit


def appending(member, text):
    return lambda members: members.update({member: members.get(member, "") + text})


@pytest.mark.parametrize("options", [
    [], ["--policy", "strict"], ["--policy", "internal"], ["--set", "min-samples=9"],
    rules("pseudonym function a", "pseudonym program .", "hide function ^_start$"),
    ["--policy", ROOT / "policies/relay-example.policy", "--process", "shapes"],
])
def test_a_bundle_passes_the_policy_that_made_it(options):
    path = bundle(*DEMO, *options, "--note", "hello")
    assert verdict(path, *options, "--fatal-warnings", status=0) == []
    assert verdict(repacked(path), *options, status=0) == []
    assert verdict(path, "--policy", "internal", status=0) == []


@needs_shared
@pytest.mark.parametrize("policy", ["strict", "default", "internal"])
def test_bundles_of_real_files_pass(policy):
    checked = 0
    for folder in ("perf-data", "perf-script/inferno", "folded", "pprof", "sample"):
        for path in sorted(path for path in (SHARED / folder).iterdir() if path.is_file()):
            if pfbundle(path, "--policy", policy, "-fo", "a.pfz", status=None).returncode == 0:
                assert verdict("a.pfz", "--policy", policy, status=0) == [], path
                checked += 1
    assert checked > 20


def test_it_lists_what_the_file_holds():
    listing = pfbundle("--check", redact("--policy", "internal", "--note", "hello"), status=3).out
    held, _, offences = listing.partition("== Judged by the policy default ==")
    assert all(text in held for text in ("acme::place(int)", "libacme.so", "tenant-x", "hello"))
    assert "thread 'tenant-x'" in offences and "parameter lists" in offences
    assert "'main'" not in offences


def test_the_manifests_word_counts_for_nothing():
    forged = repacked(redact("--policy", "internal"),
                      replacing("manifest.json", "internal", "strict"))
    assert ("name", "the policy would not let out the thread 'tenant-x'") in verdict(
        forged, "--policy", "strict", status=3)
    preview = pfbundle(forged, "--preview").out
    assert "second" in preview and "--check" in preview
    assert "second" not in pfbundle("in.txt", "--preview").out


def renumber(members):
    members["threads.tsv"] = members["threads.tsv"].replace("thread-1", "thread-7")


@pytest.mark.parametrize("edit, kind, words", [
    (appending("perf.data", "SECRET"), "member", "perf.data"),
    (replacing("manifest.json", '"run": {', '"host": 1, "run": {'), "key", "host"),
    (replacing("manifest.json", '"run": {', '"run": {"host": true,'), "key", "host"),
    (replacing("manifest.json", '"unit"', '"host": null, "unit"'), "key", "host"),
    (replacing("manifest.json", '"default"', '"SECRET"'), "key", "SECRET"),
    (replacing("manifest.json", '"parameters"', '"SECRET"'), "flag", "SECRET"),
    (replacing("manifest.json", '"run": {', '"run": {"arch": "SECRET",'), "name", "SECRET"),
    (replacing("manifest.json", '"run": {', '"run": {"duration_ns": 1234567,'), "policy", "round"),
    (replacing("manifest.json", "}\n  ]", '}, {"name": "SECRET"}]'), "row", "SECRET"),
    (replacing("modules.tsv", "\n", "\tpath\n", -1), "column", "path"),
    (replacing("modules.tsv", "system\n", "system\tSECRET\n"), "column", "more columns"),
    (replacing("modules.tsv", "system\n", "system,SECRET\n"), "flag", "SECRET"),
    (replacing("frames.tsv", "\timported", "\tSECRET"), "flag", "SECRET"),
    (replacing("frames.tsv", "\t\n", "\t0x7f1234\n"), "row", "frames.tsv: from line 2"),
    (appending("frames.tsv", "SECRET\t0\timported\t\t\n"), "row", "SECRET"),
    (appending("modules.tsv", "SECRET\t\t\n"), "row", "SECRET"),
    (appending("threads.tsv", "\tSECRET\t\n"), "row", "SECRET"),
    (appending("stacks.tsv", "1\t1\t0\t1 1 1\t0\t\n"), "row", "stacks.tsv"),
    (renumber, "name", "thread-7"),
])
def test_offences(edit, kind, words):
    found = verdict(repacked(redact(), edit), status=3)
    assert any(kind == one and words in text for one, text in found), found


@pytest.mark.parametrize("options", [{"after": b"SECRET"}, {"uname": "alice"}, {"mtime": 17},
                                     {"pax_headers": {"comment": "SECRET"}}])
def test_other_bytes_in_the_archive_offend(options):
    assert {kind for kind, _ in verdict(repacked(redact(), **options), status=3)} == {"bytes"}


@pytest.mark.parametrize("tail", [b"SECRET", b"\x50\x2a\x4d\x18\x06\0\0\0SECRET", None])
def test_bytes_after_the_compressed_data_offend(tail):
    path = redact()
    path.write_bytes(path.read_bytes() + (tail or run("zstd", stdin="SECRET").stdout))
    assert {kind for kind, _ in verdict(path, status=3)} == {"bytes"}


def test_an_encrypted_bundle_needs_its_key_and_no_message():
    path = redact("-r", age_key("key"), "--armor")
    pfbundle("--check", path, status=1)
    assert verdict(path, "-i", "key", status=0) == []
    path.write_text("SECRET\n" + path.read_text())
    assert verdict(path, "-i", "key", status=3)[0][0] == "bytes"


def test_what_cannot_be_read_is_no_verdict():
    Path("cut.pfz").write_bytes(redact().read_bytes()[:-9])
    for path in ("cut.pfz", "in.txt", DEMO[0], "absent"):
        assert pfbundle("--check", path, status=1).out == ""
    pfbundle("--check", status=2)
    pfbundle("--check", "cut.pfz", "-o", "out.pfz", status=2)


def test_pfopen_warns_of_an_unknown_member():
    assert "member" not in pfopen(redact(), "--hist").err
    assert "unknown member 'perf.data'" in pfopen(
        repacked(redact(), appending("perf.data", "x")), "--hist").err


@pytest.mark.parametrize("policy", ["strict", "internal"])
@pytest.mark.parametrize("rule", [
    "drop function [0-9a-f]{2}$", "hide function act", "fold function \\d", "hide function .",
    "drop thread read", "fold thread .", "fold program .", "drop program .", "drop program gram"])
def test_a_rule_finds_nothing_to_do_in_its_own_bundle(rule, policy):
    options = ["--policy", policy, "--set", "threads=numbers",
               *rules(rule, "pseudonym function ^main$", "drop function ^login$")]
    path = redact(*options)
    assert not verdict(path, *options, status=0)
    assert contents(bundle(path, *options)) == contents(path)


@pytest.mark.parametrize("rule", ["hide function ^fn-", "hide function .", "drop thread thread-1"])
def test_a_rule_that_is_meant_for_a_label_meets_it(rule):
    assert verdict(redact(*rules("pseudonym function ^main$")), *rules(rule), status=3)


def test_a_real_thread_is_judged_whatever_its_name():
    path = bundle(script([(1, "thread-1", [("main", APP)])]), *rules("drop thread read"))
    assert folded(path) == {"[program];[redacted]": 1}
