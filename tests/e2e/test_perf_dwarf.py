"""Inline frames from DWARF as toolchains pack it, and what is said where there are none."""
import re
import shutil
import struct
import zlib
from collections import Counter
from pathlib import Path

import pytest

from binaries import Binary, compiled
from harness import folded, need, pfbundle, run
from perfwriter import USER, Recording

SOURCE = """
volatile long sink;
struct wide { long first, second, third, fourth, fifth, sixth, seventh, eighth; } shared;
static inline __attribute__((always_inline)) void inner(long n)
{ for (long i = 0; i < n; i++) sink += i * i; }
__attribute__((noinline)) void hot(long n) { inner(n); sink++; }
int main(int count, char **words) { hot(count); return 0; }
"""
WHOLE, BARE = {"hot", "hot;inner"}, {"hot"}


def built(*flags, path="root/opt/bin/app"):
    return compiled(SOURCE, path, "-O2", "-g", *flags, recorded_as="/opt/bin/app")


def frames_in_hot(program, *options):
    """The stacks at every byte of `hot`, and what pfbundle said."""
    data = Recording()
    program.start(data)
    for into in range(program.functions["hot"][1]):
        data.sample(100, [USER, program.at("hot", into), program.at("main")])
    said = pfbundle(data.write(), "--symfs", "root", *options, "-f", "-o", "out.pfz").err
    return {stack.removeprefix("app;main;") for stack in folded("out.pfz")}, " ".join(said.split())


def compress(program, kind):
    if run("objcopy", f"--compress-debug-sections={kind}", program.path, status=None).returncode:
        pytest.skip(f"objcopy cannot compress with {kind}")


def replace_section(path, name, content):
    """Point a section of a 64-bit file at new bytes, and mark it as compressed."""
    index = int(re.search(rf"\[ *(\d+)\] {name} ", run("readelf", "-SW", path).out)[1])
    raw = bytearray(path.read_bytes())
    header = struct.unpack_from("<Q", raw, 0x28)[0] + 64 * index
    struct.pack_into("<QQQQ", raw, header + 8, 0x800, 0, len(raw), len(content))
    path.write_bytes(raw + content)


@pytest.mark.parametrize("kind", ["none", "zlib", "zlib-gnu", "zstd"])
@pytest.mark.parametrize("version", [4, 5])
def test_compressed_dwarf_gives_inline_frames(kind, version):
    program = built(f"-gdwarf-{version}")
    compress(program, kind)
    stacks, said = frames_in_hot(program)
    assert stacks == WHOLE and "inline frames" not in said


@pytest.mark.parametrize("command", [
    "gcc -gdwarf-2", "gcc -gdwarf-3 -gstrict-dwarf", "gcc -gdwarf-4", "gcc -gdwarf-5 -flto",
    "clang -gdwarf-3", "clang -gdwarf-5", "clang -gdwarf-5 -ffunction-sections"])
def test_each_form_of_dwarf_gives_the_calls_that_addr2line_gives(command):
    compiler, *flags = command.split()
    # GNU's addr2line misses the calls in clang's DWARF 5.
    judge = "llvm-addr2line" if compiler == "clang" else "addr2line"
    need(compiler)
    need(judge)
    Path("app.c").write_text("""
        #define INLINED static inline __attribute__((always_inline))
        volatile long sink;
        INLINED void inner(long n) { while (n--) if (__builtin_expect(sink, 0)) sink *= n; }
        INLINED void outer(long n) { inner(n); sink++; { long m = sink; inner(m); sink = m; } }
        __attribute__((noinline, used)) void hot(long n) { outer(n); sink++; inner(sink); }
        int main(int count, char **words) { hot(count); return 0; }""")
    Path("root").mkdir()
    run(compiler, "-O2", *flags, "-Wl,--build-id", "app.c", "-o", "root/app")
    program = Binary("root/app", "/app")
    start, size = program.functions["hot"]
    text = run(judge, "-afie", "root/app", *map(hex, range(start, start + size))).out
    expected = Counter(";".join(["app", "main", *reversed(answer.splitlines()[1::2])])
                       for answer in re.split(r"^0x", text, flags=re.M)[1:])
    frames_in_hot(program)
    assert folded("out.pfz") == expected and "app;main;hot;outer;inner" in expected


@pytest.mark.parametrize("method, size, cause", [
    (7, 1000, "unknown kind of compression"),
    (1, 2 << 30, "limit of 64 MiB and 100 times its size"),
    (2, 2 << 30, "limit of 64 MiB and 100 times its size"),
    (1, 1000, "DWARF is damaged"),
    (2, 1000, "DWARF is damaged")])
def test_a_section_that_cannot_be_inflated_is_reported(method, size, cause):
    program = built()
    packed = zlib.compress(bytes(5000)).ljust(2 << 20, b"\0")
    replace_section(program.path, ".debug_info", struct.pack("<I4xQQ", method, size, 1) + packed)
    stacks, said = frames_in_hot(program)
    assert stacks == BARE and "inline frames are missing in 1 binary" in said and cause in said
    assert "inline frames" not in frames_in_hot(program, "--no-inline")[1]


def test_a_section_that_is_not_needed_is_not_inflated():
    program = built()
    replace_section(program.path, ".debug_line", struct.pack("<I4xQQ8x", 1, 1 << 40, 1))
    assert frames_in_hot(program)[0] == WHOLE


@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_is_reported(version):
    stacks, said = frames_in_hot(built("-gsplit-dwarf", f"-gdwarf-{version}"))
    assert stacks == BARE and "split DWARF" in said


def share_dwarf(program, *options):
    need("dwz")
    twin = program.copy_to("root/opt/bin/twin")
    Path("root/opt/share").mkdir()
    run("dwz", "-m", "root/opt/share/common", *options, program.path, twin)
    return Path("root/opt/share/common")


@pytest.mark.parametrize("options", [["-r"], ["-M", "/opt/share/common"]])
def test_a_supplement_is_found_or_reported(options):
    program = built()
    common = share_dwarf(program, *options)
    assert frames_in_hot(program)[0] == WHOLE
    shutil.copy(built("-O1", path="other").path, common)
    stacks, said = frames_in_hot(program)
    assert stacks == BARE and "dwz" in said


def test_a_supplement_of_the_standard_kind_is_reported():
    program = built()
    share_dwarf(program, "-r", "-5")
    stacks, said = frames_in_hot(program)
    assert stacks == BARE and ".debug_sup" in said


def test_a_relative_supplement_starts_from_the_debug_file_and_not_from_its_link():
    program = built()
    share_dwarf(program, "-r")
    run("objcopy", "--only-keep-debug", program.path, "root/opt/bin/app.dbg")
    run("strip", program.path)
    link = Path(f"root/usr/lib/debug/.build-id/{program.build_id[:2]}/{program.build_id[2:]}.debug")
    link.parent.mkdir(parents=True)
    link.symlink_to("../../../../../opt/bin/app.dbg")
    assert frames_in_hot(program)[0] == WHOLE


def test_a_relative_supplement_does_not_lead_out_of_symfs():
    program = built()
    share_dwarf(program, "-M", "../../../outside").rename("outside")
    stacks, said = frames_in_hot(program)
    assert stacks == BARE and "dwz" in said


@pytest.mark.parametrize("compiler, version, linker", [
    ("clang", 5, "bfd"), ("clang", 4, "bfd"), ("clang", 5, "lld"), ("clang", 5, "mold"),
    ("gcc", 5, "gold"), ("gcc", 4, "bfd")])
def test_code_that_the_linker_threw_away_gives_no_frames(compiler, version, linker):
    need(compiler)
    need(f"ld.{linker}")
    calls = "".join(f"if (sink == {i}) dead({i});" for i in range(160))
    Path("app.c").write_text(SOURCE + """
        int puts(const char *);
        static inline __attribute__((always_inline)) void dead(int k)
        { sink += k; if (__builtin_expect(sink == 7, 0)) { puts("x"); sink = k; } sink ^= k; }
        void never_linked(void) {""" + calls + "}")
    Path("root").mkdir()
    run(compiler, "-O2", f"-gdwarf-{version}", "-ffunction-sections", f"-fuse-ld={linker}",
        "-Wl,--gc-sections,--build-id", "app.c", "-o", "root/app")
    assert frames_in_hot(Binary("root/app", "/app"))[0] == WHOLE
