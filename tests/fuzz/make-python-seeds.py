#!/usr/bin/env python3
"""Write seeds/python/: small images of a process's memory, as fuzz_python.c reads them."""
import struct
from pathlib import Path

BASE = 0x10000
INTERPRETER, THREAD, INNER, OUTER, ENTRY, CODE, TEXT, TABLE = range(0x200, 0xa00, 0x100)
SOURCE = '''@decorated
class Shop(Base):
    """def no(): pass"""
    async def total(self, key=lambda it: it):  # def no():
        return [it for it in f"{'('}" \\
                if it]
'''


def image(words: dict[int, int], pointers: dict[int, int], text: dict[int, bytes]) -> bytes:
    memory = bytearray(0xa00)
    for at, value in (words | {at: BASE + to for at, to in pointers.items()}).items():
        struct.pack_into("<Q", memory, at, value)
    for at, data in text.items():
        memory[at:at + len(data)] = data
    return bytes(memory)


def python_3_10() -> bytes:
    return image(
        {CODE + 8: 1, CODE + 40: 1, TEXT + 8: 2, TEXT + 16: 1, TEXT + 32: 0x64, TABLE + 8: 3,
         TABLE + 16: 4},
        {32: INTERPRETER, INTERPRETER + 8: THREAD, THREAD + 16: INTERPRETER, THREAD + 24: INNER,
         INNER + 24: OUTER, INNER + 32: CODE, OUTER + 32: CODE, CODE + 48: TABLE,
         CODE + 104: TEXT, CODE + 112: TEXT, CODE + 120: TABLE},
        {TEXT + 48: b"f", TABLE + 32: b"\x02\x01\x02\x80"})


def python_3_13() -> bytes:
    return image(
        {40: 0x100, 72: 8, 112: 16, CODE + 8: 1, CODE + 16: 4, TEXT + 8: 2, TEXT + 16: 1,
         TEXT + 32: 0x28, TABLE + 8: 3, TABLE + 16: 4},
        {0x100: INTERPRETER, INTERPRETER + 8: THREAD, THREAD + 16: INTERPRETER, THREAD + 72: INNER,
         INNER: CODE, INNER + 8: OUTER, INNER + 56: CODE + 204, OUTER: CODE, OUTER + 8: ENTRY,
         OUTER + 56: CODE + 200, CODE + 112: TEXT, CODE + 120: TEXT, CODE + 136: TABLE},
        {0: b"xdebugpy", ENTRY + 70: b"\x03", CODE + 68: b"\x01", TEXT + 56: b"\xac\x20",
         TABLE + 32: b"\xe8\x43\x01\xdb"})


def exports() -> bytes:
    """An ELF image that exports PyCode_Type."""
    name, hashed = b"PyCode_Type", 5381
    for byte in name:
        hashed = (hashed * 33 + byte) % 2**32
    return image({32: 64, 56: 1, 64: 2, 80: BASE + 0x100, 0x100: 0x6ffffef5, 0x110: 6, 0x120: 5},
                 {0x108: 0x200, 0x118: 0x300, 0x128: 0x400, 0x320: 0x500},
                 {0: b"\x7fELF\x02", 0x200: struct.pack("<6I", 1, 1, 0, 0, 1, hashed | 1),
                  0x31e: b"\x01", 0x400: name})


folder = Path(__file__).with_name("seeds") / "python"
folder.mkdir(exist_ok=True)
for seed, content in {"3.10": python_3_10(), "3.13": python_3_13(), "exports": exports(),
                      "source": SOURCE.encode()}.items():
    (folder / seed).write_bytes(content)
