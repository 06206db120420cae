"""The frames of the system's CPython, which an ordinary user reads with no flag and no restart."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import python_checks as checks
from harness import contents, folded, need, pfbundle, run
from operator_account import NOBODY, advice, need_attaching, new_operator, wait_until
from python_checks import SECRET, WORKLOAD, findings, record_here, share

PYTHON = "/usr/bin/python3"
COMMAND = PYTHON, WORKLOAD.name
pytestmark = [pytest.mark.live, pytest.mark.accuracy]


@pytest.fixture(scope="module")
def user():
    if run(PYTHON, "-c", "import sys; exit(not (3, 10) <= sys.version_info < (3, 15))",
           status=None).returncode:
        pytest.skip("the system's Python is not one that pfz reads")
    with new_operator() as operator:
        shutil.copy(WORKLOAD, operator.home)
        yield operator


@pytest.fixture
def record(user):
    def into_bundle(*args, **options):
        user.record(*args, **options)
        return user.out
    return into_bundle


@pytest.fixture
def stripped(user):
    """A copy of the interpreter whose debug symbols cannot be found."""
    copy = user.home / Path(PYTHON).resolve().name
    run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", PYTHON, copy)
    return copy


def test_every_kind_of_function_has_its_name(record, stripped):
    checks.check_names(record, stripped, WORKLOAD.name)


def test_running_code_keeps_its_callers_and_its_native_callees(user, record):
    user.need_events()
    checks.check_running_code(record, *COMMAND)


@pytest.mark.parametrize("refused", [None, "events"])
def test_shares_are_what_the_program_spends(user, record, stripped, refused):
    checks.check_shares(lambda *args: record(*args, refused=refused), stripped, WORKLOAD.name)
    assert findings(user.out)[0].startswith("cpu: spin") and "jit-names" not in advice(user.out)


def test_a_stop_by_ptrace_has_the_frames_too(record):
    stacks = folded(record("--ptrace", "--", *COMMAND, "jobs", 0.6))
    assert share(stacks, ";<module>;jobs;first_job;spin") > share(stacks, "EvalFrameDefault")


def test_a_forked_worker(record):
    checks.check_forked_worker(record, *COMMAND)


@pytest.mark.parametrize("refused", [None, "events"])
def test_the_gil_and_its_holder(record, refused):
    checks.check_gil(lambda *args: record(*args, refused=refused), *COMMAND)


def test_the_holder_of_a_lock(record, stripped):
    checks.check_lock_holder(record, stripped, WORKLOAD.name)


def test_a_stall_in_an_event_loop(record):
    assert [text for text in findings(record("--wall", "--", *COMMAND, "stalls", 0))
            if text.startswith("stall:") and "render_report" in text]


def test_queues_and_events_are_no_locks(user, record, stripped):
    need_attaching()
    with user.started(stripped, WORKLOAD.name, "idle", 0) as service:
        path = record("--wall", "--service", service.pid, "--duration", "0.3")
    assert share(folded(path), ";Queue.get;Condition.wait;") > 0.1
    assert not [text for text in findings(path) if text.startswith("lock:")]


def test_no_variable_or_forged_name_leaves(user, record):
    folder = user.home / SECRET
    folder.mkdir(exist_ok=True)
    os.mkfifo(folder / "pipe.py")
    (folder / "notes.txt").write_text(f"# def {SECRET}():\n{SECRET}()\n")
    checks.check_canaries(record, *COMMAND,
                          files=[folder / "pipe.py", folder / "notes.txt", folder, "/dev/zero"])


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("mode, leaves", [(0o644, True), (0o640, False)])
@pytest.mark.parametrize("closed", ["file", "folder"])
def test_root_reads_no_source_that_the_target_may_not(user, mode, leaves, closed):
    need("setpriv")
    source = user.home / closed / "private.py"
    source.parent.mkdir(exist_ok=True)
    source.write_text(f"def {SECRET}():\n pass\n")
    (source if closed == "file" else source.parent).chmod(mode | mode >> 2 & 0o111)
    path = record_here("--wall", "--", "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}",
                       "--clear-groups", PYTHON, user.home / WORKLOAD.name, "forged", 0.2, SECRET,
                       source)
    assert b"holds" in contents(path) and (SECRET.encode() in contents(path)) == leaves


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_container_has_its_own_files_and_thread_ids():
    need("unshare")
    enter = ["unshare", "--mount", "--pid", "--fork", "--mount-proc"]
    if run(*enter, "true", status=None).returncode:
        pytest.skip("no namespaces can be made here")
    Path("app").mkdir()
    script = f"mount -t tmpfs none app && cp {WORKLOAD} app && exec {PYTHON} app/{WORKLOAD.name} "
    checks.check_gil(record_here, *enter, "sh", "-c", script + "$0 $1")


def test_a_file_that_was_updated_keeps_its_names_and_loses_its_lines(user, record):
    need_attaching()
    source = user.home / "service.py"
    source.write_text("def serve():\n print(flush=True)\n input()\nserve()\n")
    with user.started(PYTHON, source) as service:
        source.write_bytes(b"\xef\xbb\xbfimport os\r\n\r\ndef serve():\r\n\tpass\r\n")
        path = record("--wall", "--lines", "-p", service.pid, "--duration", "0.1")
        assert share(folded(path), ";<module>;serve;") == 1
        assert "service.py:" not in run(user.home / "pfbundle", "--preview", path).out
        source.unlink()
        path = record("--wall", "-p", service.pid, "--duration", "0.1")
    assert share(folded(path), r";\[python];\[python];") == 1


def test_an_attached_service_needs_no_perf_events_and_no_wall(user, record):
    need_attaching()
    with subprocess.Popen([*COMMAND, "mixed", "60"], stdout=subprocess.PIPE,
                          **user.options) as service:
        try:
            wait_until(service.stdout.readline)
            path = record("--service", service.pid, "--duration", "1", refused="events")
        finally:
            service.kill()
    assert share(folded(path), ";<module>;mixed;until_the_end") > 0.9


def test_policies_treat_the_names_as_private(user, record):
    def recorded(*options):
        path = record("--wall", *options, "--", *COMMAND, "forks", 0.2)
        pfbundle("--check", *options, path)
        return contents(path)

    assert b"first_job" in recorded() and WORKLOAD.stem.encode() not in recorded()
    assert "Names of Python functions" in pfbundle("--preview", user.out).out
    (user.home / "public.txt").write_text("spin\n")
    allowed = recorded("--allow", user.home / "public.txt")
    assert b"spin" in allowed and b"first_job" not in allowed
    for options in ["--policy", "strict"], ["--set", "jit=merged"]:
        assert b"first_job" not in recorded(*options)
        assert share(folded(user.out), r"(;fn-\w+){4}") > 0


def test_a_site_can_forbid_the_reading(user):
    (user.home / "site.policy").write_text("interpreter-frames = forbidden\n")
    user.run("./pfbundle", "--record", "--wall", "-f", "-o", user.out, "--", *COMMAND, "forks", 0.2,
             env={"PFZ_SITE_POLICY": str(user.home / "site.policy")})
    assert b"first_job" not in contents(user.out) and b"_PyEval_" in contents(user.out)
