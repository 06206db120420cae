"""A small thread dump of each kind, with a canary wherever real ones hold private data.

Run this file to write them as the fuzzers' seeds.
"""
import json
from pathlib import Path

ARGUMENT, LOCAL, LABEL = "okapiGiven", "narwhalLocal", "quokkaLabel"
COMMAND, FOLDER, MESSAGE = "axolotlCommand", "pangolinFolder", "capybaraMessage"
THREAD = "GET https://wombat.example/?user=ocelot"
WORD = 0x5eb7a5ec7e7

GDB = f"""[New LWP 41]
#0  0x00007f00000a0001 in clock_nanosleep () from /usr/lib/libc.so.6

Thread 2 (Thread 0x7f00000b0000 (LWP 41) "{THREAD}"):
#0  futex_wait (private=0, word={WORD:#x} <ledger>) at ../nptl/futex-internal.h:146
        err = <optimized out>
#1  0x00007f00000a0002 in pthread_mutex_lock () from /usr/lib/libc.so.6
No symbol table info available.
#2  0x0000550000001001 in (anonymous namespace)::Bank<void ()>::operator() (
    query=0x5500002000 "x\\") at {ARGUMENT}.c:1 (y) from z.so", sign=34 '"')
    at /srv/{FOLDER}/bank.cc:24
        memo = "{LOCAL} () at a.c:1"
#3  <signal handler called>
#4  0x0000550000001002 in ?? ()
#5  0x0000550000001003 in pay (text=0x5500002001 "a) at {ARGUMENT}.c:1
Backtrace stopped: previous frame inner to this frame (corrupt stack?)

Thread 1 (Thread 0x7f00000c0000 (LWP 40) "bank"):
#0  add_up (rows=...) at /srv/{FOLDER}/bank.cc:9
#1  0x0000550000001004 in main () at /srv/{FOLDER}/bank.cc:47
"""
EU_STACK = f"""PID 40 - process
TID 40:
#0  0x00007f00000a0003 wait4 - /usr/lib/libc.so.6
#1  0x0000550000001004 main - /srv/{FOLDER}/bank
TID 41:
#0  0x00007f00000a0004 - /usr/lib/libc.so.6
#1  0x00007f00000a0002 pthread_mutex_lock@@GLIBC_2.2.5 - /usr/lib/libc.so.6
#2  {WORD:#018x} pay - /srv/{FOLDER}/bank
"""
LOCK = "<0x00000000000a0000> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)"
MONITOR = f"<{WORD:#018x}> (a java.lang.Object)"
POST_ENTRY = f"""\tat jdk.internal.misc.Unsafe.park(java.base@17.0.15/Native Method)
\t- parking to wait for  {LOCK}
\tat java.util.concurrent.locks.ReentrantLock.lock(java.base@17.0.15/ReentrantLock.java:322)
\tat Bank.postEntry(Bank.java:18)
\t- locked {MONITOR}
\tat Bank$$Lambda$1/0x00007f0000000a08.run(Unknown Source)
"""
# As without -l, so only the report says who owns the ReentrantLock. The threads share one name.
JSTACK = f"""2026-01-02 03:04:05
Full thread dump OpenJDK 64-Bit Server VM (17.0.15+6 mixed mode, sharing):

"{THREAD}" #12 prio=5 tid=0x00007f0000000010 nid=0x41 waiting on condition
   java.lang.Thread.State: WAITING (parking)
{POST_ENTRY}
"{THREAD}" #13 prio=5 tid=0x00007f0000000020 nid=0x42 waiting for monitor entry
   java.lang.Thread.State: BLOCKED (on object monitor)
\tat Bank.writeAudit(Bank.java:26)
\t- waiting to lock {MONITOR}

"{THREAD}" #14 prio=5 tid=0x00007f0000000030 nid=0x43 waiting for monitor entry
   java.lang.Thread.State: BLOCKED (on object monitor)
\tat Bank.report(Bank.java:30)
\t- waiting to lock <0x00000000000b0000> (a java.lang.Object)

"{THREAD}" #15 prio=5 tid=0x00007f0000000040 nid=0x44 runnable
   java.lang.Thread.State: RUNNABLE
\tat Bank.addUp(Bank.java:40)
\t- locked <0x00000000000b0000> (a java.lang.Object)

"{THREAD}" #16 prio=5 tid=0x00007f0000000050 nid=0x45 in Object.wait()
   java.lang.Thread.State: WAITING (on object monitor)
\tat java.lang.Object.wait(java.base@17.0.15/Native Method)
\t- waiting on <0x00000000000b0000> (a java.lang.Object)
\tat Bank.nextJob(Bank.java:50)
\t- locked <0x00000000000b0000> (a java.lang.Object)

"VM Thread" os_prio=0 tid=0x00007f0000000060 nid=0x46 runnable

JNI global refs: 4, weak refs: 0

Found one Java-level deadlock:
=============================
"{THREAD}":
  waiting for ownable synchronizer 0x00000000000a0000, (a java.util.concurrent.locks.Lock),
  which is held by "{THREAD}"

"{THREAD}":
  waiting to lock monitor 0x00007f0000000070 (object {WORD:#018x}, a java.lang.Object),
  which is held by "{THREAD}"

Java stack information for the threads listed above:
===================================================
"{THREAD}":
{POST_ENTRY}"{THREAD}":
\tat Bank.writeAudit(Bank.java:26)
\t- waiting to lock {MONITOR}

Found 1 deadlock.
"""
JAVA_JSON = json.dumps({"threadDump": {"threadContainers": [{"container": LABEL, "threads": [
    {"tid": "1", "name": THREAD, "state": "BLOCKED", "blockedOn": "java.lang.Object@1",
     "stack": ["app//Bank.report(Bank.java:30)"]},
    {"tid": "2", "name": THREAD, "state": "TIMED_WAITING", "virtual": True,
     "stack": ["java.base/java.lang.Thread.sleep(Thread.java:5)", "Bank.addUp(Bank.java:40)"],
     "monitorsOwned": [{"depth": 1, "locks": ["java.lang.Object@1"]}]}]}]}}, indent=1)
GO = f"""panic: no such user

goroutine 1 gp=0xc000002000 m=0 mp=0x500000 [running]:
main.addUp[...]({{{WORD:#x}?, 0x5}})
\t/srv/{FOLDER}/main.go:9 +0x45
...22 frames elided...
main.main()
\t/srv/{FOLDER}/main.go:42 +0x2b7

goroutine 4 [sync.Mutex.Lock, 12 minutes labels:{{"user": "{LABEL}"}}]:
sync.(*Mutex).Lock(...)
\t/usr/lib/go/src/sync/mutex.go:90
main.(*Ledger).Post(0xc000016020)
\t/srv/{FOLDER}/main.go:15 +0x45
created by main.serve in goroutine 1
\t/srv/{FOLDER}/main.go:30 +0x27

goroutine 7 [chan receive]:
main.drain(0x0?)
\t/srv/{FOLDER}/main.go:21 +0x1b
"""
GO_COUNTS = f"""goroutine profile: total 6
3 @ 0x437556 0x45d9e5 {WORD:#x}
# labels: {{"user":"{LABEL}"}}
#\t0x45d9e4\tsync.runtime_SemacquireMutex+0x24\t/usr/lib/go/src/runtime/sema.go:77
#\t0x4b4ba4\tsync.(*Mutex).Lock+0x44\t/usr/lib/go/src/sync/mutex.go:90
#\t0x4b4b74\tmain.(*Ledger).Post+0x14\t/srv/{FOLDER}/main.go:15

2 @ 0x437556 0x4b4c3b
#\t0x4b4c3a\tmain.drain+0x1a\t/srv/{FOLDER}/main.go:21

1 @ 0x438000 0x4b4d3b
#\t0x4b4d3a\tmain.addUp+0x1a\t/srv/{FOLDER}/main.go:9
"""
PY_SPY = f"""Process 40: python3 bank.py --token={COMMAND}
Python v3.11.2 (/srv/{FOLDER}/python3.11)

Thread 40 (active+gil): "{THREAD}"
    add_up (/srv/{FOLDER}/bank.py:31)
        Arguments:
            rows: "{ARGUMENT}"
        Locals:
            memo: "{LOCAL} (notes.py:3)"
    <module> (bank.py:40)
Thread 0x7F00000B0000 (idle)
    wait (threading.py:320)
    next_job (bank.py:12)
"""
SAMPLES = {"gdb": GDB, "eu-stack": EU_STACK, "jstack": JSTACK, "java-json": JAVA_JSON, "go": GO,
           "go-counts": GO_COUNTS, "py-spy": PY_SPY}

if __name__ == "__main__":
    for name, text in SAMPLES.items():
        target = "java_json" if name == "java-json" else "thread_dump"
        folder = Path(__file__).parents[1] / "fuzz" / "seeds" / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
