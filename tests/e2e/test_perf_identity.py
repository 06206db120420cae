"""Whether the file that names code is the one that ran, and what is said when that is unknown."""
import gzip
import os
import resource
import shutil
import struct
import time
from collections import Counter
from pathlib import Path

import pytest

from binaries import compiled, stacks_of
from harness import PFBUNDLE, bundle, folded, info, need, pfbundle, record, run
from machine import limited, need_plain_build
from perfwriter import TEXT, USER, Recording

SPIN = """
#include <time.h>
volatile long sink;
__attribute__((noinline)) void %s(void) {
    while (clock() < CLOCKS_PER_SEC / 12) for (int i = 0; i < 100000; i++) sink += i;
}
int main(void) { %s(); return 0; }
"""
HERE = {"host": os.uname().nodename, "release": os.uname().release, "arch": os.uname().machine}


def built(function, path, **options):
    return compiled(SPIN % (function, function), path, "-O1", "-fno-omit-frame-pointer", **options)


def leaves(path):
    return {stack.split(";")[-1] for stack in folded(path)}


def advice(path):
    return {row["key"] for row in info(path)["advice"]}


def in_every_form(recording):
    shutil.copy(recording, "copy.data")
    Path("copy.gz").write_bytes(gzip.compress(recording.read_bytes(), 1))
    return [bundle(recording), bundle("copy.data"), bundle("copy.gz"),
            bundle("-", stdin=recording.read_bytes())]


@pytest.mark.live
@pytest.mark.parametrize("options", [(), ("-B",)], ids=["listed", "no-build-ids"])
@pytest.mark.parametrize("install", ["mv", "cp"])
def test_each_of_two_builds_at_one_path_has_its_own_names_or_none(install, options):
    built("old_parse", "srv")
    built("new_render", "next")
    recording = record("sh", "-c", f"./srv; {install} next srv; ./srv", options=("-g", *options))
    rows = run("perf", "script", "-i", recording, "-G", "-F", "pid,ip,dso").out.splitlines()
    in_first, in_second = Counter(row.split()[0] for row in rows if row.endswith("/srv)")).values()
    for path in in_every_form(recording):
        stacks = folded(path)
        old, new = (sum(count for stack, count in stacks.items() if stack.endswith(leaf))
                    for leaf in ("[srv]", "new_render"))
        assert old == in_first and 0 < new <= in_second and "replaced" in advice(path)


@pytest.mark.live
def test_libc_keeps_its_names_when_a_later_perf_links_it_into_its_cache():
    built("old_parse", "srv")
    recording = record("./srv", options=("--call-graph", "dwarf", "-z"))
    before = folded(bundle(recording))
    assert any("__libc_start_main" in stack for stack in before)
    libc = Path(run("cc", "-print-file-name=libc.so.6").out.strip())
    changed = libc.stat().st_ctime_ns
    record("/bin/true", options=("--buildid-all",), output="later.data")
    if run("lsattr", "-v", libc, status=None).returncode:
        pytest.skip("libc's file system has no inode generations")
    if libc.stat().st_ctime_ns == changed:
        pytest.skip("perf does not link libc here")
    assert folded(bundle(recording)) == before


@pytest.mark.live
@pytest.mark.parametrize("overwrite", [shutil.copy, shutil.copy2], ids=["cp", "cp-p"])
def test_a_file_that_is_overwritten_later_names_nothing_in_any_form(overwrite):
    built("old_parse", "srv")
    built("new_render", "next")
    recording = record("./srv", options=("-g", "-z"))
    for path in in_every_form(recording):
        assert "old_parse" in leaves(path) and "unverified-files" not in advice(path)
    overwrite("next", "srv")
    for path in in_every_form(recording):
        assert "new_render" not in leaves(path) and "replaced" in advice(path)


def test_a_gperftools_profile_takes_no_names_from_a_later_build():
    program = built("old_parse", "srv")
    built("new_render", "next")
    Path("cpu.prof").write_bytes(
        struct.pack("<11Q", 0, 3, 0, 10000, 0, 7, 1, program.functions["old_parse"][0] + TEXT,
                    0, 1, 0) +
        f"{TEXT:x}-{TEXT + 0x10000:x} r-xp 0 00:00 {program.path.stat().st_ino} "
        f"{program.path.resolve()}\n".encode())
    assert leaves(bundle("cpu.prof")) == {"old_parse"}
    piped = Path("cpu.prof").read_bytes()
    assert leaves(bundle("-", stdin=piped)) == {"[srv]"}
    assert leaves(bundle("-", "--symfs", "/", stdin=piped)) == {"old_parse"}
    time.sleep(0.02)
    shutil.copy2("next", "srv")
    assert leaves(bundle("cpu.prof")) == {"[srv]"}


@pytest.mark.live
def test_the_same_build_keeps_its_names_when_touched_or_installed_again(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    built("old_parse", "srv")
    recording = record("./srv", options=("-g",))
    time.sleep(0.02)
    os.utime("srv")
    assert "old_parse" in leaves(bundle(recording))
    os.rename(shutil.copy("srv", "next"), "srv")
    assert "old_parse" in leaves(bundle(recording))


def test_on_another_machine_the_list_names_only_the_last_build_of_a_path():
    program = built("new_render", "root/opt/srv", recorded_as="/opt/srv")
    data = Recording()
    data.build_id("/opt/srv", program.build_id)
    for pid, inode in ((100, 7), (101, 8)):
        data.fork(pid, 99)
        program.start(data, pid, build_id="", inode=inode)
        data.sample(pid, program.chain("main", "new_render"), count=inode)
        data.round()
        data.round()
    assert stacks_of(data, root="root") == {"srv;[srv];[srv]": 7, "srv;main;new_render": 8}


def test_a_path_with_two_listed_builds_takes_neither():
    program, data = built("old_parse", "srv"), Recording()
    data.build_id(program.recorded_as, program.build_id)
    data.build_id(program.recorded_as, "ab" * 20)
    program.start(data, build_id="")
    data.sample(100, program.chain("main"))
    assert stacks_of(data, root=None) == {"srv;[truncated];[srv]": 1}


def test_a_file_that_nothing_vouches_for_is_named_and_counted():
    program, data = built("old_parse", "srv"), Recording(**HERE)
    data.now = (time.monotonic_ns() + 10**15)  # of a boot that lasted longer than this one
    program.start(data, build_id="", inode=program.path.stat().st_ino)
    data.sample(100, program.chain("main", "old_parse"))
    *files, piped = in_every_form(data.write())
    assert "old_parse" not in leaves(piped)  # a pipe has no date either
    for path in files:
        assert folded(path) == {"srv;main;old_parse": 1}
        assert info(path)["quality"]["unverified_files"] == 1
    assert "could not be verified" in pfbundle("perf.data", "-o", "out.pfz").err


def test_a_deleted_program_keeps_its_name_and_takes_none_from_its_successor():
    program, data = built("new_render", "srv"), Recording()
    data.build_id(program.recorded_as, program.build_id)
    data.start(100, f"{program.recorded_as} (deleted)", name="srv")
    data.mmap(100, 0x10000, 0x1000, "/opt/libold.so.3 (deleted)")
    data.mmap(100, 0x20000, 0x1000, "/opt/ffiXq3Zk (deleted)")
    data.sample(100, [USER, 0x20010, 0x10010, program.at("new_render")])
    path = bundle(data.write())
    assert folded(path) == {"srv;[srv];[libold.so.3];[unknown]": 1} and "replaced" in advice(path)


def test_a_binary_that_may_not_be_read_is_not_called_missing():
    program, data = built("old_parse", "srv"), Recording()
    program.start(data)
    data.sample(100, program.chain("main"))
    program.path.chmod(0)
    plain_user = []
    if not os.geteuid():
        need("setpriv")
        plain_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    done = run(*plain_user, PFBUNDLE, data.write(), "-o", "out.pfz")
    assert "Permission denied" in done.err and "on the machine that recorded" not in done.err
    assert info("out.pfz")["quality"]["unreadable_files"] == 1


def test_too_few_descriptors_never_cost_names_in_silence():
    need_plain_build()
    program, data = built("old_parse", "srv"), Recording()
    program.start(data)
    data.sample(100, program.chain("main"))
    runs = [pfbundle(data.write(), "--preview", status=None,
                     **limited(resource.RLIMIT_NOFILE, most)) for most in range(4, 12)]
    assert any("ulimit -n" in done.err for done in runs) and not runs[-1].returncode
    assert not any("[srv]" in done.out for done in runs)


@pytest.mark.parametrize("attached", [False, True])
def test_a_programs_code_keeps_its_names_when_moved_to_anonymous_memory(attached):
    program, data = built("crunch", "srv"), Recording()
    start, size = program.at("crunch", 0), program.functions["crunch"][1]
    if attached:
        data.mmap(100, TEXT, start - TEXT, program.recorded_as, build_id=program.build_id)
    else:
        program.start(data)
        data.mmap(100, start, size, "//anon", executable=False)
    data.mmap(100, start, size, "//anon")
    if attached:
        data.mmap(100, start + size, 0x1000, program.recorded_as, start + size - TEXT,
                  program.build_id)
    data.sample(100, program.chain("main", "crunch"))
    assert stacks_of(data, root=None) == {"srv;main;crunch": 1}


def test_anonymous_code_in_the_place_of_a_library_is_not_that_library():
    library, data = built("crunch", "libx.so"), Recording()
    data.mmap(100, 0x10000, 0x1000, "/opt/app")
    data.mmap(100, TEXT, 0x100000, library.recorded_as, build_id=library.build_id)
    data.mmap(100, TEXT, 0x10000, "//anon")
    data.sample(100, library.chain("crunch"))
    assert [stack.split(";")[-1] for stack in stacks_of(data, root=None)] == ["[jit]"]


def test_a_perf_map_names_a_mapped_file_that_is_not_elf():
    program, data = built("crunch", "root/srv", recorded_as="/srv"), Recording()
    Path("root/tmp").mkdir()
    Path("root/Lib.bin").write_bytes(b"MZ" + bytes(8192))
    Path("root/tmp/perf-100.map").write_text(f"10000 20 Cart::Total\n{TEXT:x} 100000 wrong\n")
    program.start(data)
    data.mmap(100, 0x10000, 0x1000, "/Lib.bin", 0x1000)
    for address in (0x10010, 0x10040):
        data.sample(100, [USER, address, program.at("main")])
    assert stacks_of(data, root="root") == {"srv;main;Cart::Total": 1, "srv;main;[Lib.bin]": 1}


def test_the_made_up_generation_of_an_injected_file_is_ignored():
    code = compiled("int hot(int n) { return n + 1; }", "jitted-100-1.so", "-shared", "-nostdlib")
    data = Recording(**HERE)
    data.mmap(100, TEXT, 0x100, code.recorded_as, inode=code.path.stat().st_ino)
    data.records[-1] = data.records[-1][:56] + data.words([1]) + data.records[-1][64:]
    data.sample(100, [USER, TEXT + 1])
    assert leaves(bundle(data.write())) == {"hot"}


def test_a_jit_map_under_another_host_name_is_passed_over_with_a_remedy_that_works():
    pid = 2**30 + os.getpid()  # no process can have it
    data, names = Recording(), Path(f"/tmp/perf-{pid}.map")
    data.mmap(pid, 0x10000, 0x1000, "//anon")
    data.sample(pid, [USER, 0x10010])
    assert "--symfs DIR" in pfbundle(data.write(), "--preview").err
    names.write_text("10000 20 Cart::Total\n")
    try:
        done = pfbundle(data.write(), "-o", "out.pfz")
        assert "host name" in done.err and "--symfs /" in done.err
        assert leaves("out.pfz") == {"[jit]"}
        assert leaves(bundle("perf.data", "--symfs", "/")) == {"Cart::Total"}
    finally:
        names.unlink()


@pytest.mark.parametrize("target, stranger, wide", [
    (100, "unannounced", False), (100, "execs", False), (100, "running", True),
    (-1, "unannounced", True), (-1, "running", True)])
def test_children_whose_fork_was_missed_do_not_make_a_recording_system_wide(target, stranger, wide):
    data = Recording(command=["perf", "record", "-g"])
    data.targets(target)
    data.start(100, "/opt/postgres")
    data.sample(100, [USER, TEXT], count=20)
    if stranger != "unannounced":
        data.comm(200, "other", execs=stranger == "execs")
    data.sample(200, [USER, TEXT])
    done = pfbundle(data.write(), "--policy", "strict", "-o", "out.pfz", status=None)
    assert (done.returncode != 0) == ("system-wide" in done.err) == wide
