"""What `make deb` and `make static` leave. `make test-packages` builds both and runs this."""
import os
from pathlib import Path

import pytest

from harness import BUILD, FIXTURES, ROOT, bundle, folded, pfopen, run

STATIC = BUILD / "static/pfbundle"
RECORDING = (FIXTURES / "perf/demo-dwarf.data", "--symfs", FIXTURES / "perf/root")
TEXT = "main;work 7\n"


def test_the_package_does_the_main_job_and_names_its_libraries():
    package = max(BUILD.glob("pfz_*.deb"), key=os.path.getmtime)
    assert "libsodium" in run("dpkg-deb", "--field", package, "Depends").out
    for line in run("dpkg-deb", "--contents", package).out.splitlines():
        assert line.split()[:2] in ([mode, "root/root"]
                                    for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"))
    run("dpkg-deb", "--extract", package, ".")
    assert Path("usr/share/man/man1/pfbundle.1.gz").exists()
    assert os.fsencode(ROOT) not in Path("usr/bin/pfbundle").read_bytes()
    key = run("usr/bin/pfopen", "--keygen").out.strip()
    run("usr/bin/pfbundle", *RECORDING, "-o", "out.pfz", "-r", key)
    assert "main" in run("usr/bin/pfopen", "out.pfz", "--hist").out


def test_the_static_program_needs_no_library():
    assert "NEEDED" not in run("readelf", "--dynamic", STATIC).out
    key = pfopen("--keygen").out.strip()
    for packer in ("cat", "gzip", "xz", "zstd"):
        run(STATIC, "-", "-fo", "out.pfz", "-r", key, stdin=run(packer, stdin=TEXT).stdout, env={})
        assert folded("out.pfz") == {"main;work": 7}
    run(STATIC, *RECORDING, "-fo", "out.pfz", env={})
    assert folded("out.pfz") == folded(bundle(*RECORDING))


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_the_static_program_works_in_an_empty_system():
    Path("pfbundle").write_bytes(STATIC.read_bytes())
    os.chmod("pfbundle", 0o755)
    run("chroot", ".", "/pfbundle", "-", "-o", "/out.pfz", stdin=TEXT)
    assert folded("out.pfz") == {"main;work": 7}
    # iconv needs modules of the system for UTF-16.
    Path("wide").write_text(TEXT * 9, encoding="utf-16")
    Path("wide").chmod(0o600)
    for args in ["/wide"], ["-", "--pseudonym-key", "/wide"]:
        done = run("chroot", ".", "/pfbundle", *args, "-o", "/no.pfz", stdin=TEXT, status=1)
        assert "the text is UTF-16" in done.err
