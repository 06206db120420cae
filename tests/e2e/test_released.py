"""The flags, public declarations and golden bundles of the release still hold in this build."""
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, FIXTURES, ROOT, pfopen, run

RELEASED = json.loads((FIXTURES / "released/interface.json").read_text())
GOLDEN = FIXTURES / "bundle"


def functions(declarations):
    return [re.search(r"(\w+)\(", each)[1] for each in declarations
            if each.endswith(");") and not each.startswith("typedef")]


def claims(declaration):
    """C that compiles only if the header in use still declares this."""
    old = re.sub(r"^(struct|enum) ", r"\1 old_", declaration)
    if constant := re.match(r"#define (\w+) (\d+)", declaration):
        return [f"SAME({constant[1]}, {constant[2]});"]
    if enum := re.match(r"enum \w+ \{(.*)\}", declaration):
        return [old.replace("PFZ_", "OLD_PFZ_"),
                *(f"SAME({name}, OLD_{name});" for name in re.findall(r"PFZ_\w+", enum[1]))]
    if struct := re.match(r"struct (\w+) \{(.*)\}", declaration):
        body = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", struct[2])
        return [old, *(f"MEMBER({struct[1]}, {name});"
                       for name in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body))]
    # A second declaration has to agree with the first.
    return [*(f"SAME(sizeof(&{name}), sizeof(void *));" for name in functions([declaration])),
            declaration]


def compiled_against(include, header, **options):
    lines = [f"#include <pfz/{header}>", """
#define SAME(a, b) _Static_assert((long)(a) == (long)(b), #a)
#define TYPE(s, m) __typeof__(((struct s *)0)->m)
#define MEMBER(s, m) SAME(offsetof(struct s, m), offsetof(struct old_##s, m)); \\
    SAME(__builtin_types_compatible_p(TYPE(s, m), TYPE(old_##s, m)), 1)"""]
    lines += [line for each in RELEASED["headers"][header] for line in claims(each)]
    return run("cc", "-std=c11", "-fsyntax-only", "-I", include, "-xc", "-",
               stdin="\n".join(lines), **options)


@pytest.mark.parametrize("header", RELEASED["headers"])
def test_a_header_declares_what_it_did(header):
    assert not compiled_against(ROOT / "include", header).err


@pytest.mark.parametrize("old, new", [
    ("PFZ_OK,", "PFZ_OK, PFZ_NEW,"),
    ("char hint[512]", "char hint[256]"),
    ("size_t len;", "int first; size_t len;"),
    ("pfz_bytes_fini(", "pfz_bytes_free("),
    ("void pfz_bytes_fini", "bool pfz_bytes_fini"),
])
def test_a_changed_header_is_noticed(old, new):
    header = Path(shutil.copytree(ROOT / "include", "include"), "pfz/base.h")
    header.write_text(header.read_text().replace(old, new))
    compiled_against("include", "base.h", status=1)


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
