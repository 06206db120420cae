"""A small writer of perf.data, for what cannot be recorded here.

    data = Recording()
    data.start(100, "/opt/app/bin/server")
    data.sample(100, [USER, TEXT + 0x10, TEXT + 0x80])
    data.write("perf.data")

Records keep the order in which they are added. Each is a microsecond later than the last, unless it
is given a time.
"""
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence, Union

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID = (1 << bit for bit in range(10))
RAW, BRANCHES, REGS, STACK = (1 << bit for bit in range(10, 14))
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | CALLCHAIN | PERIOD | IDENTIFIER
KERNEL, USER, DEFERRED, GUEST = (2**64 - n for n in (128, 512, 640, 2048))
INHERIT, FREQ, SAMPLE_ID_ALL, COMM_EXEC, USE_CLOCKID, DEFER = (
    1 << bit for bit in (1, 10, 18, 24, 25, 38))
TEXT = 0x55AA00001000  # where start() maps a program
KERNEL_TEXT = 0xFFFFFFFF81000000
NOBODY = 2**32 - 1

Text = Union[str, bytes]


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    fields: int = USUAL
    flags: int = FREQ
    period: int = 1000
    read_format: int = 0
    branch_options: int = 0
    registers: int = 0
    clock: int = 0
    max_stack: int = 0


def padded(text: Text, to: int = 8) -> bytes:
    raw = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return raw + bytes(to - len(raw) % to)


class Recording:
    def __init__(self, *events: Event, arch: str = "x86_64", big: bool = False,
                 host: str = "example", release: str = "6.1.0-test", attr_size: int = 128,
                 command: Sequence[str] = ("perf", "record", "-g", "--", "server")) -> None:
        self.events = list(events) or [Event()]
        self.order = ">" if big else "<"
        self.attr_size = attr_size
        self.records: list[bytes] = []
        self.now = 5_000_000_000
        self.features = {3: self.string(host), 4: self.string(release), 6: self.string(arch),
                         11: self.pack("I", len(command)) + b"".join(map(self.string, command))}

    def pack(self, layout: str, *values: Any) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, values: Sequence[int]) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text: Text) -> bytes:
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def frame(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, len(body) + 8) + body

    def add(self, kind: int, body: bytes = b"", misc: int = 0) -> None:
        self.records.append(self.frame(kind, body, misc))

    def tick(self, time: Optional[int]) -> int:
        self.now += 1000
        return self.now if time is None else time

    def timed(self, kind: int, body: bytes, pid: int, tid: int, time: Optional[int],
              misc: int = 2) -> None:
        """A record of the kernel's, with the trailing ids that the first event asks for."""
        ids = {TID: self.pack("II", pid, tid), TIME: self.words([self.tick(time)]),
               ID: self.words([1]), STREAM_ID: bytes(8), CPU: bytes(8), IDENTIFIER: self.words([1])}
        trailer = b"".join(v for k, v in ids.items() if self.events[0].fields & k)
        self.add(kind, body + trailer, misc)

    def comm(self, pid: int, name: Text, tid: Optional[int] = None, execs: bool = False,
             time: Optional[int] = None) -> None:
        tid = pid if tid is None else tid
        self.timed(3, self.pack("II", pid, tid) + padded(name), pid, tid, time, execs << 13)

    def fork(self, pid: int, parent: int, tid: Optional[int] = None,
             time: Optional[int] = None) -> None:
        tid, time = pid if tid is None else tid, self.tick(time)
        self.timed(7, self.pack("IIIIQ", pid, parent, tid, parent, time), pid, tid, time)

    def mmap(self, pid: int, start: int, size: int, path: Text, offset: int = 0, build_id: str = "",
             inode: int = 0, executable: bool = True, time: Optional[int] = None) -> None:
        raw = bytes.fromhex(build_id)
        identity = self.pack("B3x20s", len(raw), raw) if raw else self.pack("8xQ8x", inode)
        body = self.pack("IIQQQ", pid, pid, start, size, offset) + identity
        body += self.pack("II", 5 if executable else 3, 2) + padded(path)
        misc = (1 if pid == NOBODY else 2) | (not executable) << 13 | bool(raw) << 14
        self.timed(10, body, pid, pid, time, misc)

    def kernel(self, start: int = KERNEL_TEXT, size: int = 0x1000000, build_id: str = "") -> None:
        self.mmap(NOBODY, start, size, "[kernel.kallsyms]_text", start, build_id, time=0)

    def start(self, pid: int, path: str, name: Optional[Text] = None, **mapping: Any) -> None:
        """A process execs `path`, which is mapped at TEXT."""
        self.comm(pid, Path(path).name[:15] if name is None else name, execs=True)
        self.mmap(pid, TEXT, 0x100000, path, **mapping)

    def targets(self, *pids: int) -> None:
        """What perf was pointed at; -1 is every process."""
        self.add(73, self.words([len(pids)]) + b"".join(self.pack("q16x", pid) for pid in pids))

    def build_id(self, path: str, build_id: str, misc: int = 2) -> None:
        raw = bytes.fromhex(build_id)
        body = self.pack("i20sB3x", -1, raw, len(raw)) + padded(path)
        self.features[2] = self.features.get(2, b"") + self.frame(67, body, misc | 1 << 15)

    def round(self) -> None:
        self.add(68)

    def sample(self, pid: int, chain: Sequence[int], tid: Optional[int] = None, period: int = 1000,
               event: int = 0, time: Optional[int] = None, count: int = 1, read: Sequence[int] = (),
               raw: bytes = bytes(4), branches: Sequence[int] = (0,), abi: int = 2,
               registers: Optional[dict[int, int]] = None, stack: bytes = b"",
               dump: Optional[int] = None, ip: Optional[int] = None) -> None:
        """`read` and `branches` are their fields' words; `dump` is the size that was asked for."""
        spec = self.events[event]
        ip = next((word for word in chain if word < 2**64 - 4095), 0) if ip is None else ip
        dump = len(stack) + 8 - len(stack) % 8 if dump is None else dump
        values = [(registers or {}).get(bit, 0) for bit in range(64) if spec.registers >> bit & 1]
        for _ in range(count):
            fields = {
                IDENTIFIER: self.words([event + 1]), IP: self.words([ip]),
                TID: self.pack("II", pid, pid if tid is None else tid),
                TIME: self.words([self.tick(time)]), ADDR: bytes(8), ID: self.words([event + 1]),
                STREAM_ID: bytes(8), CPU: bytes(8), PERIOD: self.words([period]),
                READ: self.words(read), CALLCHAIN: self.words([len(chain), *chain]),
                RAW: self.pack("I", len(raw)) + raw, BRANCHES: self.words(branches),
                REGS: self.words([abi, *values] if registers else [0]),
                STACK: self.words([dump]) + stack.ljust(dump, b"\xee") + self.words([len(stack)])
                if stack else bytes(8)}
            mode = 1 if ip >> 63 else 4 if GUEST in chain else 2
            self.add(9, b"".join(v for k, v in fields.items() if spec.fields & k), mode)

    def attr(self, event: Event) -> bytes:
        flags = (event.flags | SAMPLE_ID_ALL | COMM_EXEC).to_bytes(8, "little")
        if self.order == ">":
            flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)
        raw = self.pack("IIQQQQ8s24xQQIi12xH", event.type, self.attr_size, event.config,
                        event.period, event.fields, event.read_format, flags, event.branch_options,
                        event.registers, 8192, event.clock, event.max_stack)
        return raw.ljust(144, b"\0").ljust(self.attr_size, b"\x77")[:self.attr_size]

    def all_features(self) -> dict[int, bytes]:
        names = b"".join(self.attr(event) + self.pack("I", 1) + self.string(event.name)
                         + self.words([index + 1]) for index, event in enumerate(self.events))
        described = {12: self.pack("II", len(self.events), self.attr_size) + names, **self.features}
        return dict(sorted(described.items()))

    def compress(self, kind: int = 81, piece: int = 100) -> None:
        """As perf record -z: one zstd frame, cut anywhere into records of type 81 or 83."""
        packed = subprocess.run(["zstd", "--no-check"], input=b"".join(self.records), check=True,
                                capture_output=True).stdout
        self.records = []
        for at in range(0, len(packed), piece):
            part = packed[at:at + piece]
            self.add(kind, part if kind == 81 else self.words([len(part)]) + padded(part))

    def magic(self) -> bytes:
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def as_pipe(self) -> bytes:
        head = [self.frame(64, self.attr(event) + self.words([index + 1]))
                for index, event in enumerate(self.events)]
        for number, body in self.all_features().items():
            head.append(body if number == 2 else self.frame(80, self.words([number]) + body))
        return self.magic() + self.words([16]) + b"".join(head + self.records)

    def as_file(self, killed: bool = False) -> bytes:
        ids = self.words(range(1, len(self.events) + 1))
        attrs = b"".join(self.attr(event) + self.words([104 + 8 * index, 8])
                         for index, event in enumerate(self.events))
        data, start = b"".join(self.records), 104 + len(ids) + len(attrs)
        features = self.all_features()
        bits = sum(1 << number for number in features)
        header = self.magic() + self.words(
            [104, self.attr_size + 16, 104 + len(ids), len(attrs),
             start, 0 if killed else len(data), 0, 0,
             *(bits >> shift & 2**64 - 1 for shift in range(0, 256, 64))])
        table, offset = b"", start + len(data) + 16 * len(features)
        for body in features.values():
            table += self.words([offset, len(body)])
            offset += len(body)
        tail = b"" if killed else table + b"".join(features.values())
        return header + ids + attrs + data + tail

    def write(self, path: Union[str, Path] = "perf.data") -> Path:
        Path(path).write_bytes(self.as_file())
        return Path(path).resolve()
