"""Each remedy for a language runtime is read from the advice and followed, and the problem goes."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PFBUNDLE, bundle, folded, info, need_perf, pfbundle, record, run
from operator_account import setting
from stuck import build_csharp, from_conda, program

DWARF, CHAINS = ("-F", "999", "--call-graph", "dwarf,32768"), ("-F", "999", "-g")
ENDLESS = 1000
OF_RUNTIMES = {"jit-names", "jit-frames", "frame-pointers", "unwind-tables", "chain-depth"}

# So many values are live in burn() that the compiler takes the frame pointer for one. The work
# is counted in rounds and not timed, so that a busy machine gives the same shares.
JAVA = """public class Work {
    static long sink;
    static long burn(long a) {
        long %s;
        for (int n = 0; n < 1000; n++) { %s }
        return a;
    }
    public static void main(String[] words) {
        descend(Integer.parseInt(words[1]), Integer.parseInt(words[0]));
    }
    static void descend(int depth, int rounds) {
        if (depth > 0) descend(depth - 1, rounds);
        else while (rounds-- > 0) {
            for (int i = 0; i < 10000; i++) sink = burn(sink);
            System.out.println("round");
        }
    }
}""" % (", ".join(f"v{i} = a + {i}" for i in range(15)),
        "".join(f"v{i} += v{(i + 1) % 15} ^ a; a += v{i};" for i in range(15)))
JAVASCRIPT = """
function burn() { let sum = 0; for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i); return sum; }
function outer(...calls) { for (let i = 0; i < 600; i++) for (const call of calls) call(); }
outer(() => burn(), () => burn() + burn());
"""
PYTHON = """
def burn():
    total = 0
    for i in range(8000000): total += i
def outer(): burn()
outer()
"""
CSHARP = """class Work {
    static double sink;
    [System.Runtime.CompilerServices.MethodImpl(8)]
    static void Burn() { for (int i = 0; i < 100000; i++) sink += System.Math.Sqrt(i); }
    static void Run2() {
        System.Action[] calls = { () => { Burn(); sink++; }, () => { Burn(); sink--; } };
        for (int i = 0; i < 2000; i++) calls[i % 2]();
    }
    static void Main() { Run2(); sink = 0; }
}"""
GO = """package main
import "runtime"
var sink []byte
func main() {
    jobs := make(chan int)
    go func() { for range jobs { sink = make([]byte, 5000) } }()
    for i := 0; i < 150000; i++ { jobs <- i; runtime.Gosched() }
}"""
CGO = """package main
// long burn(long a);
import "C"
func main() { C.burn(1) }
"""
# An optimising compiler uses the frame pointer's register as soon as it is short of others.
C = "long burn(long a) { long %s; for (long n = 0; n < 20000000; n++) { %s } return a; }" % (
    ", ".join(f"v{i} = a + {i}" for i in range(15)),
    "".join(f"v{i} += v{(i + 1) % 15} ^ a; a += v{i};" for i in range(15)))


@pytest.fixture(autouse=True)
def own_jit_files_are_removed():
    yield
    for data in Path().glob("*.data"):
        for pid in set(run("perf", "script", "-i", data, "-G", "-F", "pid", "--no-inline",
                           "--max-stack", "1").out.split()):
            for name in (f"perf-{pid}.map", f"perfinfo-{pid}.map", f"jit-{pid}.dump"):
                Path("/tmp", name).unlink(missing_ok=True)


class Result:
    def __init__(self, path):
        self.stacks = folded(path)
        self.advice = {row["key"]: row["remedy"] for row in info(path)["advice"]
                       if row["key"] in OF_RUNTIMES}

    def share(self, pattern):
        return sum(count for stack, count in self.stacks.items()
                   if re.search(pattern, stack)) / sum(self.stacks.values())

    def words(self, key, pattern):
        found = re.findall(pattern, self.advice[key])
        assert found, self.advice
        return found


def profiled(*command, options=DWARF, env=None):
    output = f"{len(list(Path().glob('*.data')))}.data"
    return Result(bundle(record(*command, options=options, env=env, output=output), "--no-inline"))


@pytest.fixture(scope="session")
def java(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    (folder / "Work.java").write_text(JAVA)
    run(program("javac"), folder / "Work.java")
    return lambda *flags, rounds=8, depth=0: [program("java"), *flags, "-cp", str(folder), "Work",
                                              str(rounds), str(depth)]


def await_rounds(lines, count):
    for _ in range(count):
        assert lines.readline()


@pytest.fixture
def running_java(java):
    need_perf()
    with subprocess.Popen(java(rounds=ENDLESS), env={}, stdout=subprocess.PIPE) as process:
        await_rounds(process.stdout, 3)
        yield process.pid
        process.terminate()
    Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)


@pytest.mark.parametrize("options, key", [(DWARF, "jit-frames"), (CHAINS, "frame-pointers")])
def test_java_with_its_flags(java, options, key):
    before = profiled(*java(), options=options)
    assert set(before.advice) == {"jit-names", key}
    assert ("--call-graph dwarf" in before.advice[key]) == (options == CHAINS)
    flags = before.words("jit-names", r"-XX:\S+") + before.words(key, r"-XX:\+\w+")
    after = profiled(*java(*flags), options=options)
    assert not after.advice and after.share(r"JavaMain;.*Work\.burn") > 0.5


def test_java_deeper_than_a_chain_and_than_any_dump(java):
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
             "-XX:+PreserveFramePointer")
    if setting("perf_event_max_stack", 127) > 200:
        pytest.skip("this kernel gives long chains (see kernel.perf_event_max_stack)")
    before = profiled(*java(*flags, depth=200), options=CHAINS)
    assert set(before.advice) == {"chain-depth"}
    options = ("-F", "299", *before.words("chain-depth", r"--call-graph [\w,]+\d")[0].split())
    after = profiled(*java(*flags, depth=200), options=options)
    assert not after.advice and after.share(r"JavaMain;.*Work\.burn") > 0.5
    summary = pfbundle(record(*java(*flags, depth=3000), options=options), "-o", "out.pfz").err
    assert "deeper than the largest" in summary and "--call-graph dwarf" not in summary


def test_java_with_no_restart(running_java):
    data = record("sleep", "0.4", options=(*DWARF, "-p", str(running_java)))
    [command] = Result(bundle(data)).words("jit-names", r"`(.*)`")
    run(*command.replace("PID", str(running_java)).split())
    after = Result(bundle(data))
    assert "jit-names" not in after.advice and after.share(r"Work\.(burn|descend)") > 0.8


def recorded(*options, path="/usr/bin:/bin"):
    return pfbundle("--record", "--no-inline", "-f", "-o", "out.pfz", *options,
                    env={"PATH": path}).err


def test_java_under_record(running_java):
    target = ("-p", running_java, "--duration", "0.4")
    [flag] = re.findall(r"record with (--\w+) and", recorded(*target))
    assert "needs jcmd on PATH" in recorded(*target, flag, path="/nonexistent")
    assert "Java methods" not in recorded(*target, flag)
    assert Result("out.pfz").share(r"Work\.(burn|descend)") > 0.8
    os.kill(running_java, 0)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["pfbundle-alone", "ctrl-c"])
def test_a_java_command_is_asked_before_it_is_stopped(java, send):
    command = [PFBUNDLE, "--record", "--perfmap", "--no-inline", "-o", "out.pfz", "--",
               "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *java(rounds=ENDLESS)]
    with subprocess.Popen(command, env={"PATH": "/usr/bin:/bin"}, stdout=subprocess.PIPE,
                          start_new_session=True) as process:
        await_rounds(process.stdout, 8)
        send(process.pid, signal.SIGINT)
        assert process.wait() == 0
    pid = Path("pid").read_text().strip()
    assert not Path("/proc", pid).exists() and not Path(f"/tmp/perf-{pid}.map").exists()
    assert Result("out.pfz").share(r"Work\.(burn|descend)") > 0.4


def test_perfmap_asks_a_jvm_that_catches_no_signals_and_removes_only_its_own_map(java):
    with subprocess.Popen(java("-Xrs", rounds=ENDLESS), env={}, stdout=subprocess.PIPE) as process:
        await_rounds(process.stdout, 3)
        names = Path(f"/tmp/perf-{process.pid}.map")
        try:
            for was_there in False, True:
                recorded("--perfmap", "--duration", "0.4", "-p", process.pid)
                assert Result("out.pfz").share(r"Work\.(burn|descend)") > 0.8
                assert process.poll() is None and names.exists() == was_there
                names.touch()
        finally:
            process.kill()
            names.unlink(missing_ok=True)


def test_perfmap_says_when_it_gets_nothing(java):
    assert "no JVM that was still running" in recorded("--perfmap", "--", *java(rounds=1))
    closed = java("-XX:+DisableAttachMechanism", rounds=ENDLESS)
    with subprocess.Popen(closed, env={}, stdout=subprocess.PIPE) as process:
        await_rounds(process.stdout, 1)
        try:
            assert "got no names" in recorded("--perfmap", "--duration", "0.4", "-p", process.pid)
        finally:
            process.terminate()


def test_a_runtime_is_known_by_what_it_maps_though_the_policy_hides_that(java):
    data = record(*java(rounds=4), options=DWARF)
    hidden = ("--rule", "pseudonym module .", "--rule", "pseudonym program .")
    assert "jcmd PID" in pfbundle(data, *hidden, "-o", "out.pfz").err
    assert "/tmp/perf-PID.map" in Result("out.pfz").advice["jit-names"]


def test_node():
    Path("work.js").write_text(JAVASCRIPT)
    before = profiled(program("node"), "work.js")
    after = profiled(program("node"), *before.words("jit-names", r"--\S+"), "work.js")
    assert not after.advice and after.share(r";outer\b") > 0.5
    called = {name for stack in after.stacks
              for name in re.findall(r";outer;(\(anonymous\) #\w+)", stack)}
    assert len(called) == 2


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_python(version):
    python = from_conda(f"python-{version}/bin/python")
    Path("work.py").write_text(PYTHON)
    before = profiled(python, "work.py")
    flags = before.words("jit-names", r"-X \w+")[0].split()
    variables = dict(before.words("jit-names", r"(\w+)=(\w+)"))
    for after in (profiled(python, *flags, "work.py"), profiled(python, "work.py", env=variables)):
        assert not after.advice and after.share(r"Py_BytesMain;.*;outer;.*;burn\b") > 0.8
    chains = profiled(python, *flags, "work.py", options=CHAINS)
    assert "jit-names" not in chains.advice
    assert "--call-graph dwarf" in chains.advice.get("frame-pointers", "--call-graph dwarf")


def test_python_with_a_jitdump():
    Path("work.py").write_text(PYTHON)
    after = profiled(from_conda("python-3.13/bin/python"), "-X", "perf_jit", "work.py",
                     options=(*DWARF, "-k", "mono"))
    assert not after.advice and after.share(r"Py_BytesMain;.*;outer;.*;burn\b") > 0.8


def test_a_python_that_cannot_name_its_functions():
    if run("/usr/bin/python3", "-c", "import sys; sys.activate_stack_trampoline",
           status=None).returncode == 0:
        pytest.skip("the system's Python can")
    Path("work.py").write_text(PYTHON)
    assert "pfbundle --record" in profiled("/usr/bin/python3", "work.py").advice["jit-names"]


def test_dotnet():
    dotnet = from_conda("dotnet-sdk-8/lib/dotnet/dotnet")
    build_csharp(dotnet, CSHARP)
    before = profiled(dotnet, "Work.dll")
    after = profiled(dotnet, "Work.dll", env=dict(before.words("jit-names", r"(\w+)=(\w+)")))
    assert not after.advice and after.share(r"Work::Main;.*Work::Burn") > 0.5
    assert len({name for stack in after.stacks
                for name in re.findall(r";(Work\+ #\w+);Work::Burn", stack)}) == 2


def build_go(source, *flags, **variables):
    Path("main.go").write_text(source)
    Path("go.mod").write_text("module work\n")
    run(program("go"), "build", "-o", "work", *flags, env={**os.environ, **variables})
    return Path("work").resolve()


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",)])
def test_go_ends_where_it_changes_stacks(flags):
    result = profiled(build_go(GO, *flags))
    assert result.share(r"^work;runtime\.(mcall|systemstack)") > 0.05
    assert result.share(r"\[truncated\].*runtime\.(mcall|systemstack)(\.abi0)?;") == 0


def test_go_that_calls_c():
    Path("burn.c").write_text(C)
    summary = pfbundle(record(build_go(CGO), options=CHAINS), "-o", "out.pfz").err
    variables = dict(re.findall(r"(CGO_\w+)='(.*)'", summary))
    after = profiled(build_go(CGO, **variables), options=CHAINS)
    assert not after.advice and after.share(r"main\.main;.*burn") > 0.8


def test_go_with_no_chains():
    work = build_go(GO)
    [remedy] = [row["remedy"] for row in info(bundle(record(work, options=())))["advice"]
                if row["key"] == "call-chains"]
    after = profiled(work, options=re.search(r"--call-graph \w+", remedy)[0].split())
    assert not after.advice and after.share(r"\[truncated\]") < 0.05
