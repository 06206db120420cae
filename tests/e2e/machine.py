"""Running the programs on a machine that misbehaves, or that is watched."""
import functools
import os
import resource
from pathlib import Path

import pytest

from harness import PFBUNDLE, need, run


@functools.cache
def is_sanitized():
    program = PFBUNDLE.read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def need_plain_build():
    if is_sanitized():
        pytest.skip("a sanitizer has its own allocator and address space")


def limited(kind, most):
    """Options for run() that set a resource limit."""
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def memory_cap():
    """Options for run() that allow 1 GB, where the build can live with a cap."""
    return {} if is_sanitized() else limited(resource.RLIMIT_AS, 1000 ** 3)


def traced(strace_options, *command, env=None, **options):
    """Run a command under strace. The result also has .trace."""
    need("strace")
    if run("strace", "-o", "/dev/null", "true", status=None).returncode:
        pytest.skip("no permission to trace")
    # LeakSanitizer cannot work in a process that is traced.
    env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0", **(env or {})}
    log = Path("strace.log")
    done = run("strace", "-f", "-o", log, *strace_options, *command, env=env, **options)
    done.trace = log.read_text()
    log.unlink()
    return done


def need_to_see_paths():
    if os.geteuid():
        pytest.skip("only root can trace the paths of a program that forbids core dumps")


def snapshot():
    """Every file below the current folder, with its contents."""
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
