"""A small profile in each foreign format, holding what such files give away.

Run as a script, this writes them out as the fuzzers' seeds.
"""
import struct
from pathlib import Path

HOST = "quokka-vault7"
USER = "wilhelmina"
ARGUMENT = "swordfish-tango"
QUEUE = "zebrafinch.payroll"
FOLDER = "moonshot-quince"
MEMORY = b"Kq7#xZp9"
PID = 3141592
ADDRESS = 0x7F3A9C41D2E8
SECONDS = 8675309
WORD = int.from_bytes(MEMORY, "little")
HOME = f"/home/{USER}/{FOLDER}"
LIBC = "/usr/lib/libc.so.6"

PERF_HEADER = f"""\
# ========
# hostname : {HOST}
# arch : x86_64
# cmdline : /usr/bin/perf record -g -- {HOME}/relay --password {ARGUMENT}
# time of first sample : {SECONDS}.000000
# sample duration :   2000.000 ms
# ========
#
"""

PERF_SCRIPT = PERF_HEADER + f"""\
DOM Worker {PID}/{PID} [001] {SECONDS}.000100:        300 cycles:
\t    {ADDRESS:x} encode+0x1a ({HOME}/relay)
\t    {ADDRESS:x} main+0x40 ({HOME}/relay)
\t{WORD:x} [unknown] ([unknown])

DOM Worker {PID}/{PID} [001] {SECONDS}.000200:        100 cycles:
\tffffffff81001000 vfs_read+0x5 ([kernel.kallsyms])
\t            1189 helper+0x10 (inlined)
\t            1189 JS:*tick {HOME}/app.js:3:9+0x10 (/tmp/perf-{PID}.map)
\t           27249 [unknown] ({LIBC})

      DOM Worker {PID}/{PID} [001] {SECONDS}.000300:          1 sched:sched_switch: key={ARGUMENT}
"""

PERF_REPORT = PERF_HEADER + f"""\
# Samples: 200  of event 'cycles'
# Event count (approx.): 2000
#
# Children      Self  Command  Shared Object     Symbol
# ........  ........  .......  ................  ......................
#
    90.00%    10.00%  relay    relay             [.] main
            |
            |--80.00%--main
            |          |
            |          |--50.00%--encode
            |          |
            |           --30.00%--{ADDRESS:#x}
            |
             --10.00%--{WORD:#x}
                       main

    50.00%    50.00%  relay    relay             [.] encode
            |
            ---{WORD:#x}
               main
               encode

    30.00%    30.00%  relay    libc.so.6         [.] {ADDRESS:#018x}
            |
            ---{WORD:#x}
               main
               {ADDRESS:#x}

    10.00%    10.00%  relay    perf-{PID}.map  [.] JS:*tick {HOME}/app.js:3:9
            |
            ---JS:*tick {HOME}/app.js:3:9

    90.00%     0.00%  relay    [unknown]         [.] {WORD:#x}
"""

FOLDED = f"""\
{USER}@{HOST}:{HOME}$ profile --password {ARGUMENT} --pid {PID}
process {PID}:"relay {ARGUMENT}";main;encode 6
{WORD:x};main;{ADDRESS:#x};[relay <{ADDRESS:x}>] 2
main;[perf-{PID}.map];JS:*tick {HOME}/app.js:3:9_[j];vfs_read_[k] 1
"""

SAMPLE = f"""\
Analysis of sampling relay (pid {PID}) every 1 millisecond
Process:         relay [{PID}]
Path:            /Users/{USER}/{FOLDER}/relay
Code Type:       ARM64
----

Call graph:
    30 Thread_{PID}   DispatchQueue_1: {QUEUE}  (serial)
    + 30 main  (in relay) + 41  [{ADDRESS:#x}]  {FOLDER}.c:12
    +   18 encode  (in relay) + 10,20,...  [{ADDRESS:#x},0x1003,...]
    +   ! 6 read  (in libsystem_kernel.dylib) + 8  [0x18000]
    +   7 ???  (in relay)  load address 0x10000 + 0x3f2  [{ADDRESS:#x}]
    9 Thread_7: Socket Thread
      9 ???  (in <unknown binary>)  [{WORD:#x}]

Total number in stack (recursive counted multiple, when >=5):

Binary Images:
       0x10000 - 0x1ffff +relay (0) <AA-BB> /Users/{USER}/{FOLDER}/relay
       0x18000 - 0x18fff  libsystem_kernel.dylib (1) <CC> /usr/lib/system/libsystem_kernel.dylib
"""

XCTRACE = f"""\
<?xml version="1.0"?>
<trace-query-result>
<node xpath='//trace-toc[1]/run[1]/data[1]/table[1]'><schema name="time-profile"/>
<row><sample-time id="1">{SECONDS}</sample-time>
<thread id="2" fmt="Main Thread  {PID:#x} (relay, pid: {PID})">
<process id="3" fmt="relay ({PID})"><device-session id="4" fmt="{HOST}"/></process></thread>
<process ref="3"/><weight id="5" fmt="1.00 ms">1000000</weight>
<backtrace id="6"><frame id="7" name="encode" addr="{ADDRESS:#x}">
<binary id="8" name="relay" path="/Users/{USER}/{FOLDER}/relay"/>
<source line="7"><path id="9">/Users/{USER}/{FOLDER}/a.c</path></source></frame>
<frame id="10" name="main"><binary ref="8"/></frame></backtrace></row>
<row><thread ref="2"/><weight ref="5"/>
<tagged-backtrace id="11"><backtrace ref="6"/></tagged-backtrace></row>
<row><thread ref="2"/><weight ref="5"/><tagged-backtrace ref="11"/></row>
<row><thread ref="2"/><weight id="12">2000000</weight><tagged-backtrace id="13">
<frame id="14" name="{WORD:#x}"/><frame ref="10"/></tagged-backtrace></row>
<row><thread ref="2"/><weight ref="5"/><sentinel/></row>
</node></trace-query-result>
"""

OPROFILE = f"""\
Using {HOME}/oprofile_data/samples/ for samples directory.
Counted CPU_CLK_UNHALTED events (Clock cycles) with a unit mask of 0x00 (none) count 100000
Counted CPU_CYCLES events (Cycles) with a unit mask of 0x00 (none) count 5000
vma      samples  %        samples  %        linenr info     image name   symbol name
{ADDRESS:x} 70   70.0000  3        75.0000  {FOLDER}.c:12   relay        encode
00000000 20       20.0000  0              0  (no location information) no-vmlinux /no-vmlinux
00000000 6         6.0000  1        25.0000  (no location information) libq.so {HOME}/libq.so
00000000 4 4.0000 0 0 (no location information) anon (tgid:{PID} range:0x1000-0x2000) (no symbols)
"""


def varint(number):
    number %= 2**64
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def message(*fields):
    """Protobuf from (number, value) pairs, where a value is an int, bytes or a packed list."""
    out = b""
    for number, value in fields:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            body = b"".join(map(varint, value)) if isinstance(value, list) else value
            out += varint(number << 3 | 2) + varint(len(body)) + body
    return out


def pprof(types=("samples", "count", "cpu", "nanoseconds"), values=((3, 30), (1, 20)), leaf=1):
    strings = ["", "main", "encode", "helper", f"{HOME}/relay", f"{HOME}/a.go", "tenant", QUEUE,
               f"{HOST} {ARGUMENT}", *types]
    first = len(strings) - len(types)
    return message(
        *((1, message((1, i), (2, i + 1))) for i in range(first, len(strings), 2)),
        (2, message((1, [leaf, 2]), (2, list(values[0])), (3, message((1, 6), (2, 7))))),
        (2, message((1, 3), (1, 2), *((2, value) for value in values[1]))),
        (3, message((1, 1), (2, ADDRESS - 16), (3, ADDRESS + 16), (5, 4))),
        (4, message((1, 1), (2, 1), (3, ADDRESS), (4, message((1, 3))), (4, message((1, 2))))),
        (4, message((1, 2), (2, 1), (4, message((1, 1))))),
        (4, message((1, 3), (2, 1), (3, WORD))),
        *((5, message((1, i), (2, i), (4, 5))) for i in (1, 2, 3)),
        *((6, text.encode()) for text in strings),
        (13, 8))


def gperftools(form="<Q", base=ADDRESS):
    stray = WORD % 2**(8 * struct.calcsize(form))
    words = [0, 3, 0, 10000, 0, 5, 2, base, base + 9, 2, 3, base, stray, base, 1, 1, stray, 0, 1, 0]
    maps = f"{base - 16:x}-{base + 64:x} r-xp 00000000 08:01 {PID}    {HOME}/relay\n"
    maps += f"{stray - 16:x}-{stray + 16:x} rw-p 00000000 00:00 0    [heap]\n"
    return b"".join(struct.pack(form, word) for word in words) + maps.encode()


TEXTS = {"folded": FOLDED, "perf-script": PERF_SCRIPT, "perf-report": PERF_REPORT,
         "sample": SAMPLE, "xctrace": XCTRACE, "oprofile": OPROFILE}
SAMPLES = {**{name: text.encode() for name, text in TEXTS.items()},
           "pprof": pprof(), "gperftools": gperftools()}

if __name__ == "__main__":
    for format_name, data in SAMPLES.items():
        folder = Path(__file__).parents[1] / "fuzz" / "seeds" / format_name.replace("-", "_")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "sample").write_bytes(data)
