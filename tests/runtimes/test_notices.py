"""Each command that pfbundle or pfopen gives for a runtime is run, and leads to the finding."""
import json
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, PFBUNDLE, bundle, need, need_perf, pfbundle, pfopen, run
from stuck import build_csharp, build_go, build_java, findings, from_conda, program, started

ENV = {"PATH": f"{BUILD}:/usr/bin:/bin"}
JAVASCRIPT = """
const kept = [];
function fillCache() { kept.push(new Array(25000).fill(kept.length)); }
function addUp() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i); return sum; }
setInterval(process.argv[2] == "leaking" ? fillCache : () => kept[0] = addUp(), 10);
process.stdin.on("data", () => process.exit());
console.log("ready");
"""
CSHARP = """class Work {
    static double sink;
    [System.Runtime.CompilerServices.MethodImpl(8)]
    static void AddUp() { for (int i = 0; i < 100000; i++) sink += System.Math.Sqrt(i); }
    static void Main() { System.Console.WriteLine("ready"); for (;;) AddUp(); }
}"""


def recorded(*options, seconds=0.3, status=0):
    need_perf()
    return pfbundle("--record", "-f", "-o", "out.pfz", "--duration", seconds, *options, env=ENV,
                    status=status).err


def notices(said):
    return re.findall(r"warning: process (\d+) (?:is|runs).*\n.*hint: (.*)", said)


def advice_for(process, *options):
    """What stands in backquotes in the one notice, which comes before the recording starts."""
    said = recorded("-p", process.pid, *options)
    [(pid, hint)] = notices(said)
    assert int(pid) == process.pid and said.index(hint) < said.index("pfbundle: recording")
    return re.search("`(.*)`", hint)[1]


def shell(command):
    run("sh", "-c", command, env=ENV)


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    return build_java(tmp_path_factory.mktemp("java"))


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    need("curl")
    return build_go(tmp_path_factory.mktemp("go"))


@pytest.fixture
def script():
    Path("work.js").write_text(JAVASCRIPT)
    return "work.js"


def test_the_waits_of_a_jvm(java):
    with started(program("java"), *java, "contended") as process:
        shell(advice_for(process, "--wall"))
    assert re.match("lock: .*lookUpPrice.*reloadCatalog", findings("java.pfz")[0])


def test_the_code_of_a_jvm(java):
    with started(program("java"), *java, "computing") as process:
        shell(advice_for(process).replace("sleep 30", "sleep 3"))
        assert not notices(recorded("-p", process.pid, "--perfmap"))
    assert re.match("cpu: .*rebuildIndex", findings("java.pfz")[0])


def test_a_jvm_that_jcmd_cannot_reach(java):
    with started(program("java"), "-XX:+DisableAttachMechanism", *java, "deadlocked") as process:
        shell(advice_for(process, "--wall"))
        dump = b""
        while b"Found 1 deadlock" not in dump:
            dump += process.stdout.readline()
        assert process.poll() is None
    assert re.match("deadlock: .*postEntry", findings(bundle("-", stdin=dump))[0])


def test_a_jvm_that_takes_no_signal_either(java):
    closed = (program("java"), "-XX:+DisableAttachMechanism", "-Xrs")
    with started(*closed, *java, "computing") as process:
        flag = advice_for(process)
    with started(*closed, "-Xlog:jfr+startup=off", flag, *java, "computing") as process:
        time.sleep(2)
        process.communicate(b"\n")
    assert re.match("cpu: .*rebuildIndex", findings(bundle("java.jfr"))[0])


def test_later_children_get_one_notice_for_each_runtime(java, script):
    both = '"$@" healthy <&3 & "$@" healthy <&3 & echo $! >pid; node work.js <&3'
    command = [PFBUNDLE, "--record", "--wall", "-o", "out.pfz", "--", "sh", "-c",
               f"exec 3<&0; {both}; wait", "sh", program("java"), *java]
    need_perf()
    with subprocess.Popen(command, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        said = ""
        while len(notices(said)) < 2:  # while the recording still runs
            line = process.stderr.readline()
            assert line, said
            said += line
        [jvm] = re.findall(r"jcmd (\d+)", said)
        assert Path(f"/proc/{jvm}/comm").read_text() == "java\n"
        process.stdin.write("\n" * 100000)
        said += process.communicate()[1]
    assert len(notices(said)) == 2


def test_the_waits_of_go(go):
    with started(go, "contended") as process:
        assert not notices(recorded("-p", process.pid, status=None))  # it takes no CPU time
        shell(advice_for(process, "--wall"))
    assert re.match(r"lock: .*main\.lookUpPrice", findings("go.pfz")[0])


def test_go_with_several_ports(go):
    with started(go, "unanswered") as process:
        [(_, hint)] = notices(recorded("-p", process.pid, "--wall"))
        assert process.line in re.search(r"handler: (\d+) or (\d+)", hint).groups()
        shell(re.search("`(.*)`", hint)[1].replace("PORT", process.line))
    assert re.match(r"wait: .*main\.fetchRates", findings("go.pfz")[0])


def test_go_that_serves_no_dumps(go):
    with started(go, "unreachable") as process:
        shell(advice_for(process, "--wall"))
        process.wait()
    assert re.match(r"lock: .*main\.lookUpPrice", findings(bundle("stuck.log"))[0])


def finding_of_a_named(process):
    try:
        assert not notices(recorded("-p", process.pid, seconds=1.5))
        return next(text for text in findings("out.pfz") if text.startswith("cpu"))
    finally:
        for name in ("perf-{}.map", "perfinfo-{}.map", "jit-{}.dump"):
            Path("/tmp", name.format(process.pid)).unlink(missing_ok=True)


def test_node(script):
    with started(program("node"), script) as process:
        flags = advice_for(process).split()
    with started(program("node"), *flags, script) as process:
        assert "addUp" in finding_of_a_named(process)


def test_dotnet():
    dotnet = from_conda("dotnet-sdk-8/lib/dotnet/dotnet")
    build_csharp(dotnet, CSHARP)
    with started(dotnet, "Work.dll") as process:
        variable = advice_for(process).split("=")
    with started(dotnet, "Work.dll", env=dict([variable])) as process:
        assert "AddUp" in finding_of_a_named(process)


def heap_command(process):
    recorded("-p", process.pid, "--wall", seconds=6)
    found = json.loads(pfopen("out.pfz", "--findings", "--json").out)["findings"]
    [command] = [finding["command"] for finding in found if finding["kind"] == "memory"]
    return command


def test_the_heap_of_go(go):
    with started(go, "leaking") as process:
        shell(heap_command(process).replace("PORT", process.line))
    assert "main.fillCache" in findings("safe.pfz")[0]


def test_the_heap_of_node(script):
    with started(program("node"), script, "leaking") as process:
        command = shlex.split(heap_command(process).replace("PROGRAM", f"{script} leaking"))
    with started(program(command[0]), *command[1:]) as process:
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        process.wait()
    assert "fillCache" in findings(bundle("heap.heapprofile"))[0]


def test_the_heap_of_a_jvm(java):
    # A collection lets the JVM use its pages again, which would halt the growth for a while.
    with started(program("java"), "-Xmn1g", *java, "leaking") as process:
        shell(heap_command(process).replace("PID", str(process.pid)).replace("30s", "4s"))
        while "running" in run("jcmd", process.pid, "JFR.check").out:
            time.sleep(0.5)
    assert "Stuck.fillCache" in findings(bundle("heap.jfr"))[0]
