"""Output appears whole or not at all, and harms nothing."""
import os
import pty
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from harness import PFBUNDLE, PFOPEN, bundle, folded, pfbundle, pfopen, run
from machine import limited, snapshot, traced

STACKS = {"main;work": 7, "main;rest": 5}
WITH_MAP = ("in.folded", "-o", "out.pfz", "--map", "out.map", "-f")


@pytest.fixture(autouse=True)
def recording(scratch_home):
    Path("in.folded").write_text("".join(f"{stack} {n}\n" for stack, n in STACKS.items()))


def old_outputs():
    for name in ("out.pfz", "out.map"):
        Path(name).write_text("old")
    return snapshot()


def shell(script, **options):
    return run("bash", "-c", script, PFBUNDLE, PFOPEN, **options)


def test_a_file_is_replaced_only_with_force_and_becomes_no_more_readable():
    before = old_outputs()
    os.chmod("out.pfz", 0o600)
    assert "-f" in pfbundle("in.folded", "-o", "out.pfz", status=1).err
    assert snapshot() == before
    pfbundle(*WITH_MAP)
    assert folded("out.pfz") == STACKS
    assert snapshot().keys() == before.keys()
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("out.pfz", "out.map")] == [0o600] * 2


@pytest.mark.parametrize("command", [
    "$0 in.folded -o in.folded", "$0 in.folded -o ./in.folded", "$0 in.folded -o hard",
    "$0 in.folded -o soft", "$0 soft -o in.folded", "$0 - -o in.folded <in.folded",
    "$0 in.folded -o - >>in.folded", "$0 in.folded -o out.pfz --map in.folded",
    "$0 in.folded --policy my.policy -o my.policy", "$0 folder -o folder/data",
])
def test_an_input_is_never_overwritten(command):
    os.link("in.folded", "hard")
    os.symlink("in.folded", "soft")
    Path("my.policy").write_text("extends = default\n")
    Path("folder").mkdir()
    Path("folder/data").write_text("part of a recording")
    before = snapshot()
    assert "also an input" in shell(command + " -f", status=1).err
    assert snapshot() == before


@pytest.mark.parametrize("target", ["victim", "absent"])
def test_a_link_is_replaced_and_not_followed(target):
    Path("victim").write_text("old")
    os.symlink(target, "out.pfz")
    pfbundle("in.folded", "-o", "out.pfz", status=1)
    pfbundle("in.folded", "-o", "out.pfz", "-f")
    assert not Path("out.pfz").is_symlink() and not Path("absent").exists()
    assert Path("victim").read_text() == "old"


@pytest.mark.parametrize("path, status, words", [
    ("absent/out.pfz", 1, "make the folder"), (".", 1, "directory"), ("", 2, "empty"),
    ("in.folded/out.pfz", 1, "Not a directory"), ("x" * 300, 1, "too long"),
])
def test_a_bad_output_path_is_found_before_the_input_is_read(path, status, words):
    assert words in pfbundle("-", "-o", path, stdin=b"\0 not a profile", status=status).err


def test_the_longest_file_name_works():
    pfbundle("in.folded", "-o", "x" * 255)
    assert folded("x" * 255) == STACKS


@pytest.mark.parametrize("first, second", [("same", "./same"), ("-", "/dev/stdout")])
def test_a_bundle_and_its_map_cannot_share_a_place(first, second):
    assert not pfbundle("in.folded", "-o", first, "--map", second, "-f", status=2).out
    assert not Path("same").exists()


@pytest.mark.parametrize("command", [
    "$0 in.folded -o - >got", "$0 in.folded -o /dev/stdout >got", "$0 in.folded -o /dev/fd/7 7>got",
    "$0 in.folded -o >(cat >got); wait $!",
    "mkfifo pipe; cat pipe >got & $0 in.folded -o pipe; wait",
])
def test_streams_need_no_force(command):
    shell(command)
    assert folded("got") == STACKS


def test_dev_null_takes_both_outputs():
    pfbundle("in.folded", "-o", "/dev/null", "--map", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


def test_binary_is_not_sent_to_a_terminal():
    master, slave = pty.openpty()
    with open(master), open(slave) as terminal:
        for path in ("-", os.ttyname(slave)):
            done = subprocess.run([PFBUNDLE, "in.folded", "-o", path], stdout=terminal,
                                  stderr=subprocess.PIPE, text=True)
            assert done.returncode == 1 and "terminal" in done.stderr


@pytest.mark.parametrize("ignores_sigpipe", [False, True])
def test_a_closed_pipe_ends_the_program_quietly_and_leaves_no_map(ignores_sigpipe):
    before = snapshot()
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        done = subprocess.run([PFBUNDLE, "in.folded", "-o", "-", "--map", "out.map"], stdout=pipe,
                              stderr=subprocess.PIPE, restore_signals=not ignores_sigpipe)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
    assert snapshot() == before


def test_closed_standard_streams_do_not_end_up_in_a_file():
    shell("$0 in.folded -o out.pfz <&- >&- 2>&-")
    assert folded("out.pfz") == STACKS
    assert "standard output" in shell("$1 out.pfz >&-", status=1).err


def test_a_full_disk_leaves_the_old_files():
    before = old_outputs()
    assert "free some space" in pfbundle(*WITH_MAP, status=1,
                                         **limited(resource.RLIMIT_FSIZE, 300)).err
    assert "No space" in pfbundle("in.folded", "-o", "/dev/full", "--map", "out.map", "-f",
                                  status=1).err
    assert snapshot() == before


def test_a_full_disk_leaves_nothing_in_a_redirection():
    old_outputs()
    shell("$0 in.folded -o - >>out.pfz", status=1, **limited(resource.RLIMIT_FSIZE, 100))
    assert Path("out.pfz").read_text() == "old"
    assert "No space" in shell(f"$1 {bundle('in.folded')} --hist >/dev/full", status=1).err


def test_no_bundle_is_streamed_when_its_map_cannot_be_written():
    assert not pfbundle("in.folded", "-o", "-", "--map", "out.map", status=1,
                        **limited(resource.RLIMIT_FSIZE, 1)).stdout


def test_a_full_disk_leaves_no_key():
    before = snapshot()
    assert not pfopen("--keygen", "-o", "key", status=1, **limited(resource.RLIMIT_FSIZE, 9)).out
    assert snapshot() == before


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_during_the_write_leaves_whole_files(name):
    before = old_outputs()
    done = traced(["-e", f"inject=fsync:signal={name}:when=1"], PFBUNDLE, *WITH_MAP, status=None)
    assert f"killed by {name}" in done.trace
    assert snapshot().keys() == before.keys()
    assert folded("out.pfz") == STACKS and Path("out.map").read_text() != "old"


def test_a_signal_before_the_write_leaves_the_old_files():
    before = old_outputs()
    os.mkfifo("pipe")
    with subprocess.Popen([PFBUNDLE, "pipe", *WITH_MAP]) as process, open("pipe", "w"):
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert snapshot() == before


@pytest.mark.parametrize("exists", [False, True])
def test_the_map_is_taken_back_when_the_bundle_cannot_be_put_in_place(exists):
    before = old_outputs() if exists else snapshot()
    done = traced(["-e", f"inject=renameat2:error=EIO:when={4 if exists else 2}",
                   "-e", "inject=/^(rename|link)(at)?$:error=EIO"], PFBUNDLE, *WITH_MAP, status=1)
    assert "cannot write out.pfz" in done.err
    assert snapshot() == before


@pytest.mark.parametrize("lacking", ["renameat2", "renameat2,/^link"])
def test_simple_file_systems_work(lacking):
    Path("out.pfz").write_text("old")
    done = traced(["-e", f"inject={lacking}:error=EINVAL"], PFBUNDLE, *WITH_MAP)
    assert "INJECTED" in done.trace
    assert folded("out.pfz") == STACKS
    assert sorted(snapshot()) == ["in.folded", "out.map", "out.pfz"]
