"""Names from Go's function table, and for the PLT stubs of each linker."""
import os
import re
from pathlib import Path

import pytest

from binaries import Binary, compiled, stacks_of
from harness import need, run
from perfwriter import TEXT, USER, Recording


def leaves(program, addresses):
    data = Recording()
    program.start(data)
    for address in addresses:
        data.sample(100, [USER, TEXT + address - program.address + program.offset])
    return {stack.split(";")[-1] for stack in stacks_of(data, root="root")}


def section(path, name):
    """Its address, offset and size."""
    found = re.search(rf"\] {name} +\w+ +(\w+) (\w+) (\w+)", run("readelf", "-SW", path).out)
    return [int(number, 16) for number in found.groups()]


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    need("go")
    folder = tmp_path_factory.mktemp("go")
    (folder / "main.go").write_text("""package main
        // static int one(void) { return 1; }
        import "C"
        //go:noinline
        func hot(n int) int { return n * n }
        func main() { println(hot(int(C.one()))) }""")
    run("go", "build", "-ldflags=-w -linkmode=external", "-o", "app", "main.go", cwd=folder,
        env={**os.environ, "CGO_ENABLED": "1", "CC": "cc", "GOCACHE": str(folder / "cache")})
    return Binary(folder / "app", "/app")


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("has_module", [True, False])
def test_go_code_that_follows_c_code(go_program, has_module, merged):
    """Go 1.26 leaves the start of its code out of the table, as is done here for any version."""
    path = go_program.copy_to("root/app")
    run("strip", path)
    address, offset, _ = section(path, ".gopclntab")
    raw = bytearray(path.read_bytes())
    raw[offset + 24:offset + 32] = bytes(8)
    if not has_module:
        # The module's data is found by its pointer to the table. The table's own header stays.
        end = int.from_bytes(raw[40:48], "little")
        assert address.to_bytes(8, "little") in raw[offset:end]
        raw[:end] = raw[:end].replace(address.to_bytes(8, "little"), bytes(8))
    path.write_bytes(raw)
    if merged:
        run("objcopy", "--rename-section=.data.rel.ro=.other",
            "--rename-section=.gopclntab=.data.rel.ro", path)
    start, size = go_program.functions["main.hot"]
    names = leaves(go_program, [start, start + size - 1])
    assert names == ({"main.hot"} if has_module else {"[app]"})


def called_from_main(program):
    code = run("objdump", "--disassemble=main", program.path).out
    return [int(target, 16) for target in re.findall(r"\tcall +([0-9a-f]+) <", code)]


def linked(source, linker, *flags):
    need(f"ld.{linker}")
    if os.uname().machine != "x86_64":
        pytest.skip("these are layouts of x86-64")
    return compiled(source, "root/app", "-fno-builtin", f"-fuse-ld={linker}", *flags,
                    recorded_as="/app")


@pytest.mark.parametrize("linker, flags", [
    *((linker, flags) for linker in ("bfd", "gold", "lld", "mold") for flags in ("lazy", "now")),
    ("bfd", "ibtplt"), ("lld", "force-ibt"), ("lld", "retpolineplt")])
def test_stubs_have_their_targets_names(linker, flags):
    # A function whose address is taken too gets its stub in .plt.got.
    program = linked("""int puts(const char *), atoi(const char *); void *volatile kept;
        int main(void) { kept = atoi; return puts("") + atoi(""); }""", linker, f"-Wl,-z,{flags}")
    stubs = called_from_main(program)
    usual = {"puts@plt", "atoi@plt"}
    assert leaves(program, stubs) == ({"puts$plt", "atoi$pltgot"} if linker == "mold" else usual)
    run("strip", program.path)
    assert leaves(program, stubs) == usual


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_stubs_of_a_static_programs_ifuncs(linker):
    program = linked("""unsigned long strlen(const char *);
        int main(void) { return strlen(""); }""", linker, "-static")
    name, = leaves(program, called_from_main(program))
    assert re.fullmatch(r"strlen(_ifunc)?[@$]plt(got)?", name)


def test_a_mangled_stub_of_mold_is_not_its_target():
    Path("root").mkdir()
    compiled("namespace ns { int tiny(int x) { return x; } }", "libtiny.so", "-shared",
             language="c++")
    program = linked("int _ZN2ns4tinyEi(int); int main(void) { return _ZN2ns4tinyEi(1); }", "mold",
                     "-L.", "-ltiny")
    assert leaves(program, called_from_main(program)) == {"ns::tiny(int)$plt"}
