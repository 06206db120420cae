"""Canaries in real recordings: secrets go into every channel, and none may reach a bundle."""
import base64
import os
import platform
import struct
from pathlib import Path

import pytest

from canary import assert_clean, assert_found, leaks
from harness import (FIXTURES, PFBUNDLE, bundle, contents, folded, need, need_perf, pfbundle,
                     record, record_false_frames, run)

TEXT = b"Qv7ZkWyXj4"
WORD = struct.unpack("<Q", TEXT[:8])[0]


@pytest.mark.parametrize("spelling", [
    TEXT, TEXT[2:], TEXT.upper(), TEXT[::-1], TEXT.hex().encode(), b"f" + TEXT.hex().encode(),
    b"0x%x" % WORD, b"%x" % (WORD - 1), b"%x" % (WORD + 1), b"%d" % WORD, b"%d" % (WORD - 1),
    b", ".join(b"(char)%d" % byte for byte in TEXT), b"".join(b"Lc%dE" % byte for byte in TEXT),
    base64.b64encode(TEXT), base64.b64encode(b"x" + TEXT + b"yz"),
])
def test_the_search_finds_text_however_it_is_spelled(spelling):
    assert leaks(b"main;" + spelling + b" 1\n", [TEXT])
    assert not leaks(b"main;" + spelling + b" 1\n", ["Hn3RpLcUe9"])


@pytest.mark.parametrize("spelling", [
    b"3141592", b"3141591", b"0x2fefd8", b"002FEFD7", struct.pack("<I", 3141592),
])
def test_the_search_finds_a_number_however_it_is_spelled(spelling):
    assert leaks(b"main;" + spelling + b" 1\n", [3141592])
    assert not leaks(b"main;" + spelling + b" 1\n", [2718281])


SECRETS = {
    "STACK": "Jw4xQk8ZrT", "REGISTER": "Yb6VzN2q", "ENVIRONMENT": "Gk9PxW3mZu",
    "ARGUMENT": "Zr5TqX7vKb", "FOLDER": "Xq2LwJ8zVc", "USER": "kzvwqxjbyn",
    "LIBRARY_FOLDER": "Wm7KzB4xQj", "DATA": "Vj3XcZ9wPk", "MEMFD": "Uz8QbK5xWy",
    "MAIN_THREAD": "Tx4WjV6zQm", "THREAD": "Sk7ZyX2qJw", "SCRIPT_FOLDER": "Rq9JxK3zWv",
    "URL": "pw6zxq8kjv", "REGEX": "Nz2KwQ7xYj", "SPELLED": "Mj5QzW9kXv",
}


def build_canary(library):
    sources = FIXTURES / "canary"
    spelled = ",".join(f"'{letter}'" for letter in SECRETS["SPELLED"])
    run("c++", "-O1", "-fno-omit-frame-pointer", "-pthread", f"-DSPELLED={spelled}",
        sources / "canary.cc", "-o", "canary", "-ldl")
    run("c++", "-O1", "-shared", "-fPIC", sources / "library.cc", "-o", library)


def plant(library):
    """The canary program's environment."""
    Path(SECRETS["DATA"]).write_text("data")
    passed = ("STACK", "REGISTER", "ENVIRONMENT", "MEMFD", "MAIN_THREAD", "THREAD")
    return {name: SECRETS[name] for name in passed} | {
        "LIBRARY": library, "DATA_FILE": SECRETS["DATA"],
        "JIT_PATH": f"JS:*honest_script /srv/{SECRETS['SCRIPT_FOLDER']}/a.js:1:1",
        "JIT_URL": f"JS:~honest_page https://{SECRETS['URL']}.example/b.js:1:1",
        "JIT_REGEX": f"RegExp:{SECRETS['REGEX']}[0-9]+",
    }


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A recording of the canary program, and the addresses that it ran at."""
    need("c++")
    need_perf()
    if platform.machine() not in ("x86_64", "aarch64"):
        pytest.skip("the canary program has no machine code for this processor")
    folder = tmp_path_factory.mktemp("canary") / "home" / SECRETS["USER"] / SECRETS["FOLDER"]
    library = folder / SECRETS["LIBRARY_FOLDER"] / "libhonest.so"
    library.parent.mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        build_canary(library)
        env = plant(library)
        data = record("./canary", SECRETS["ARGUMENT"], env=env,
                      options=("-d", "-F", "999", "--call-graph", "dwarf,16384"))
    pid, *addresses = map(int, (folder / "facts").read_text().split())
    jit_map = Path(f"/tmp/perf-{pid}.map")
    yield data, addresses, jit_map
    jit_map.unlink()


@pytest.mark.live
def test_the_canaries_are_in_what_pfbundle_reads(recorded):
    data, _, jit_map = recorded
    symbols = run("nm", data.parent / "canary").stdout
    assert_found(data.read_bytes() + jit_map.read_bytes() + symbols, list(SECRETS.values()))


@pytest.mark.live
@pytest.mark.parametrize("policy, honest", [
    ("default", ["honest_library", "libhonest.so", "honest_script", "honest_page"]),
    ("strict", []),
])
def test_no_canary_leaves(recorded, policy, honest):
    data, addresses, jit_map = recorded
    pages = [int(line.split()[0], 16) for line in jit_map.read_text().splitlines()]
    secrets = [*SECRETS.values(), *addresses, *pages]
    path = bundle(data, "--policy", policy)
    assert_clean(path, secrets, [*honest, "honest_memory", "honest_thread", "honest_template"])
    assert {stack.split(";")[0] for stack in folded(path)} <= {"canary", "[program]", "perf"}
    shown = pfbundle(data, "--policy", policy, "--preview")
    assert not leaks(shown.stdout + shown.stderr, secrets)


@pytest.mark.live
@pytest.mark.parametrize("refused, options", [
    (None, []), (None, ["--wall"]), ("events", ["--ptrace", "--wall", "-F", "500"]),
], ids=["perf events", "blocked threads", "ptrace"])
def test_no_canary_leaves_the_built_in_sampler(recorded, refused, options):
    folder = recorded[0].parent
    run("cc", FIXTURES / "record/refuse.c", "-o", "refuse")
    env = plant(folder / SECRETS["LIBRARY_FOLDER"] / "libhonest.so")
    under = ["./refuse", refused] if refused else []
    said = run(*under, PFBUNDLE, "--record", *options, "-o", "out.pfz", "--", folder / "canary",
               SECRETS["ARGUMENT"], env=env).stderr
    pid, *addresses = map(int, Path("facts").read_text().split())
    Path(f"/tmp/perf-{pid}.map").unlink()
    secrets = [*SECRETS.values(), *addresses]
    waits = ["honest_wait", "[blocked:poll]"] if options else []
    assert_clean("out.pfz", secrets, ["honest_memory", "honest_library", "honest_script", *waits])
    assert not leaks(said, secrets) and (b"ptrace" in said) == bool(refused)
    assert set(os.listdir()) == {"refuse", "facts", "out.pfz", SECRETS["DATA"]}


@pytest.mark.live
def test_internal_keeps_names_and_no_more(recorded):
    data, addresses, _ = recorded
    names = ("MAIN_THREAD", "THREAD", "SPELLED")
    path = bundle(data, "--policy", "internal")
    assert_found(contents(path), [SECRETS[name] for name in names])
    assert_clean(path, [SECRETS[name] for name in SECRETS if name not in names] + addresses,
                 ["honest_script a.js"])


@pytest.mark.live
def test_data_is_not_mistaken_for_return_addresses():
    secret = "Lz8XqJ4w"
    data = record_false_frames(secret)
    assert_found(data.read_bytes(), [secret])
    for policy in ("strict", "default", "internal"):
        assert_clean(bundle(data, "--policy", policy), [secret], ["false_frames"])


@pytest.mark.live
def test_node_gives_away_no_path_or_pattern():
    need("node")
    script = Path(SECRETS["SCRIPT_FOLDER"]) / "app.js"
    script.parent.mkdir()
    script.write_text(f"""
        function honestLoop(text) {{ return /{SECRETS['REGEX']}|(a|b)*c/.test(text); }}
        const made = require("vm").runInThisContext(
            "(n) => n + 1", "https://{SECRETS['URL']}.example/x.js");
        for (let i = 0; i < 5000; i++) made(honestLoop("ab".repeat(50)));
        require("fs").writeFileSync("pid", String(process.pid));""")
    data = record("node", "--perf-basic-prof", "--interpreted-frames-native-stack", "--no-opt",
                  script, options=("-g",))
    jit_map = Path(f"/tmp/perf-{Path('pid').read_text()}.map")
    secrets = [SECRETS[name] for name in ("SCRIPT_FOLDER", "REGEX", "URL")]
    try:
        assert_found(jit_map.read_bytes(), secrets)
        assert_clean(bundle(data), secrets, ["honestLoop"])
        assert_clean(bundle(data, "--policy", "strict"), secrets, ["[jit]"])
    finally:
        jit_map.unlink()
