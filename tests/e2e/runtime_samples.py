"""A small file of each runtime's own profiler, holding what such files give away.

Run as a script, this writes them out as the fuzzers' seeds.
"""
import json
import struct
from pathlib import Path

from import_samples import ADDRESS, ARGUMENT, HOME, HOST, PID, QUEUE, SECONDS, WORD

URL = f"https://{HOST}{HOME}/app.js?token={ARGUMENT}"


def call_frame(name, url="", line=-1):
    return {"functionName": name, "scriptId": str(PID), "url": url, "lineNumber": line,
            "columnNumber": line}


FRAMES = [call_frame("(root)"), call_frame("main", URL, 1), call_frame("encode", URL, 5),
          call_frame("(idle)"), call_frame(f"RegExp: {QUEUE}"), call_frame("(garbage collector)"),
          call_frame("(program)")]
PARENTS = {2: 1, 3: 2, 4: 1, 5: 3, 6: 1, 7: 1}
LEAVES = [3, 3, 4, 5, 2, 6, 7, 3]
DELTAS = [9000, 100, 100, 400, 100, -50, 150, 100]


def cpuprofile(**changes):
    nodes = [{"id": id, "callFrame": frame, "hitCount": LEAVES.count(id),
              "children": [child for child in PARENTS if PARENTS[child] == id]}
             for id, frame in enumerate(FRAMES, 1)]
    return {"nodes": nodes, "startTime": SECONDS, "endTime": SECONDS + 9900, "samples": LEAVES,
            "timeDeltas": DELTAS, **changes}


def heapprofile():
    def node(id, size, *children):
        return {"callFrame": FRAMES[id - 1], "selfSize": size, "id": id, "children": children}
    return {"head": node(1, 0, node(2, 4096, node(3, 1234567))),
            "samples": [{"size": 1, "nodeId": id, "ordinal": 1} for id in (3, 3, 2, 99)]}


def trace_events(pid=PID):
    def event(name, time, /, **args):
        return {"args": args, "id": "0x1", "name": name, "ph": "P", "pid": pid, "tid": 7,
                "ts": SECONDS + time}

    def chunk(time, nodes, part):
        return event("ProfileChunk", time, data={
            "cpuProfile": {"nodes": nodes, "samples": LEAVES[part]}, "timeDeltas": DELTAS[part]})
    nodes = [{"callFrame": frame, "id": id, **({"parent": PARENTS[id]} if id > 1 else {})}
             for id, frame in enumerate(FRAMES, 1)]
    return [event("thread_name", 0, name="CrRendererMain"),
            event("ResourceSendRequest", 0, data={"url": URL, "samples": [QUEUE]}, name=QUEUE),
            event("Profile", 1, data={"startTime": SECONDS}),
            chunk(2, nodes[:4], slice(3)), chunk(3, nodes[4:], slice(3, None))]


def integers(*numbers):
    return b"".join(bytes([n & 127 | 128]) + integers(n >> 7) if n > 127 else bytes([n])
                    for n in numbers)


def string(text):
    return integers(3, len(text.encode())) + text.encode()


def record(kind, body):
    size = 4 + len(integers(kind)) + len(body)
    padded = bytes(size >> shift & 127 | 128 * (shift < 21) for shift in (0, 7, 14, 21))
    return padded + integers(kind) + body


# A field is NAME:TYPE, with * for a constant and [] for an array.
JFR_TYPES = {
    "long": "", "boolean": "", "java.lang.String": "",
    "java.lang.Thread": "javaThreadId:long javaName:java.lang.String",
    "Symbol": "string:java.lang.String", "Class": "name:*Symbol",
    "FrameType": "description:java.lang.String",
    "Method": "type:*Class name:*Symbol descriptor:*Symbol",
    "Frame": "method:*Method lineNumber:long type:*FrameType",
    "jdk.types.StackTrace": "truncated:boolean frames:[]Frame",
    "jdk.InitialEnvironmentVariable": "key:java.lang.String value:java.lang.String",
    "jdk.ActiveSetting": "name:java.lang.String value:java.lang.String",
    **{name: f"startTime:long {thread}:*java.lang.Thread stackTrace:*jdk.types.StackTrace {more}"
       for name, thread, more in [
           ("jdk.ExecutionSample", "sampledThread", "state:java.lang.String"),
           ("jdk.ThreadStart", "thread", ""),
           ("jdk.CPUTimeSamplesLost", "eventThread", "lostSamples:long"),
           ("profiler.WallClockSample", "sampledThread", "samples:long"),
           ("jdk.ObjectAllocationSample", "eventThread", "weight:long"),
           ("jdk.JavaMonitorEnter", "eventThread", "address:long duration:long")]}}


def jfr_metadata(ids):
    words = {}

    def word(text):
        return integers(words.setdefault(str(text), len(words)))

    def element(kind, attributes, children=()):
        return (word(kind) + integers(len(attributes))
                + b"".join(word(key) + word(value) for key, value in attributes.items())
                + integers(len(children)) + b"".join(children))

    def field(name, kind):
        return element("field", {"name": name, "class": ids[kind.lstrip("*[]")],
                                 "constantPool": str(kind[0] == "*").lower(),
                                 "dimension": int(kind[0] == "[")})
    tree = element("root", {}, [element("metadata", {}, [
        element("class", {"name": name, "id": ids[name]},
                [field(*each.split(":")) for each in fields.split()])
        for name, fields in JFR_TYPES.items()])])
    return record(0, integers(0, 0, 1, len(words)) + b"".join(map(string, words)) + tree)


def jfr(first_id=2, method="encode", sampled="cpu", more=()):
    """One chunk. Its types are numbered from `first_id`, and `more` lists further events."""
    ids = {name: first_id + i for i, name in enumerate(JFR_TYPES)}
    symbols = ["com/acme/Relay", f"com/acme/Relay$$Lambda$7+0x{ADDRESS:016x}/{PID}", "main", "run",
               method, "()V", "()L;", f"{HOME}/libzip.so", "deflate", "vfs_read"]
    pools = {
        "java.lang.Thread": [integers(PID) + string(QUEUE)],
        "Symbol": list(map(string, symbols)), "Class": [integers(1), integers(2), integers(8)],
        "FrameType": [string("Interpreted"), string("Native"), string("Kernel")],
        "Method": [integers(*ids) for ids in [(1, 3, 6), (2, 4, 6), (1, 5, 6), (3, 9, 7),
                                              (0, 10, 7)]],
        "jdk.types.StackTrace": [integers(0, 3, 3, 9, 1, 2, 9, 1, 1, 9, 1),
                                 integers(1, 3, 5, 0, 3, 4, 0, 2, 3, 9, 1)]}
    constants = integers(0, 0, 0, 1, len(pools)) + b"".join(
        integers(ids[name], len(values))
        + b"".join(integers(key) + value for key, value in enumerate(values, 1))
        for name, values in pools.items())
    metadata = jfr_metadata(ids)
    events = b"".join(record(ids[name], body) for name, body in [
        ("jdk.InitialEnvironmentVariable", string("TOKEN") + string(f"{ARGUMENT}@{HOST}")),
        ("jdk.ActiveSetting", string("event") + string(sampled)),
        *(("jdk.ExecutionSample", integers(SECONDS, 1, stack) + string("STATE_DEFAULT"))
          for stack in (1, 1, 2)),
        ("profiler.WallClockSample", integers(SECONDS, 1, 1, 40)),
        ("jdk.ObjectAllocationSample", integers(SECONDS, 1, 1, 1234567)),
        ("jdk.JavaMonitorEnter", integers(SECONDS, 1, 1, ADDRESS, 5000)), *more])
    body = metadata + events + record(1, constants)
    return b"FLR\0" + struct.pack(">2H7QI", 2, 1, 68 + len(body), 68 + len(metadata + events), 68,
                                  SECONDS, 10**9, 0, 2 * 10**9, 1) + body


MAP = f"""\
{ADDRESS - 16:x}-{ADDRESS + 64:x} r-xp 00000000 08:01 {PID}    {HOME}/relay
7f0000000000-7f0000001000 r-xp 00000000 08:01 12    /opt/lib/libjemalloc.so.2
{WORD - 16:x}-{WORD + 16:x} rw-p 00000000 08:01 13    {HOME}/{QUEUE}
"""
JEMALLOC = f"""\
heap_v2/524288
  t*: 3: 4194368 [0: 0]
  t0: 3: 4194368 [0: 0] {QUEUE}
@ 0x7f0000000010 {ADDRESS:#x} {ADDRESS + 9:#x}
  t*: 2: 4194304 [0: 0]
  t0: 2: 4194304 [0: 0]
@ {ADDRESS:#x} {WORD:#x}
  t*: 1: 64 [0: 0]
  t0: 1: 64 [0: 0]

MAPPED_LIBRARIES:
{MAP}"""
TCMALLOC = f"""\
heap profile:      2:     4000 [     7:     9000] @ heapprofile
     2:     4000 [     3:     6000] @ {ADDRESS:#x} {ADDRESS + 9:#x}
     0:        0 [     4:     3000] @ {ADDRESS:#x} {WORD:#x}

MAPPED_LIBRARIES:
{MAP}"""

BPFTRACE = f"""\
Attaching 2 probes...
^C

@start[{PID}]: {SECONDS}
@[, , {QUEUE}]: 1
@[
    encode+26
    main+64
    {WORD:#x}
,
    vfs_read+5
    entry_SYSCALL_64_after_hwframe+110
, {QUEUE}
  {ARGUMENT} {HOST}, {PID}]: 4
@[{QUEUE},
\t{ADDRESS:x} encode+26 ({HOME}/relay)
\t{ADDRESS:x} main+64 ({HOME}/relay)
]: 7
"""
BCC = f"""\
Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.
^C
    copy_page
    --
    encode
    main
    -                relay ({PID})
        9

    b'vfs_read'
    b'entry_SYSCALL_64_after_hwframe'
    [unknown]
    main
    -                relay ({PID})
        3

    dump_tables
    -                {QUEUE[:10]} (77)
        2
"""

BCC_VERBOSE = f"""\
Tracing off-CPU time (us) of PID [{PID}] for 5 secs.
    #0  0xffffffff81e3f2b5 schedule+0x25
    #1  {ADDRESS:#018x} encode+0x18 ({HOME}/relay+0x1318)
    #2  {ADDRESS:#018x} main+0x54 ({HOME}/relay+0x12d4)
    -                relay ({PID})
        3000

"""
BPFTRACE_LINES = f"""\
Attached 1 probe

@[
        [inlined] mix@{HOME}/hash.h:7
        encode+37@{HOME}/table.c:52
        main+91@{HOME}/main.c:33
]: 70
"""
JEPROF = f"""\
--- symbol
binary={HOME}/relay
0x00007f0000000010 prof_backtrace
{ADDRESS - 1:#018x} encode--grow
{ADDRESS + 8:#018x} main
---
--- heap
{JEMALLOC}"""


def hermes():
    def frame(name, line, parent):
        return {"name": f"{name}({HOME}/app.js:{line}:3)", "line": str(line), "funcLine": "1",
                "parent": parent}
    samples = [{"ts": str(SECONDS + 10000 * i), "pid": PID, "tid": tid, "weight": "1", "sf": leaf}
               for i, (tid, leaf) in enumerate(zip("77778888", (3, 3, 4, 1, 2, 3, 5, 5)))]
    return {"traceEvents": [{"name": "thread_name", "ph": "M", "pid": PID, "tid": "7",
                             "args": {"name": "mqt_js"}}],
            "samples": samples,
            "stackFrames": {"1": {"name": "[root]"}, "2": frame("main", 4, 1),
                            "3": frame("encode", 8, 2), "4": frame("encode", 9, 2),
                            "5": {"name": "[Native] sort", "parent": 2}}}


# Further forms of the formats below, which tests/e2e/test_input_producers.py reads.
FORMS = {"bpftrace/verbose": BCC_VERBOSE, "bpftrace/lines": BPFTRACE_LINES, "heap/jeprof": JEPROF,
         "chrome-trace/hermes": json.dumps(hermes())}
TEXTS = {
    "cpuprofile/cpu": json.dumps(cpuprofile(), indent=1),
    "cpuprofile/heap": json.dumps(heapprofile()),
    "chrome-trace/sample": json.dumps({"metadata": {"host": HOST}, "traceEvents": trace_events()}),
    "heap/jemalloc": JEMALLOC, "heap/tcmalloc": TCMALLOC,
    "bpftrace/bpftrace": BPFTRACE, "bpftrace/bcc": BCC}
SAMPLES = {**{name: text.encode() for name, text in TEXTS.items()}, "jfr/sample": jfr()}

if __name__ == "__main__":
    forms = {name: text.encode() for name, text in FORMS.items()}
    for sample_name, data in {**SAMPLES, **forms}.items():
        seed = Path(__file__).parents[1] / "fuzz" / "seeds" / sample_name.replace("-", "_")
        seed.parent.mkdir(parents=True, exist_ok=True)
        seed.write_bytes(data)
