"""Canaries in recordings that the tests write, which need no permission to profile."""
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

from canary import assert_clean, assert_found, leaks
from harness import FIXTURES, bundle, contents, folded, info, need, pfbundle, run
from perfwriter import KERNEL, KERNEL_TEXT, RAW, REGS, STACK, TEXT, USER, USUAL, Event, Recording

NEVER = {
    "stack": "Jw4xQk8ZrT", "register": "Yb6VzN2q", "environment": "Gk9PxW3mZu",
    "argument": "Zr5TqX7vKb", "folder": "Xq2LwJ8zVc", "host": "hq3zxk7wvj", "user": "kzvwqxjbyn",
    "library folder": "Wm7KzB4xQj", "data file": "Vj3XcZ9wPk", "memfd": "Uz8QbK5xWy",
    "script folder": "Rq9JxK3zWv", "url": "pw6zxq8kjv", "regex": "Nz2KwQ7xYj",
    "eval": "Kx3JzV8wQb", "payload": "Fq8WzX2kJv", "chain": "Lz8XqJ4w",
}
INTERNAL = {
    "main thread": "Tx4WjV6zQm", "thread": "Sk7ZyX2qJw", "spelled": "Mj5QzW9kXv",
    "probe": "Ez7XvK4qWj", "bystander": "Dk2QxZ6wJy", "release": "Cw9ZjX5kQv",
    "bpf": "Bv4KqW8zXj", "temporary": "Ax6JwZ3qKy", "cpu": "Hz5KxW7qVj",
}
PRIVATE_LIBRARY = "Pj2ZxQ9kWv"
PID, TID, OTHER_PID, START = 3141592, 3141777, 2718281, 987654321987654
LIBRARY, TEMPORARY, JIT, MEMFD, DATA = (0x7F3A5C201000 + 0x1100000 * i for i in range(5))
BPF = 0xFFFFFFFFC0A41000
CPU_MODEL = 8  # the header feature
NUMBERS = [PID, TID, OTHER_PID, START, TEXT, KERNEL_TEXT, LIBRARY, JIT, MEMFD, DATA, BPF]
JIT_NAMES = [
    f"JS:*honest_script /srv/{NEVER['script folder']}/a.js:1:1",
    f"LazyCompile:~honest_page https://{NEVER['url']}.example/b.js:1:1",
    f"RegExp:{NEVER['regex']}[0-9]+",
    f"Eval:~ {NEVER['eval']}:1:1",
    f"py::honest_python:/srv/{NEVER['script folder']}/c.py",
    f"JS:~job_{NEVER['user']}_{NEVER['host']} a.js:1:1",
]


def word(text):
    return struct.unpack("<Q", text.encode()[:8])[0]


def install(root, path, source):
    (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, root / path[1:])
    return path


def build_names(folder):
    """A binary, and an address in each of its functions, from where it is loaded."""
    spelled = ",".join(f"'{letter}'" for letter in INTERNAL["spelled"])
    binary = folder / "names"
    run("c++", "-fPIE", "-pie", f"-DSPELLED={spelled}", FIXTURES / "canary/names.cc", "-o", binary)
    symbols = [line.split() for line in run("nm", "--defined-only", binary).out.splitlines()]
    places = {name: int(address, 16) + 2 for address, _, name in symbols}
    return binary, places["main"], [at for name, at in places.items() if "honest" in name]


def start_processes(data, root, binary):
    home = f"/home/{NEVER['user']}/{NEVER['folder']}"
    library = f"{home}/{NEVER['library folder']}/lib{PRIVATE_LIBRARY}.so"
    data.targets(-1)
    data.kernel()
    data.timed(17, data.pack("QIHH", BPF, 0x100, 1, 0) +
               f"bpf_prog_0123456789abcdef_{INTERNAL['bpf']}".encode().ljust(40, b"\0"), 0, 0, None)
    data.comm(OTHER_PID, INTERNAL["bystander"])
    data.mmap(OTHER_PID, TEXT, 0x100000, f"/usr/bin/{INTERNAL['bystander']}")
    data.comm(PID, "perf-exec")
    data.start(PID, install(root, f"{home}/server", binary))
    data.comm(PID, INTERNAL["main thread"])
    data.fork(PID, PID, tid=TID)
    data.comm(PID, INTERNAL["thread"], tid=TID)
    data.mmap(PID, LIBRARY, 0x100000, install(root, library, binary))
    data.mmap(PID, TEMPORARY, 0x100000, install(root, f"/tmp/{INTERNAL['temporary']}.so", binary))
    data.mmap(PID, JIT, 0x10000, "//anon")
    data.mmap(PID, MEMFD, 0x1000, f"/memfd:{NEVER['memfd']} (deleted)")
    data.mmap(PID, DATA, 0x1000, f"{home}/{NEVER['data file']}.db", executable=False)


def add_samples(data, main, honest):
    leaves = [TEXT + at for at in honest] + [JIT + 0x100 * i + 4 for i in range(len(JIT_NAMES))]
    for leaf in [*leaves, LIBRARY + honest[0], TEMPORARY + honest[0], MEMFD + 4]:
        data.sample(PID, [USER, leaf, TEXT + main], count=6)
    data.sample(PID, [KERNEL, BPF + 4, KERNEL_TEXT + 0x104, USER, TEXT + main], tid=TID, count=6)
    for stray in (word(NEVER["chain"]), DATA + 8):
        data.sample(PID, [USER, TEXT + main, stray, TEXT + main], count=6)
    data.sample(OTHER_PID, [USER, TEXT + 0x10], count=6)
    data.sample(PID, [USER, TEXT + main], event=1, count=6, raw=NEVER["payload"].encode() + b"\0\0")
    stack = f"{NEVER['stack']}\0TOKEN={NEVER['environment']}\0".encode().ljust(64, b"\0")
    registers = {0: word(NEVER["register"]), 6: DATA, 7: DATA, 8: TEXT + main}
    data.sample(PID, [], event=2, count=6, ip=TEXT + main, registers=registers, stack=stack)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """The arguments that make pfbundle read a recording with every canary, and all its bytes."""
    need("c++")
    root = tmp_path_factory.mktemp("root")
    binary, main, honest = build_names(root)
    data = Recording(Event(), Event(f"probe_server:{INTERNAL['probe']}", 2, 77, USUAL | RAW),
                     Event("task-clock", 1, 1, USUAL | REGS | STACK, registers=0x1FF),
                     host=NEVER["host"], release=f"6.1.0-{INTERNAL['release']}",
                     command=("perf", "record", "-a", "-g", "--", "server", NEVER["argument"]))
    data.features[CPU_MODEL] = data.string(INTERNAL["cpu"])
    start_processes(data, root, binary)
    data.now = START - 1000  # the first sample is a microsecond later
    add_samples(data, main, honest)
    jit_map, kallsyms = root / f"tmp/perf-{PID}.map", root / "kallsyms"
    jit_map.write_text("".join(f"{JIT + 0x100 * i:x} 100 {name}\n"
                               for i, name in enumerate(JIT_NAMES)))
    kallsyms.write_text("".join(f"{KERNEL_TEXT + 0x100 * i:x} T {name}\n"
                                for i, name in enumerate(["_text", "honest_syscall", "_etext"])))
    path = data.write(root / "perf.data")
    raw = path.read_bytes() + jit_map.read_bytes() + binary.read_bytes()
    return [path, "--symfs", root, "--kallsyms", kallsyms], raw


def test_the_canaries_are_in_what_pfbundle_reads(recording):
    assert_found(recording[1], [*NEVER.values(), *INTERNAL.values(), PRIVATE_LIBRARY, *NUMBERS])


@pytest.mark.parametrize("options, secrets, honest", [
    (["--policy", "strict", "--process", "^server$"], [*INTERNAL.values(), PRIVATE_LIBRARY],
     ["[jit]", "[kernel]", "[other]", "probe-1"]),
    ([], [*INTERNAL.values()],
     [PRIVATE_LIBRARY, "honest_script", "honest_page", "honest_python", "honest_syscall", "[bpf]",
      "[other]", "thread-2", "probe-1"]),
    (["--policy", "internal"], [], ["honest_work(int)", "honest_script a.js"]),
], ids=["strict", "default", "internal"])
def test_no_canary_leaves(recording, options, secrets, honest):
    secrets = [*secrets, *NEVER.values(), *NUMBERS]
    path = bundle(*recording[0], *options)
    assert_clean(path, secrets, [*honest, "server", "honest_work", "honest_template"])
    assert [event["samples"] for event in info(path)["events"]].count(6) == 2
    for mode in (["--preview"], ["-o", "out.pfz"]):
        shown = pfbundle(*recording[0], *options, *mode)
        assert not leaks(shown.stdout + shown.stderr, secrets)


def test_internal_keeps_names_and_tightening_takes_them_out(recording):
    loose = bundle(*recording[0], "--policy", "internal")
    assert_found(contents(loose), list(INTERNAL.values()))
    assert_clean(bundle(loose), list(INTERNAL.values()), ["honest_work", "honest_script"])
    assert_clean(bundle(loose, "--policy", "strict", "--process", "server"),
                 [*INTERNAL.values(), PRIVATE_LIBRARY], ["honest_work"])


def test_a_program_rule_covers_the_executables_name(recording):
    for action in ("pseudonym", "hide", "drop"):
        assert_clean(bundle(*recording[0], "--rule", f"{action} program ^server$"), ["server"])


def machine(command, command_samples):
    """A system-wide recording of `command`, beside two daemons, a kernel thread and idle."""
    data = Recording(command=("perf", "record", "-a", "--", command))
    data.targets(-1)
    data.kernel()
    data.comm(9, "kswapd0")
    for pid, name, count in ((20, "relay", 300), (21, "wallet", 100)):
        data.comm(pid, name)
        data.mmap(pid, TEXT, 0x100000, f"/usr/bin/{name}")
        data.sample(pid, [USER, TEXT + 0x10], count=count)
    data.comm(30, "perf-exec")
    data.start(30, f"/usr/bin/{command}")
    data.fork(31, 30)
    data.start(31, "/usr/bin/sleep")
    data.sample(31, [USER, TEXT + 0x10], count=2)
    data.sample(30, [USER, TEXT + 0x10], count=command_samples)
    for pid in (0, 9):
        data.sample(pid, [KERNEL, KERNEL_TEXT + 0x10], count=400)
    return [data.write(), "--symfs", Path.cwd()]


def programs(path):
    totals = Counter()
    for stack, count in folded(path).items():
        totals[stack.split(";")[0]] += count
    return totals


@pytest.mark.parametrize("command, samples, options, kept", [
    ("make", 30, [], {"make": 30, "sleep": 2}),
    ("sleep", 50, ["--process", "relay"], {"relay": 300}),
    ("make", 30, ["--process", "^wal"], {"wallet": 100}),
    ("make", 30, ["--policy", "internal", "--process", "^wal"], {"wallet": 100}),
    ("make", 30, ["--policy", "strict", "--process", "relay", "--process", "make"],
     {"relay": 300, "make": 30}),
])
def test_a_system_wide_recording_keeps_only_what_was_asked_about(command, samples, options, kept):
    summary = pfbundle(*machine(command, samples), *options, "-o", "out.pfz").err
    assert programs("out.pfz") == {**kept, "[other]": 1202 + samples - sum(kept.values())}
    assert "--process" in summary
    for name in ("relay", "wallet", "kswapd"):
        assert (name in kept) == (name in summary) == (name.encode() in contents("out.pfz"))


@pytest.mark.parametrize("command, samples, policy", [
    ("make", 30, "strict"), ("sh", 3, "default"), ("sleep", 50, "default")])
def test_a_system_wide_recording_with_no_subject_stops_and_lists_its_programs(command, samples,
                                                                              policy):
    done = pfbundle(*machine(command, samples), "--policy", policy, "-o", "out.pfz", status=1)
    assert all(text in done.err for text in ("relay", "wallet", command, "--process"))
    assert not Path("out.pfz").exists()


def test_the_example_policy_keeps_its_relay():
    policy = FIXTURES.parents[1] / "policies/relay-example.policy"
    assert programs(bundle(*machine("make", 30), "--policy", policy)) == {"relay": 300,
                                                                          "[other]": 932}


@pytest.mark.parametrize("options, named", [
    ([], True), (["--policy", "strict"], True), (["--policy", "internal"], True),
    (["--rule", "pseudonym program ^Qz7"], False), (["--rule", "hide program ^Qz7"], False),
    (["--rule", "pseudonym module ^Qz7"], False), (["--allow", "public.txt"], False)])
def test_a_deleted_program_leaves_its_base_name_like_any_other(options, named):
    name, secrets = "Qz7KxW2jVb", [NEVER["folder"], NEVER["data file"]]
    Path("public.txt").write_text("main\n")
    data = Recording()
    data.start(PID, f"/srv/{NEVER['folder']}/{name} (deleted)", name="main")
    data.mmap(PID, DATA, 0x1000, f"/srv/{NEVER['data file']} (deleted)")
    data.sample(PID, [USER, DATA + 8, TEXT + 8], count=6)
    source = data.write()
    assert_found(source.read_bytes(), [name, *secrets])
    path = bundle(source, *options)
    assert_clean(path, secrets + [name] * (not named), [name] * named)
    assert b"deleted" not in contents(path)
    pfbundle("--check", path, *options)
