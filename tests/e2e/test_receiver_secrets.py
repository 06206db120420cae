"""No output replaces a key, shows restored names to others, or outlives a kill in part."""
import os
import shutil
import stat
from pathlib import Path

import pytest
from harness import PFBUNDLE, bundle_of, pfbundle, pfopen
from machine import snapshot, traced

PLACES = ["named", "home/.config/pfz/identity", "xdg/pfz/identity", "home/.ssh/id_ed25519"]


@pytest.mark.parametrize("place", PLACES)
def test_force_never_replaces_a_key_that_is_found_by_default(place):
    key = Path(place)
    key.parent.mkdir(parents=True, exist_ok=True)
    sealed = bundle_of("main;a 1", "-r", pfopen("--keygen", "-o", key).out.strip())
    env = {**os.environ, "HOME": str(Path("home").resolve()), "XDG_CONFIG_HOME": ""}
    env |= {"named": {"PFZ_IDENTITY": "soft"},
            "xdg/pfz/identity": {"XDG_CONFIG_HOME": str(Path("xdg").resolve())}}.get(place, {})
    os.symlink(key, "soft")
    os.link(key, "hard")
    shutil.copy(key, "copy")
    secret = key.read_bytes()
    for path in (key, "soft", "hard"):
        for done in (pfopen(sealed, "-fo", path, env=env, status=1),
                     pfopen(sealed, "-f", "--html", path, env=env, status=1),
                     pfbundle(sealed, "-fo", path, env=env, status=1),
                     pfbundle(sealed, "-fo", "new.pfz", "--map", path, env=env, status=1)):
            assert "never overwritten" in done.err
        assert Path(path).read_bytes() == secret
    pfopen(sealed, "-fo", "copy", env=env)
    assert Path("copy").read_bytes() != secret


def test_force_never_replaces_a_key_that_an_option_names():
    Path("public").write_text(pfopen("--keygen", "-o", "key").out)
    sealed = bundle_of("main;a 1", "-R", "public")
    before = snapshot()
    for done in (pfopen(sealed, "-i", "key", "-fo", "./key", status=1),
                 pfbundle(sealed, "-i", "key", "-fo", "./key", status=1),
                 pfbundle(sealed, "-i", "key", "-R", "public", "-fo", "./public", status=1)):
        assert "never overwritten" in done.err
    assert snapshot() == before


@pytest.mark.parametrize("view", ["-o", "--html", "--flamegraph", "--speedscope", "--graph"])
def test_an_export_with_restored_names_is_private(view):
    Path("my.policy").write_text("pseudonym function ^canary_name$\n")
    path = bundle_of("main;canary_name 9", "--policy", "my.policy", "--map", "names.map")
    for args, restored, mode in ([], False, 0o644), (["--map", "names.map"], True, 0o600):
        pfopen(path, *args, "-f", view, "export", umask=0o022)
        assert ("canary_name" in Path("export").read_text()) == restored
        assert stat.S_IMODE(os.stat("export").st_mode) == mode


def test_a_kill_during_the_write_leaves_no_file():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no O_TMPFILE")
    Path("in.folded").write_text("main;a 1\n")
    Path("out.pfz").write_text("old")
    before = snapshot()
    done = traced(["-e", "inject=fsync:signal=SIGKILL:when=2"], PFBUNDLE, "in.folded", "-fo",
                  "out.pfz", "--map", "out.map", status=None)
    assert "killed by SIGKILL" in done.trace
    assert snapshot() == before
