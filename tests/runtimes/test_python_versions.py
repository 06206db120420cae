"""The frames of each CPython that pfz knows, from a program with the interpreter in it and from
one that loads it as a library."""
import contextlib
import os
import re
import subprocess
from pathlib import Path

import pytest
import python_checks as checks
from harness import FIXTURES, ROOT, folded, info, parse_folded, run
from python_checks import WORKLOAD, findings, record_here as record, share

RUNTIMES = Path(os.environ.get("PFZ_RUNTIMES", "/nonexistent"))
VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
EMBEDDER = """int Py_BytesMain(int count, char **words);
int main(int count, char **words) { return Py_BytesMain(count, words); }"""
each_version = pytest.mark.parametrize("version", VERSIONS)


def from_conda(path):
    if not (RUNTIMES / path).exists():
        pytest.skip(f"{path} is not installed; `make test-pythons` takes it from conda-forge")
    return (RUNTIMES / path).resolve()


def build_against(version, output, *args):
    home = from_conda(f"python-{version}")
    run("cc", *args, f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", f"-lpython{version}", "-o", output)
    return ["env", f"PYTHONHOME={home}", Path(output).resolve()]


def command_for(version, linking):
    if linking == "static":
        return [from_conda(f"python-{version}/bin/python"), WORKLOAD]
    Path("main.c").write_text(EMBEDDER)
    return [*build_against(version, "python3", "main.c", "-s"), WORKLOAD]


@contextlib.contextmanager
def started(version, program):
    with subprocess.Popen([*command_for(version, "static"), program, "120"], env={},
                          stdout=subprocess.PIPE) as service:
        try:
            assert service.stdout.readline()
            yield service
        finally:
            service.kill()


@each_version
def test_the_layout_is_that_of_the_headers(version):
    headers = from_conda(f"python-{version}/include/python{version}")
    run(*build_against(version, "layout", f"-I{headers}", f"-I{headers}/internal", f"-I{ROOT}/src",
                       FIXTURES / "record/python_layout.c",
                       ROOT / "src/record/python/layout.c"))


@each_version
@pytest.mark.parametrize("linking", ["static", "shared"])
@pytest.mark.parametrize("check", [checks.check_names, checks.check_running_code, checks.check_gil])
def test_each_build(version, linking, check):
    check(record, *command_for(version, linking))


@each_version
@pytest.mark.parametrize("check", [checks.check_forked_worker, checks.check_lock_holder,
                                   checks.check_canaries])
def test_each_version(version, check):
    check(record, *command_for(version, "static"))


@each_version
def test_shares_agree_with_py_spy(version):
    spy = from_conda("py-spy-0/bin/py-spy")
    with started(version, "mixed") as service:
        with subprocess.Popen([spy, "record", "--nonblocking", "-r", "300", "-d", "20", "-f", "raw",
                               "-o", "spy.txt", "-p", str(service.pid)], env={}):
            ours = folded(record("-p", service.pid, "--duration", 20))
    theirs = parse_folded(re.sub(r" \([^;\n]*\)", "", Path("spy.txt").read_text()))
    # py-spy keeps a generator that has lost its callers.
    for function in "add_up", "checksum", "consume|squares", "left", "right":
        pattern = rf"(^|;)({function})(;|$)"
        assert share(ours, pattern) == pytest.approx(share(theirs, pattern), abs=0.05), function


@each_version
def test_few_readings_are_torn_in_deep_code_that_calls_all_the_time(version):
    with started(version, "copies") as service:
        stacks = folded(record("-p", service.pid, "--duration", 8))
    whole = share(stacks, "^[^;]*;<module>;copies;until_the_end")
    assert whole > 0.99 * share(stacks, r"^(?!.*\[unsampled])") > 0.9


def test_a_program_that_embeds_python_keeps_its_own_frames():
    Path("main.c").write_text(EMBEDDER)
    stacks = folded(record("--", *build_against("3.12", "editor", "main.c"), WORKLOAD, "jobs", 0.5))
    assert share(stacks, ";main;<module>;jobs;first_job;spin") > 0.2


@pytest.mark.parametrize("version", ["3.12", "3.14"])
def test_frames_are_not_doubled_under_perf_support(version):
    python, workload = command_for(version, "static")
    with subprocess.Popen([python, "-X", "perf", workload, "idle", "0"], env={},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        service.stdout.readline()
        stacks = folded(record("--wall", "-p", service.pid, "--duration", 0.3))
    Path(f"/tmp/perf-{service.pid}.map").unlink()
    assert share(stacks, r"^[^;]*;<module>;idle;(?!.*idle)") > 0.1
    assert share(stacks, r"^[^;]*;Thread._bootstrap;Thread._bootstrap_inner;Thread.run;") > 0.5


def test_a_venv_with_its_own_copy_of_the_interpreter():
    run("/usr/bin/python3", "-m", "venv", "--copies", "--without-pip", "venv")
    checks.check_names(record, Path("venv/bin/python").resolve(), WORKLOAD)


def test_an_unknown_version_gets_a_finding_and_no_guess():
    path = record("--", from_conda("python-3.9/bin/python"), WORKLOAD, "jobs", 0.5)
    assert "unknown version of Python" in findings(path)[0] and not share(folded(path), "_job")
    assert "jit-names" not in {row["key"] for row in info(path)["advice"]}
