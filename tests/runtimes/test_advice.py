"""Each remedy for a language runtime is read from the advice and followed, and the problem goes."""
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import bundle, folded, info, need, need_perf, pfbundle, record, run

RUNTIMES = Path(os.environ.get("PFZ_RUNTIMES", "/nonexistent"))
DWARF, CHAINS = ("-F", "999", "--call-graph", "dwarf,32768"), ("-F", "999", "-g")
OF_RUNTIMES = {"jit-names", "jit-frames", "frame-pointers", "unwind-tables"}

# So many values are live in burn() that the compiler takes the frame pointer for one.
JAVA = """public class Work {
    static long sink;
    static long burn(long a) {
        long %s;
        for (int n = 0; n < 1000; n++) { %s }
        return a;
    }
    public static void main(String[] words) {
        System.out.println("started");
        long end = System.currentTimeMillis() + Long.parseLong(words[0]);
        while (System.currentTimeMillis() < end) sink = burn(sink);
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
    static void Main() { for (int i = 0; i < 2000; i++) Burn(); }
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


def program(name):
    need(name)
    return shutil.which(name)


def from_conda(path):
    if not (RUNTIMES / path).exists():
        pytest.skip(f"{path} is not installed; make test-runtimes needs micromamba for it")
    return RUNTIMES / path


@pytest.fixture(scope="session")
def java(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    (folder / "Work.java").write_text(JAVA)
    run(program("javac"), folder / "Work.java")
    return lambda *flags, ms=1000: [program("java"), *flags, "-cp", str(folder), "Work", str(ms)]


@pytest.fixture
def running_java(java):
    need_perf()
    with subprocess.Popen(java(ms=60000), env={}, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.5)
        yield process.pid
        process.terminate()
    Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)


@pytest.mark.parametrize("options, key", [(DWARF, "jit-frames"), (CHAINS, "frame-pointers")])
def test_java_with_its_flags(java, options, key):
    before = profiled(*java(), options=options)
    assert set(before.advice) == {"jit-names", key} and "--call-graph dwarf" in before.advice[key]
    flags = before.words("jit-names", r"-XX:\S+") + before.words(key, r"-XX:\+\w+")
    after = profiled(*java(*flags))
    assert not after.advice and after.share(r"JavaMain;.*Work\.burn") > 0.5


def test_java_with_no_restart(running_java):
    data = record("sleep", "0.4", options=(*DWARF, "-p", str(running_java)))
    [command] = Result(bundle(data)).words("jit-names", r"`(.*)`")
    run(*command.replace("PID", str(running_java)).split())
    after = Result(bundle(data))
    assert "jit-names" not in after.advice and after.share(r"Work\.(burn|main)") > 0.8


def recorded(*options, path="/usr/bin:/bin"):
    return pfbundle("--record", "--no-inline", "-f", "-o", "out.pfz", *options,
                    env={"PATH": path}).err


def test_java_under_record(running_java):
    target = ("-p", running_java, "--duration", "0.4")
    [flag] = re.findall(r"add (--\w+)", recorded(*target))
    assert "needs jcmd on PATH" in recorded(*target, flag, path="/nonexistent")
    assert "Java methods" not in recorded(*target, flag)
    assert Result("out.pfz").share(r"Work\.(burn|main)") > 0.8
    os.kill(running_java, 0)


def test_a_java_command_is_asked_before_it_is_stopped(java):
    script = ("sh", "-c", 'echo $$ >pid; exec "$@"', "sh")
    recorded("--perfmap", "--duration", "1.5", "--", *script, *java(ms=60000))
    Path(f"/tmp/perf-{Path('pid').read_text().strip()}.map").unlink()
    assert Result("out.pfz").share(r"Work\.(burn|main)") > 0.4


def test_perfmap_says_when_it_gets_nothing(java):
    assert "no JVM that was still running" in recorded("--perfmap", "--", *java(ms=100))
    closed = java("-XX:+DisableAttachMechanism", ms=60000)
    assert "got no names" in recorded("--perfmap", "--duration", "1", "--", *closed)


def test_a_runtime_is_known_by_what_it_maps_though_the_policy_hides_that(java):
    data = record(*java(ms=300), options=DWARF)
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
    assert "3.12 or later" in profiled("/usr/bin/python3", "work.py").advice["jit-names"]


def test_dotnet():
    dotnet = from_conda("dotnet-sdk-8/lib/dotnet/dotnet")
    Path("Work.cs").write_text(CSHARP)
    Path("Work.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}))
    [compiler] = dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll")
    [library] = dotnet.parent.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/System.Runtime.dll")
    run(dotnet, compiler, "-o", f"-r:{library}", "-out:Work.dll", "Work.cs", env={})
    before = profiled(dotnet, "Work.dll")
    after = profiled(dotnet, "Work.dll", env=dict(before.words("jit-names", r"(\w+)=(\w+)")))
    assert not after.advice and after.share(r"Work::Main;Work::Burn") > 0.5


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
