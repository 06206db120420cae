"""make install and uninstall, the library as its users get it, and make setup."""
import os
import shlex
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run
from machine import need_plain_build, snapshot


def make(*args):
    # The programs are up to date, and are not to be rebuilt with other flags than they had.
    return run("make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", "-o", "all", *args,
               env={name: value for name, value in os.environ.items() if "MAKE" not in name})


def test_install_honours_destdir_and_uninstall_takes_back_only_its_own():
    place = (f"DESTDIR={Path('a stage').resolve()}", "PREFIX=/opt/pfz")
    make("install", *place)
    files = {name.removeprefix("a stage/opt/pfz/"): data for name, data in snapshot().items()}
    for name in ("pfbundle", "pfopen"):
        assert {f"bin/{name}", f"share/man/man1/{name}.1", f"share/zsh/site-functions/_{name}",
                f"share/bash-completion/completions/{name}"} < files.keys()
    assert {"lib/libpfz.a", "include/pfz/bundle.h", "share/pfz/policies/strict.policy"} < set(files)
    assert any(name.startswith("share/pfz/policies/presets/") for name in files)
    assert b"libdir=/opt/pfz/lib\n" in files["lib/pkgconfig/pfz.pc"]
    Path("a stage/opt/pfz/share/pfz/policies/mine.policy").touch()
    make("uninstall", *place)
    assert list(snapshot()) == ["a stage/opt/pfz/share/pfz/policies/mine.policy"]


def test_the_example_builds_against_the_installed_library_and_its_bundle_opens(monkeypatch):
    need_plain_build()
    prefix = Path("prefix").resolve()
    make("install", f"PREFIX={prefix}")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "pfz").out)
    example = prefix / "share/doc/pfz/docs/reference/example.c"
    run("cc", "-std=c11", "-Wall", "-Werror", example, *flags, "-o",
        "example")
    Path("in").write_text("main;work 7\n")
    key = run(prefix / "bin/pfopen", "--keygen").out.strip()
    said = run("./example", "in", key, "out.pfz").out
    assert said == "bundled 7 samples, up to 2 frames deep\n"
    assert run(prefix / "bin/pfopen", "out.pfz", "--folded").out.endswith(" 7\n")
    assert "absent" in run("./example", "absent", key, "other.pfz", status=1).err


def test_each_public_header_stands_alone_in_standard_c():
    headers = sorted((ROOT / "include/pfz").glob("*.h"))
    assert headers
    run("cc", "-std=c11", "-pedantic-errors", "-fsyntax-only", "-I", ROOT / "include", "-xc",
        *headers)


@pytest.mark.parametrize("missing, installed", [
    ("nothing", None),
    ("strace", None),
    ("libzstd-dev", ["libzstd-dev"]),
    ("age|linux-perf|linux-tools-generic", ["age", "linux-tools-generic"]),
])
def test_setup_installs_only_what_is_missing(missing, installed):
    """On a pretended Ubuntu, which has no linux-perf."""
    tools = {
        "dpkg-query": f'case "$4" in {missing}) exit 1 ;; esac; echo "installed "',
        "apt-cache": '[ "$2" = linux-perf ] || echo "  Candidate: 1.0"',
        "apt-get": 'echo "$@" >>calls',
        "sudo": '"$@"',
    }
    for name, script in tools.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(name, 0o755)
    run("bash", ROOT / ".ci/install", "build", "test", env={"PATH": f"{Path.cwd()}:/usr/bin:/bin"})
    if installed is None:
        assert not Path("calls").exists()
    else:
        assert [call.split()[-1] for call in Path("calls").read_text().splitlines()] == [
            "update", *installed]


@pytest.mark.parametrize("name, line, status", [
    ("input/a.c", '#include "bundle/read.h"', 0),
    ("cli/a.c", "#include <pfz/view.h>", 0),
    ("cli/a.c", '#include "base/buf.h"', 0),
    ("cli/a.c", '#include "base/decompress.h"', 1),
    ("redact/a.c", '#include "profile/safe.h"', 0),
    ("bundle/a.c", '#include "import/reader.h"', 1),
    ("bundle/a.c", "#include <pfz/input.h>", 1),
    ("base/a.c", '#include "base/../age/age.h"', 1),
    ("cli/a.c", "#include <profile/profile.h>", 1),
    ("cli/a.c", "safe = (struct pfz_safe_profile *)&raw;", 1),
    ("bundle/write.c", "const struct pfz_profile *raw;", 1),
    ("redact/frames.c", "pfz_gate_pass(work, &name);", 0),
    ("redact/frames.c", "pfz_gate_note(work, text);", 1),
    ("redact/numbering.c", "pfz_gate_name(work, &name);", 1),
    ("audit/a.c", "pfz_gate_seal(work, err);", 1),
    ("new/a.c", "", 1),
])
def test_the_include_check_can_fail(name, line, status):
    Path("src", name).parent.mkdir(parents=True)
    Path("src", name).write_text(line)
    done = run(sys.executable, "-B", ROOT / ".ci/check_includes.py", ".", status=status)
    assert (name in done.err) == bool(status)
