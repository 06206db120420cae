"""The plain exported name of an address, with and without debug symbols."""
import csv
import io
import tarfile
from pathlib import Path

import pytest

from binaries import compiled
from harness import bundle, contents, folded, need, run
from perfwriter import USER, Recording

LIBRARY = """
#define ALSO(name, target, ...) int name(void) __attribute__((alias(#target), ##__VA_ARGS__))
int __lib_release(void) { return 1; }
ALSO(release, __lib_release);
ALSO(old, __lib_release);
__asm__(".symver old, crelease@V1");
int __lib_acquire(void) { return 2; }
ALSO(acquire, __lib_acquire, weak);
int search(void) { return 3; }
ALSO(find, search, weak);
int single(void) { return 4; }
int __internal(void) { return 5; }
ALSO(inside, __internal);
"""
VERSIONS = """V1 { local: old; __internal; inside; };
              V2 { __lib_*; release; acquire; search; find; single; } V1;"""


def aliases(program, function):
    """The rows of a bundle with one sample in a function, as {name: alias}."""
    data = Recording()
    program.start(data)
    data.sample(100, [USER, program.at(function)])
    raw = contents(bundle(data.write(), "--symfs", "root", "--policy", "internal"))
    with tarfile.open(fileobj=io.BytesIO(raw)) as archive:
        rows = csv.DictReader(io.TextIOWrapper(archive.extractfile("frames.tsv")), delimiter="\t")
        return {row["name"]: row.get("alias", "") for row in rows if row["origin"] == "symbol"}


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_senders_with_and_without_symbols_agree(linker):
    need(f"ld.{linker}")
    Path("versions").write_text(VERSIONS)
    program = compiled(LIBRARY, "root/usr/lib/libdemo.so", "-shared", "-fPIC", f"-fuse-ld={linker}",
                       "-Wl,--version-script=versions", recorded_as="/usr/lib/libdemo.so")
    functions = ["__lib_release", "__lib_acquire", "search", "single"]
    rest = [{"__lib_acquire": "acquire"}, {"search": ""}, {"single": ""}]
    assert [aliases(program, name) for name in functions] in (
        [{spelling: "release"}, *rest] for spelling in ("crelease@V1", "crelease"))
    assert aliases(program, "__internal") == {"inside": ""}
    run("strip", program.path)
    assert [aliases(program, name) for name in functions] == [{"crelease": "release"}, *rest]


def test_a_stub_of_mold_has_the_name_that_stripping_leaves():
    need("ld.mold")
    program = compiled("int rand(void); int main(void) { return rand(); }", "root/usr/bin/git",
                       "-fuse-ld=mold", recorded_as="/usr/bin/git")
    assert aliases(program, "rand$plt") == {"rand$plt": "rand@plt"}


def test_the_receiver_finds_the_alias_in_a_debug_file():
    program = compiled("""int __app_work(void) { return 1; }
        int work(void) __attribute__((weak, alias("__app_work")));
        int main(void) { return work(); }""", "root/app", recorded_as="/app")
    Path("debug").mkdir()
    run("objcopy", "--only-keep-debug", program.path, "debug/app")
    run("strip", program.path)
    data = Recording()
    program.start(data)
    data.sample(100, program.chain("main", "work"))
    sent = bundle(data.write(), "--symfs", "root")
    assert folded(sent, "--debug-dir", "debug") == {"app;main;__app_work": 1}
    Path("rules").write_text("hide function ^work$\n")
    assert folded(sent, "--debug-dir", "debug", "--rules", "rules") == {"app;main": 1}
