"""Recordings that perf makes here and now, judged by `perf script`."""
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from binaries import compiled
from harness import (ROOT, bundle, contents, folded, info, need, need_perf, pfbundle, pfopen,
                     record, run)

pytestmark = pytest.mark.live
SHAPES = (ROOT / "tests/workloads/shapes.c").read_text()
FLAGS = {"dwarf": ["-fomit-frame-pointer"], "fp": ["-fno-omit-frame-pointer"]}


def shapes(mode="dwarf", path="shapes"):
    return compiled(SHAPES, path, "-O2", "-g", "-pthread", "-fno-ipa-cp", "-fno-ipa-sra",
                    *FLAGS[mode])


def record_shapes(mode="dwarf", *options):
    return record(shapes(mode).path, "1000", event="cpu-clock:u",
                  options=("-F", "1999", "--call-graph", mode, *options))


def comparable(frames):
    """A stack with one spelling for unnamed code, and without the words that are not code."""
    names = [re.sub(r"^\[.*\]$|.*\+0x\w+$", "?", name) for name in frames]
    while len(names) > 1 and names[0] == "?":
        names.pop(0)
    # perf names a signal trampoline, and in dwarf mode a PLT stub, by what lies before it.
    return tuple(re.sub(r"^__restore_rt$|^_init$|.*@plt$", "?", name) for name in names)


def ours(path):
    stacks = Counter()
    for stack, count in folded(path).items():
        stacks[comparable(stack.split(";")[1:])] += count
    return stacks


def perfs(recording):
    """The tid keeps a sample in the text even where perf finds no frame for it."""
    text = run("perf", "script", "-i", recording, "--no-inline", "-F", "tid,ip,sym").out
    return Counter(comparable(reversed(re.findall(r"^\t *\w+ (.*)$", sample, re.M)))
                   for sample in text.split("\n\n") if sample.strip())


@pytest.mark.parametrize("mode", FLAGS)
def test_known_shapes_have_the_stacks_that_perf_script_gives(mode):
    recording = record_shapes(mode)
    found, expected = ours(bundle(recording, "--no-inline")), perfs(recording)
    assert found.total() == expected.total()
    assert (found & expected).total() >= 0.99 * expected.total(), expected - found
    paths = ["main;recursion;(descend;){6}bottom", "main;sorting;sort_numbers;.*;compare",
             "main;growing;with_alloca;checksum", "send_signal;.*;on_signal;handle",
             "worker_main;worker_step;checksum", "main;forking;child_main;checksum",
             "main;clocks;read_clock;.*clock_gettime.*;."]
    for path in paths if mode == "dwarf" else ["main;recursion;(descend;){5}", "worker_main;"]:
        assert any(re.search(path, ";".join(stack)) for stack in found), path


@pytest.mark.parametrize("option", ["-z", "--threads"])
def test_perfs_own_compression_and_threads(option):
    need_perf()
    if option not in run("perf", "record", "-h", status=None).err:
        pytest.skip(f"this perf has no {option}")
    recording = record_shapes("dwarf", option)
    found, expected = ours(bundle(recording, "--no-inline")), perfs(recording)
    assert found.total() == expected.total()
    assert (found & expected).total() >= 0.99 * expected.total()


def test_a_real_recording_gives_the_same_bytes_for_any_jobs():
    recording = record_shapes()
    assert len({contents(bundle(recording, "--jobs", jobs)) for jobs in (1, 2, 8)}) == 1


def test_a_stripped_program_with_its_debug_file_gives_the_same_histogram():
    def histogram(path, *options):
        return pfopen(path, "--hist", "--csv", "--top-n", "1000", *options).out

    recording = record_shapes("dwarf", "--no-buildid-cache")
    whole = bundle(recording, "--no-inline")
    Path("debug").mkdir()
    run("objcopy", "--only-keep-debug", "shapes", "debug/shapes.debug")
    run("strip", "shapes")
    stripped = bundle(recording, "--no-inline")
    assert "descend" in histogram(whole) and "descend" not in histogram(stripped)
    assert histogram(stripped, "--debug-dir", "debug") == histogram(whole)


def test_a_running_containers_files_are_read_through_proc():
    need_perf()
    need("unshare")
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("no permission to make a mount namespace")
    shapes(path="outside/shapes")
    Path("inside").mkdir()
    script = "mount -t tmpfs none inside && mv outside/shapes inside && echo && " \
             "exec inside/shapes 200000"
    env = {"PATH": "/usr/bin:/bin", "HOME": os.getcwd()}
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script], env=env,
                          stdout=subprocess.PIPE, start_new_session=True) as container:
        try:
            container.stdout.readline()
            children = Path(f"/proc/{container.pid}/task/{container.pid}/children")
            while not (child := children.read_text().strip()):
                assert container.poll() is None
            pfbundle("--record", "-p", child, "--duration", "1", "-o", "out.pfz", env=env)
        finally:
            os.killpg(container.pid, 9)
    assert not os.listdir("inside")
    assert any(stack.endswith("child_main;checksum") for stack in folded("out.pfz"))


def test_kernel_frames_have_the_names_that_perf_gives():
    recording = record("dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=200000",
                       options=("-g",))
    path = bundle(recording, "--policy", "internal")
    if info(path)["events"][0]["name"].endswith(":u"):
        pytest.skip("no permission to profile the kernel")
    text = run("perf", "script", "-i", recording, "-G", "-F", "ip,sym").out
    expected = Counter(re.findall(r"^ *ffff\w+ (\w+)$", text, re.M))
    leaves = Counter()
    for stack, count in folded(path).items():
        leaves[stack.rsplit(";", 1)[1]] += count
    assert (leaves & expected).total() >= 0.99 * expected.total() > 0
