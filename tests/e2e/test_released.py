"""The flags, public functions and golden bundles of the release still hold in this build."""
import hashlib
import json
import re

import pytest

from harness import BUILD, FIXTURES, ROOT, pfopen, run

RELEASED = json.loads((FIXTURES / "released/interface.json").read_text())
GOLDEN = FIXTURES / "bundle"


def functions(declarations):
    return [re.search(r"(\w+)\(", each)[1] for each in declarations
            if each.endswith(");") and not each.startswith("typedef")]


def test_the_library_exports_the_released_functions_and_only_public_ones():
    symbols = run("nm", "--extern-only", "--defined-only", BUILD / "libpfz.a").out
    exported = set(re.findall(r"^\w+ \w (\S+)$", symbols, re.M))
    assert {name for each in RELEASED["headers"].values() for name in functions(each)} <= exported
    headers = "".join(path.read_text() for path in ROOT.glob("include/pfz/*.h"))
    code = re.sub(r"/\*.*?\*/|^typedef.*?;", "", headers, flags=re.S | re.M)
    assert exported == set(re.findall(r"\b(pfz_\w+)\(", code))


@pytest.mark.parametrize("name", RELEASED["options"])
def test_each_spelling_names_the_same_option_with_as_many_values(name):
    program = BUILD / name
    letters = dict(re.findall(r"^  (-\w), (--[\w-]+)", run(program, "--help-all").out, re.M))
    for spelling, meaning in RELEASED["options"][name].items():
        option, *values = re.findall(r"'.*'|\S+", meaning)
        run(program, "--help", spelling, *["man"] * len(values))
        if values:
            refusal = run(program, spelling, *["man"] * (len(values) - 1), status=2).err
            assert f"write {option} " in refusal
            if values[0].islower():
                assert set(values[0].split("|")) <= set(re.split(r"[|\s]", refusal))
        elif spelling.startswith("--"):
            assert f"{option} takes no value" in run(program, f"{spelling}=", status=2).err
        else:
            assert letters[spelling] == option


def test_the_golden_files_are_those_that_were_released_and_open_alike():
    for name, digest in RELEASED["golden"].items():
        assert hashlib.sha256((GOLDEN / name).read_bytes()).hexdigest() == digest, name
    for name in ("plain.pfz", "encrypted.pfz", "message.txt"):
        shown = pfopen(GOLDEN / name, "-i", GOLDEN / "test-identity.txt", "--event", "cpu-clock",
                       "--folded", "--threads")
        assert shown.out == (GOLDEN / "cpu-clock.folded").read_text()
