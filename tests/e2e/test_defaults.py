"""What default settings must not let out, and what a site can demand."""
import io
import itertools
import random
import tarfile
from pathlib import Path

import pytest

from binaries import compiled
from canary import assert_clean, assert_found
from harness import bundle, bundle_of, contents, folded, pfbundle, pfopen
from keys import age_key
from perfwriter import Recording
from test_policy import rules, script

STRICT = ("--policy", "strict")
SHOP = "/opt/shop/bin/shop"
LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"


def calling(function, library):
    return script([(9, "shop", [("main", SHOP), ("call_native", SHOP), (function, library)])])


def forged(path, member, old, new):
    """A plain tar with the members of the bundle, in one of which `old` is replaced."""
    with tarfile.open(fileobj=io.BytesIO(contents(path))) as source, \
            tarfile.open("forged.pfz", "w", format=tarfile.USTAR_FORMAT) as target:
        for entry in source:
            text = source.extractfile(entry).read()
            if entry.name == member:
                assert old.encode() in text
                text = text.replace(old.encode(), new.encode())
            entry.size = len(text)
            target.addfile(entry, io.BytesIO(text))
    return "forged.pfz"


@pytest.mark.parametrize("library, public", [
    (LIBC, True), ("/lib64/libstdc++.so.6.0.30", True), ("/lib/ld-musl-x86_64.so.1", True),
    ("/usr/lib/jvm/java-17-openjdk-amd64/lib/server/libjvm.so", True),
    ("/usr/lib/python3.11/lib-dynload/_json.cpython-311-x86_64-linux-gnu.so", True),
    ("/usr/lib/x86_64-linux-gnu/libglobex.so.1", False), ("/usr/lib/globex/libz.so", False),
    ("/usr/lib/libc.so.globex", False), ("/usr/lib/libssl_globex.so.3", False),
    ("/usr/lib/libaudit.so", False), ("/usr/lib/libdb2.so.1", False),
    ("/usr/lib/libevent-4711.so", False), ("/usr/lib/globex-linux-tools/libz.so.1", False),
    ("/usr/lib/libevent-2.1.so.7", True), ("/system/lib64/libz.so", True),
    ("/opt/lib/libc.so.6", False), ("/lib/modules/6.1.0/extra/globex.ko", False)])
def test_only_a_well_known_file_in_its_own_folder_is_public(library, public):
    text, options = calling("do_pricing", library), (*STRICT, "--set", "kernel=names")
    for source in (text, bundle(text, "--policy", "internal")):
        held = contents(bundle(source, *options))
        assert (b"do_pricing" in held) == (Path(library).name.encode() in held) == public


@pytest.mark.parametrize("flag", ["system", "program", "kernel", "system,program", "pseudonym"])
def test_a_check_believes_no_flag(flag):
    Path("names.txt").write_text("main\ncall_native\nshop\n")
    loose = bundle(calling("do_pricing", "/opt/libglobex.so"))
    path = forged(loose, "modules.tsv", "libglobex.so\t\t", "libglobex.so\t\t" + flag)
    for options in (STRICT, ("--allow", "names.txt")):
        assert "module 'libglobex.so'" in pfbundle("--check", path, *options, status=3).out


@pytest.mark.parametrize("starter, kept", [
    ([], True), (["/usr/bin/env"], True), (["/usr/bin/timeout", "fork"], True),
    (["/usr/bin/make", "fork"], False)])
def test_strict_keeps_the_recorded_program_and_not_its_helper(starter, kept):
    data, pid = Recording(), 100
    driver, helper = (
        compiled(f"int {name}_work(void) {{ return 1; }} int main(void) {{ return 0; }}",
                 f"root/opt/{name}", recorded_as=f"/opt/{name}") for name in ("driver", "globex"))
    for step in starter:
        if step == "fork":
            data.fork(pid := 101, 100)
        else:
            data.start(pid, step)
    driver.start(data, pid)
    data.fork(200, pid)
    helper.start(data, 200)
    data.sample(pid, driver.chain("main", "driver_work"), count=9)
    data.sample(200, helper.chain("main", "globex_work"), count=9)
    source = data.write(), "--symfs", "root"
    assert_found(contents(bundle(*source)), ["globex_work"])
    path = bundle(*source, *STRICT)
    assert b"globex" not in contents(path) and (b"driver_work" in contents(path)) == kept
    pfbundle("--check", path, *STRICT)
    loose = bundle(*source)
    pfbundle("--check", loose)
    tightened = contents(bundle(loose, *STRICT))
    assert b"globex" not in tightened and (b"driver_work" in tightened) == kept
    assert b"globex_work" in contents(bundle(*source, *STRICT, "--process", "driver|globex"))


def test_under_strict_a_stub_does_not_name_a_private_function():
    assert_clean(bundle(calling("globex_discount@plt", SHOP), *STRICT), ["globex_discount"],
                 ["call_native"])


@pytest.mark.parametrize("library, function", [
    ("/tmp/_MEIa8Xk2q/libglobex_export.so", "[unknown]"),
    ("/var/tmp/jni-4815/a/b/libglobex.so", "compress_block"),
    ("/scratch/_MEI12345/globex.cpython-311-x86_64-linux-gnu.so", "PyInit_globex"),
    ("/scratch/tmp.Xk2qW81aLp/libglobex.so", "run"), ("/srv/cache/tmpglobex8a.so", "run"),
    ("/dev/shm/job-globex-x4tq.so", "Java_job_1globex_1x4tq_run"),
    ("/tmp/job_globex_x4tq.so", "globexInit")])
def test_a_temporary_librarys_name_leaves_nowhere(library, function):
    text = calling(function, library)
    loose = bundle(text, "--policy", "internal")
    assert_found(contents(loose), ["globex"])
    for source in (text, loose):
        assert_clean(bundle(source), ["globex"], ["call_native"])


def test_a_library_that_was_built_beside_its_program_is_not_temporary():
    text = script([(9, "shop", [("main", "/tmp/src/shop"), ("total", "/tmp/src/lib/libcart.so")])])
    assert b"libcart.so" in contents(bundle(text))


@pytest.mark.parametrize("name, generated", [
    ("JS:*rule_globex :3:28", True), ("JS:~rule_globex evalmachine.<anonymous>:1:9", True),
    ("py::rule_globex:<string>", True), ("py::rule_globex:<template invoice>", True),
    ("rule_globex (<string>:3)", True), ("<string>:rule_globex:3", True),
    ("void die.verwandlung.rule_globex.row(int)", True),
    ("void [Anonymously Hosted] dynamicClass::rule_globex(int32)[Optimized]", True),
    ("JS:*rule_globex /srv/rules.js:3:28", False), ("py::rule_globex:/srv/rules.py", False),
    ("py::rule_globex:<frozen importlib._bootstrap>", False),
    ("std::vector<rule_globex>::at", False), ("shop::run<rule_globex>", False)])
def test_code_made_at_run_time_gets_a_pseudonym(name, generated):
    text = f"main;{name} 9\n"
    assert (b"globex" not in contents(bundle_of(text))) == generated
    if name.startswith(("JS", "py")):
        loose = bundle_of(text, "--policy", "internal")
        assert_found(contents(loose), ["globex"])
        assert (b"globex" not in contents(bundle(loose))) == generated


def two_programs(form):
    return "".join(form.format(name=name, pid=pid) * count
                   for name, pid, count in (("shop", 4101, 2), ("payroll", 4202, 5)))


@pytest.mark.parametrize("form", [
    "{name} {pid} 1.000000: cycles:\n\t1100 {name}_work (/opt/{name})\n\n",
    "{name} {pid} 1.000000: cycles:\n\t1100 {name}_work (/usr/bin/python3)\n"
    "\t1200 main (/usr/bin/python3)\n\n",
    "@[{name},\n    {name}_work+20\n]: 3\n", "@[\n    {name}_work+20\n, {pid}, {name}]: 3\n",
    "    {name}_work\n    -                {name} ({pid})\n        3\n\n",
    "{name};_start;__libc_start_main;main;{name}_work 3\n",
    "@[kprobe:vfs_read, {name},\n    {name}_work+20\n]: 3\n",
    "  {name}_work\n    b'{name}' [{pid}]\n    3\n\nTracing 1 functions for \"f\"\n",
    "{name};main;{name}_work 3\n", "{name};[unknown];main;{name}_work 3\n",
    "swapper;do_idle 9\n{name};run;{name}_work 3\n",
    "{name}-{pid}/{pid};main;{name}_work 3\n"])
def test_of_two_programs_none_leaves_on_a_guess(form):
    text = two_programs(form)
    error = pfbundle("-", "-o", "out.pfz", stdin=text, status=1).err
    assert all(word in error for word in ("shop", "payroll", "--process"))
    path = bundle("-", "--process", "^shop$", stdin=text)
    assert_clean(path, ["payroll"], ["shop_work"])
    pfbundle("--check", path, "--process", "^shop$")


@pytest.mark.parametrize("keys, chosen", [
    ("vfs_read, {name}", "shop"), ("0, {pid}", "4101"), ("/usr/local/bin/{name}-server", "shop")])
def test_any_key_of_bpftrace_may_tell_programs_apart(keys, chosen):
    text = two_programs("@[" + keys + ",\n    {name}_work+20\n]: 3\n")
    assert "--process" in pfbundle("-", "-o", "out.pfz", stdin=text, status=1).err
    assert_clean(bundle("-", "--process", chosen, stdin=text), ["payroll"], ["shop_work"])


@pytest.mark.parametrize("text", [
    "Sampling at 49 Hertz of PID [7] by user stack\n    read\n    -      app (7)\n      3\n\n"
    "    write\n    -      worker (8)\n      4\n",
    "@[kprobe:read,\n    read+1\n]: 3\n@[kprobe:write,\n    write+1\n]: 4\n",
    "swapper;start_kernel;read 3\nswapper;start_kernel;write 4\n"])
def test_one_program_needs_no_choice(text):
    assert {stack.split(";")[-1] for stack in folded(bundle("-", stdin=text))} == {"read", "write"}


@pytest.mark.parametrize("frames", [
    "[libc.so.6];[libc.so.6];work", "[libpthread-2.31.so];work", "thread_native_entry;work",
    "std::sys::pal::unix::thread::Thread::new::thread_start;work"])
def test_a_thread_is_found_above_an_entry_point_without_a_name(frames):
    assert_clean(bundle("-", stdin=f"globex_ledger;{frames} 3\n"), ["globex"], ["work"])


@pytest.mark.parametrize("stack", ["copy_row;[libc.so.6]", "app;main;work", "main;[libc.so.6];cmp"])
def test_a_root_stays_where_nothing_shows_it_to_be_a_thread(stack):
    assert folded(bundle("-", stdin=stack + " 3\n")) == {stack: 3}


def test_a_key_of_bpftrace_chooses_and_never_leaves():
    text = "@[globex,\n    read+1\n]: 3\n@[initech,\n    write+1\n]: 3\n"
    assert_clean(bundle("-", "--policy", "internal", stdin=text), ["globex", "initech"], ["write"])


def test_strict_keeps_a_hang_however_rare():
    text = ("main;serve;[blocked:poll] 9000\nmain;rare_request;[blocked:lock] 1\n"
            "main;transfer;[long-wait];[blocked:lock] 1\n")
    path = bundle_of(text, *STRICT, "--set", "imported-functions=names")
    assert folded(path) == {"main;serve;[blocked:poll]": 9000, "main": 1,
                            "main;transfer;[long-wait];[blocked:lock]": 1}


def test_a_note_needs_a_policy_that_admits_it():
    Path("names.txt").write_text("main\n")
    allow, admit = ("--allow", "names.txt"), ("--set", "notes=allowed")
    noted = bundle_of("main 9\n", "--note", "Globex owes us")
    assert "Globex owes us" in pfbundle("--check", noted, *allow, status=3).out
    pfbundle("--check", noted, *allow, *admit)
    assert "no note" in pfbundle(noted, *allow, "--note", "x", "--preview", status=1).err
    assert_clean(bundle(noted, *allow), ["Globex"])


@pytest.fixture
def site(monkeypatch):
    Path("in.folded").write_text("main;work 9\n")
    monkeypatch.setenv("PFZ_SITE_POLICY", "site.policy")
    return Path("site.policy")


def test_no_option_admits_a_note_that_the_site_forbids(site):
    site.write_text("notes = forbidden\n")
    assert "no note" in pfbundle("in.folded", "--policy", "internal", "--set", "notes=allowed",
                                 "--note", "x", "-o", "out.pfz", status=1).err


def test_a_site_chooses_the_keys(site):
    gateway, vendor, stranger = (age_key(name) for name in ("gateway", "vendor", "stranger"))
    Path("vendor.pub").write_text(vendor + "\n")
    site.write_text("extends = default\n")
    plain = bundle("in.folded")
    wider = bundle("in.folded", "-r", gateway, "-r", vendor, "-r", stranger)
    site.write_text(f"encrypt-to = {gateway}\nencrypt-to = vendor.pub\n")
    for options in ([], ["--armor"], ["-r", vendor]):
        path = bundle("in.folded", *options)
        assert folded(path, "-i", "gateway") == folded(path, "-i", "vendor") == {"main;work": 9}
        pfopen(path, "-i", "stranger", status=1)
        pfbundle("--check", path, "-i", "gateway")
    for options in (["-r", stranger], ["--passphrase"], ["--set", f"encrypt-to={stranger}"]):
        assert "encrypt-to" in pfbundle("in.folded", *options, "-o", "out.pfz", status=1).err
    for path in (plain, wider):
        assert "requires encryption" in pfbundle("--check", path, "-i", "gateway", status=3).out


@pytest.mark.live
def test_a_rescued_recording_keeps_the_rules_and_is_called_private():
    compiled("""#include <time.h>
        __attribute__((noipa)) void spin(clock_t end) { while (clock() < end); }
        __attribute__((noipa)) int secret_path(void) { spin(CLOCKS_PER_SEC / 20); return 0; }
        __attribute__((noipa)) int open_path(void) { spin(CLOCKS_PER_SEC / 10); return 0; }
        int main(void) { return secret_path() + open_path(); }""", "app")
    Path("my.policy").write_text("drop function ^secret_path$\nhide function ^opne_path$\n")
    error = pfbundle("--record", "--policy", "my.policy", "-o", "out.pfz", "--", "./app",
                     env={}, status=1).err
    assert "write: hide function ^open_path$" in error and "private" in error
    assert_clean("recording-1.pfz", ["open_path", "secret_path"])
    shown = "".join(folded("recording-1.pfz", "--map", "recording-1.map"))
    assert "open_path" in shown and "secret_path" not in shown


FRAMES = [("main", SHOP), ("cart_total", SHOP), ("malloc", LIBC), ("[unknown]", LIBC),
          ("rate@plt", SHOP), ("acme::Order::place(int)", "/usr/lib/libacme.so"),
          ("PyInit_job_x4tq", "/tmp/a/job_x4tq.so"), ("[unknown]", "/tmp/a/job_x4tq.so"),
          ("JS:*rule_one :3:28", "/tmp/perf-1.map"), ("JS:~ /srv/a.js:8:1", "/tmp/perf-1.map"),
          ("py::run:/srv/a.py", "/tmp/perf-1.map"), ("vfs_read", "[kernel.kallsyms]"),
          ("ext4_read", "[ext4]"), ("filter", "[acme_fw]"), ("export", "/opt/tools/helper")]
THREADS = ["shop", "worker_1", "pool;io", "peer 192.0.2.1"]
CHOICES = [
    *(rules(f"{action} {target}")
      for action in ("keep", "pseudonym", "hide", "fold", "drop")
      for target in ("function ^main$", "function ^cart_", "module ^libacme", "module ^shop$",
                     "thread ^worker_", "thread .")),
    *(["--set", setting] for setting in (
        "threads=names", "kernel=names", "jit=pseudonyms", "allow-system=no", "min-samples=3",
        "private-functions=pseudonyms", "private-modules=pseudonyms", "recursion=collapse")),
    *[["--allow", "names.txt"]] * 8, *[["--process", "shop|worker"]] * 3, ["--note", "slow"]]


def random_input(dice, form):
    stacks = [(dice.randint(1, 6), dice.choice(THREADS),
               [FRAMES[0], *dice.choices(FRAMES, k=dice.randint(0, 4))]) for _ in range(12)]
    if form == "script":
        return script(stacks)
    Path("in.txt").write_text("".join(
        ";".join([*([f"[{thread} tid=7]"] if form == "threads" else []),
                  *(name for name, _ in frames[form == "threads":])]) + f" {count}\n"
        for count, thread, frames in stacks))
    return "in.txt"


@pytest.mark.parametrize("form, policy", itertools.product(
    ["script", "folded", "threads"], ["strict", "default", "internal"]))
def test_whatever_is_written_passes_the_check_of_its_policy(form, policy):
    Path("names.txt").write_text("main\ncart_total\nmalloc\nrate\nrun\n")
    written = 0
    for seed in range(30):
        dice = random.Random(f"{form} {policy} {seed}")
        choices = dice.sample(CHOICES, dice.randint(0, 3))
        options = ["--policy", policy, *itertools.chain(*choices)]
        done = pfbundle(random_input(dice, form), *options, "-fo", "out.pfz", status=None)
        if not done.returncode:
            written += 1
            unnoted = [word for word in options if word not in ("--note", "slow")]
            check = pfbundle("--check", "out.pfz", *unnoted, status=None)
            assert not check.returncode, (seed, options, check.out.split("Judged")[-1], check.err)
    assert written >= 10
