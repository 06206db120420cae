"""Starting the programs in tests/workloads/stuck, and reading the findings about them."""
import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, need, pfopen, run

SOURCES = ROOT / "tests" / "workloads" / "stuck"
RUNTIMES = Path(os.environ.get("PFZ_RUNTIMES", "/nonexistent"))


def program(name):
    need(name)
    return shutil.which(name)


def from_conda(path):
    if not (RUNTIMES / path).exists():
        pytest.skip(f"{path} is not installed; make needs micromamba for it")
    return RUNTIMES / path


def build_java(folder):
    run(program("javac"), "-d", folder, SOURCES / "Stuck.java")
    return ["-cp", folder, "Stuck"]


def build_go(folder):
    run(program("go"), "build", "-o", folder / "stuck", SOURCES / "stuck.go",
        env={**os.environ, "CGO_ENABLED": "0"})
    return folder / "stuck"


def build_csharp(dotnet, source):
    """Makes Work.dll in the current folder."""
    Path("Work.cs").write_text(source)
    Path("Work.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}))
    [compiler] = dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll")
    [library] = dotnet.parent.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/System.Runtime.dll")
    run(dotnet, compiler, "-o", f"-r:{library}", f"-r:{library.parent}/System.Console.dll",
        "-out:Work.dll", "Work.cs", env={})


@contextlib.contextmanager
def started(*command, env=None):
    """The process, once it has printed a line, which becomes its .line. Its errors go to a file."""
    with open("stuck.log", "wb") as log, subprocess.Popen(
            [str(word) for word in command], env=env or {}, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=log) as process:
        try:
            process.line = process.stdout.readline().decode().strip()
            assert process.line
            yield process
        finally:
            process.kill()


def findings(path):
    """Each finding as "KIND: TEXT", the most important first."""
    return [f"{finding['kind']}: {finding['text']}"
            for finding in json.loads(pfopen(path, "--findings", "--json").out)["findings"]]
