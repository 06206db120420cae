"""Writes the seeds for the fuzzers of recordings, binaries and lists of symbols. It needs LLVM."""
import struct
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
sys.path.insert(0, str(HERE.parent / "e2e"))
import perfwriter as perf  # noqa: E402


def write(name: str, data: bytes) -> None:
    (HERE / "seeds" / name).parent.mkdir(exist_ok=True)
    (HERE / "seeds" / name).write_bytes(data)


def section(binary: str, name: str) -> bytes:
    return subprocess.run(["llvm-objcopy", f"--dump-section={name}=/dev/stdout", FIXTURES / binary,
                           "/dev/null"], check=True, stdout=subprocess.PIPE).stdout


def library(name: str, flags: str, source: str) -> None:
    subprocess.run(["gcc", "-shared", "-nostdlib", "-O1", "-Wl,-z,noseparate-code,-z,norelro",
                    *flags.split(), "-", "-o", HERE / "seeds" / name], input=source.encode(),
                   cwd="/", check=True)
    (HERE / "seeds" / name).chmod(0o644)


def recording(event: perf.Event, big: bool = False) -> perf.Recording:
    data = perf.Recording(event, perf.Event("offcpu-time", fields=perf.USUAL | perf.RAW),
                          arch="aarch64", big=big)
    data.kernel()
    data.mmap(perf.NOBODY, 0xFFFFFFFFC0000000, 0x1000, "[module]")
    data.targets(100)
    data.build_id("/opt/other", "ab" * 20)
    data.start(100, "/opt/aarch64")
    data.mmap(100, 0x4000, 0x1000, "//anon")
    data.fork(101, 100)
    data.timed(17, data.pack("QIHH", 2**64 - 2**20, 64, 1, 0) + perf.padded("bpf"), 0, 0, None)
    code = [perf.TEXT + offset for offset in (0x300, 0x340, 0x380)]
    for event_number, tail in enumerate([[perf.DEFERRED, 7], [perf.USER, *code, 0x4010]]):
        data.sample(101, [perf.KERNEL, perf.KERNEL_TEXT + 8, *tail], event=event_number,
                    read=[2, 5, 1, 9, 2], branches=[1, *code], raw=bytes(28),
                    registers={30: code[1], 31: 0x8000, 32: code[0]}, stack=data.words(code * 4))
        data.round()
    data.timed(22, data.words([7, 3, *code]), 101, 101, None)
    data.timed(2, data.words([1, 25]), 100, 100, None)
    return data


dumping = perf.Event(fields=perf.USUAL | perf.REGS | perf.STACK, registers=7 << 30)
write("perf_data/dump", recording(dumping).as_file())
write("perf_data/big-killed", recording(dumping, big=True).as_file(killed=True))
write("perf_data/deferred-pipe", recording(perf.Event(flags=perf.DEFER)).as_pipe())
write("perf_data/leader-lbr", recording(perf.Event(
    fields=perf.USUAL | perf.READ | perf.BRANCHES, read_format=12,
    branch_options=1 << 11)).as_file())
packed = recording(dumping)
packed.compress(83)
write("perf_data/packed", packed.as_pipe())
android = recording(perf.Event())
symbols = b"/opt/aarch64\0" + struct.pack("<IQIQI", 2, 0, 1, 0x300, 64) + b"draw\0" + bytes(8)
android.features.update({128: struct.pack("<I", len(symbols)) + symbols,
                         129: b"event_type_info\0cpu-clock,1,0\0",
                         132: b"\x0f\0\0\0\x0a\x02/a\x10\x02\x22\x07\x08\x01\x10\x08\x1a\x01f"})
android.add(32769, struct.pack("<I", 28) + b"ffffffff81000000 T _text\n\0\0\0")
write("perf_data/simpleperf", android.as_file())

write("cfi/x86-64", section("perf/root/opt/demo/shapes", ".eh_frame"))
write("cfi/aarch64", section("unwind/root/opt/aarch64-pac", ".eh_frame"))
write("cfi/debug-frame", section("unwind/root/opt/arm-debug-frame", ".debug_frame"))
write("exidx/thumb", section("unwind/root/opt/thumb-exidx", ".ARM.exidx"))
write("exidx/long", struct.pack("<2I56x3I", 0, 60, 0x8102B203, 0x8455C901, 0x97B108B0))
library("elf/plt", "-x c -s", "void g(void); int f(void) { g(); return 1; }")
library("elf/inlines", "-x c++ -g",
        "namespace a { static void g(int *p) { [=] { ++*p; }(); } void f(int *p) { g(p); } }")
write("jit/map", b"1000 40 JS:*draw /srv/app.js:1:2\n0x1020 0x10 later\n")
write("jit/dump", struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 100, 1, 0)
      + struct.pack("<IIQII4Q5s", 0, 61, 5, 100, 100, 4096, 4096, 16, 1, b"draw")
      + struct.pack("<IIQII5Q", 1, 64, 9, 100, 100, 8192, 4096, 8192, 16, 1))
write("symbol_lists/kallsyms", b"ffffffff81000000 T _text\nffffffff81000100 t copy\n"
      b"ffffffff81000200 T _etext\nffffffffc0000000 t poll\t[module]\n")
write("symbol_lists/go", struct.pack("<I3xB8Q3I2I10s", 0xFFFFFFF1, 8, 1, 0, 0, 92, 0, 0, 0, 72,
                                     0, 12, 32, 0, 0, b"main.main"))
for linked in ("aarch64-pac", "i386", "thumb-exidx", "thumb-no-tables", "arm-debug-frame"):
    for link, target in ((f"elf/{linked}", f"root/opt/{linked}"),
                         (f"perf_data/{linked}", f"{linked}.data")):
        (HERE / "seeds" / link).unlink(missing_ok=True)
        (HERE / "seeds" / link).symlink_to(f"../../../fixtures/unwind/{target}")
