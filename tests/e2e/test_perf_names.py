"""Where the names of user code come from, and which files are never trusted for them."""
import os
import shutil
from pathlib import Path

import pytest

from binaries import Binary, compiled, demo, stacks_of
from harness import PFBUNDLE, bundle, bundle_of, contents, folded, need, pfbundle, pfopen, run
from machine import need_to_see_paths, traced
from perfwriter import TEXT, USER, Recording, padded

SOURCE = """
volatile int sink;
static inline __attribute__((always_inline)) void folded_in(void) { sink++; sink *= 3; }
static __attribute__((noinline)) void hidden(void) { folded_in(); }
__attribute__((noinline)) void exported(void) { hidden(); sink--; }
int main(void) { exported(); return sink; }
"""
NAMED = {"app;main;exported;hidden": 1}


def stripped(*flags):
    """A program whose stripped copy is below root/, and whose debug file is app.debug."""
    program = compiled(SOURCE, "app", "-O1", "-g", "-rdynamic", *flags, recorded_as="/opt/app")
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("strip", program.copy_to("root/opt/app"))
    return program


def recording_of(program, **mapping):
    data = Recording()
    program.start(data, **mapping)
    data.sample(100, program.chain("main", "exported", "hidden"))
    return data


def place(source, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


@pytest.mark.parametrize("flags", [(), ("-no-pie",)], ids=["pie", "fixed"])
def test_code_without_a_name_is_sent_as_its_start_and_named_by_the_receiver(flags):
    program = stripped(*flags)
    path = bundle(recording_of(program).write(), "--symfs", "root")
    assert folded(path) == {f"app;main;exported;app+{program.at('hidden', 0) - TEXT:#x}": 1}
    assert f"debuginfod-find debuginfo {program.build_id}" in pfopen(path).out
    assert program.build_id in pfopen(path, "--info").out
    tree = f"tree/.build-id/{program.build_id[:2]}/{program.build_id[2:]}.debug"
    for file, copy in (("app.debug", tree), ("app.debug", "plain/deep/any"), ("app", "whole/x")):
        place(file, copy)
        assert folded(path, "--debug-dir", Path(copy).parts[0]) == NAMED
        assert not pfopen(path, "--debug-dir", Path(copy).parts[0], "--hist").err


@pytest.mark.parametrize("where", [
    "usr/lib/debug/.build-id/{head}/{rest}.debug", "usr/lib/debug/opt/app.debug",
    "opt/.debug/app", ".debug/.build-id/{head}/{rest}/debug", ".debug/.build-id/{head}/{rest}/elf"])
def test_debug_files_in_their_usual_places(where):
    program = stripped()
    place("app.debug", "root/" + where.format(head=program.build_id[:2], rest=program.build_id[2:]))
    assert stacks_of(recording_of(program), root="root") == NAMED


def test_a_debug_folder_gives_the_sender_names_and_inline_frames():
    program = stripped("-gz")
    place("app.debug", "debug/whatever")
    path = bundle(recording_of(program).write(), "--symfs", "root", "--debug-dir", "debug")
    assert folded(path) == {"app;main;exported;hidden;folded_in": 1}


def test_a_debuglink_is_checked_by_its_crc_where_there_is_no_build_id():
    program = stripped("-Wl,--build-id=none")
    place("app.debug", "root/opt/.debug/app.debug")
    run("objcopy", "--add-gnu-debuglink=app.debug", "root/opt/app")
    assert stacks_of(recording_of(program), root="root") == NAMED
    with open("root/opt/.debug/app.debug", "ab") as file:
        file.write(b"changed")
    assert "hidden" not in str(stacks_of(recording_of(program), root="root"))


def test_gnu_debugdata_is_merged_with_the_exports():
    program = stripped()
    run("objcopy", "--strip-all", "--keep-symbol=hidden", "app.debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "root/opt/app")
    assert stacks_of(recording_of(program), root="root") == NAMED


def test_another_build_is_never_used_but_the_cached_one_is():
    program = compiled(SOURCE, "app", "-O1")
    data = recording_of(program, build_id="")
    data.build_id(program.recorded_as, program.build_id)
    assert stacks_of(data, root=None) == NAMED
    program.copy_to("old")
    compiled(SOURCE.replace("hidden", "wrong"), "app", "-O1").copy_to("debug/app")
    assert stacks_of(data, "--debug-dir", "debug", root=None) == {"app;[app];[app];[app]": 1}
    place("old", f".debug/.build-id/{program.build_id[:2]}/{program.build_id[2:]}/elf")
    assert stacks_of(data, root=None) == NAMED


def test_without_a_build_id_a_file_of_this_machine_never_names_another_machines_code():
    program = compiled(SOURCE, "app", "-O1")
    assert stacks_of(recording_of(program, build_id=""), root=None) == {"app;[app];[app];[app]": 1}


def test_cpp_and_rust_names_are_demangled():
    names = {"_ZN4shop4Cart3addEi": "shop::Cart::add(int)",
             "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
             "_RNvNtCs1234_7mycrate5parse4line": "mycrate::parse::line"}
    source = "".join(f"void {name}(void) {{}}\n" for name in names) + "int main(void) {}"
    program, data = compiled(source, "app"), Recording()
    program.start(data)
    data.sample(100, program.chain("main", *names))
    assert stacks_of(data, root=None) == {";".join(["app", "main", *names.values()]): 1}


def test_a_stripped_go_program_is_named_from_its_own_table():
    need("go")
    Path("main.go").write_text("package main\n//go:noinline\nfunc work() { println(1) }\n"
                               "func main() { work() }\n")
    run("go", "build", "-ldflags=-B 0x0123456789abcdef", "-o", "app", "main.go")
    program, data = Binary("app", "/opt/app"), Recording()
    run("strip", program.copy_to("root/opt/app"))
    program.start(data)
    data.sample(100, program.chain("runtime.main", "main.main", "main.work"))
    assert stacks_of(data, root="root") == {"app;runtime.main;main.main;main.work": 1}


@pytest.mark.parametrize("kind", ["fifo", "absolute-link", "relative-link", "dots"])
def test_a_path_in_a_recording_opens_only_a_regular_file_inside_symfs(kind):
    program = compiled(SOURCE, "outside/app", "-O1", recorded_as="/app")
    Path("root").mkdir()
    if kind == "fifo":
        os.mkfifo("root/app")
    elif kind == "dots":
        program.recorded_as = "/../outside/app"
    else:
        os.symlink(program.path if kind == "absolute-link" else "../outside/app", "root/app")
    assert stacks_of(recording_of(program), root="root") == {"app;[app];[app];[app]": 1}


def test_a_device_is_not_even_opened():
    need_to_see_paths()
    program = demo()
    program.recorded_as = "/dev/null"
    data = Recording()
    program.start(data)
    data.sample(100, program.chain("main"))
    trace = traced(["-y", "-e", "trace=open,openat,openat2"], PFBUNDLE, data.write(), "--preview")
    opens = [line for line in trace.trace.split("\n") if "/dev/null" in line]
    assert opens and all("O_PATH" in line for line in opens)


def test_links_inside_symfs_lead_to_its_own_files():
    program = compiled(SOURCE, "root/usr/bin/app", "-O1", recorded_as="/bin/app")
    os.symlink("/usr/bin", "root/bin")
    assert stacks_of(recording_of(program), root="root") == NAMED


def packed_file(data, path, symbols):
    entries = b"".join(data.pack("QI", address, 16) + padded(name, 1) for address, name in symbols)
    return padded(path, 1) + data.pack("IQI", 2, 0x8000, len(symbols)) + entries + data.words([256])


def protobuf_file(data, path, symbols):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    def nested(field, body):
        return bytes([field << 3 | 2]) + number(len(body)) + body

    entries = b"".join(nested(4, b"\x08" + number(address) + b"\x10\x10" + nested(3, name.encode()))
                       for address, name in symbols)
    return nested(1, path.encode()) + b"\x10\x02\x18" + number(0x8000) + entries + \
        nested(6, b"\x08" + number(256))


@pytest.mark.parametrize("feature, encode", [(128, packed_file), (132, protobuf_file)])
def test_simpleperf_brings_its_own_symbols(feature, encode):
    data = Recording(arch="aarch64")
    file = encode(data, "/system/bin/app", [(0x8000, "main"), (0x8010, "draw")])
    data.features[feature] = data.pack("I", len(file)) + file
    data.start(100, "/system/bin/app")
    data.sample(100, [USER, TEXT + 256 + 20, TEXT + 256])
    assert stacks_of(data, root=None) == {"app;main;draw": 1}


@pytest.mark.parametrize("option", ["--symfs", "--debug-dir", "--kallsyms"])
def test_a_place_that_is_not_there_is_an_error(option):
    done = pfbundle(recording_of(compiled(SOURCE, "app")).write(), option, "nowhere", "--preview",
                    status=1)
    assert option in done.err and "nowhere" in done.err


NESTED = """
volatile int sink;
#define INLINED inline __attribute__((always_inline))
namespace acme {
namespace { struct Deal { INLINED void bid() { sink++; } }; }
static INLINED void price() { Deal().bid(); }
template <int N> __attribute__((noinline)) void quote(int) { price(); }
}
int main() { acme::quote<7>(1); }
"""


def in_quote():
    program = compiled(NESTED, "app", "-O1", "-g", language="c++", recorded_as="/opt/app")
    program.copy_to("root/opt/app")
    data = Recording()
    program.start(data)
    data.sample(100, program.chain("main", next(f for f in program.functions if "quote" in f)))
    return data.write()


def test_inlined_functions_without_a_symbol_have_their_namespace():
    assert folded(bundle(in_quote(), "--symfs", "root")) == {
        "app;main;acme::quote<_>;acme::price;acme::(anonymous namespace)::Deal::bid": 1}


@pytest.mark.parametrize("policy", ["default", "internal"])
def test_the_receiver_spells_a_name_as_the_sender_would_have(policy):
    options = (in_quote(), "--symfs", "root", "--no-inline", "--policy", policy)
    whole = folded(bundle(*options))
    run("strip", "root/opt/app")
    place("app", "debug/app")
    assert folded(bundle(*options), "--debug-dir", "debug") == whole


def test_a_user_called_operator_leaves_operators_alone(monkeypatch):
    monkeypatch.setenv("USER", "operator")
    assert folded(bundle_of("main;Sum::operator() 1\n")) == {"main;Sum::operator()": 1}


SPELLED = r"""
volatile int sink;
#define INLINED inline __attribute__((always_inline))
template <int N> struct Text {
    char held[N];
    constexpr Text(const char (&from)[N]) { for (int i = 0; i < N; i++) held[i] = from[i]; }
};
namespace {
template <Text T> struct Worded { static INLINED void use() { sink++; } };
template <char... C> struct Spelled { static INLINED void use() { Worded<"Mjolnir>(x">::use(); } };
template <long N> INLINED void numbered() { Spelled<'M', '>', '\'', 'j'>::use(); }
}
__attribute__((noinline)) void outer() { numbered<-73519>(); }
int main() { outer(); }
"""


def test_constants_in_the_names_of_inlined_templates_stay_at_home():
    program = compiled(SPELLED, "app", "-O1", "-g", "-std=c++20", language="c++",
                       recorded_as="/opt/app")
    program.copy_to("root/opt/app")
    assert b"Mjolnir" in Path("app").read_bytes()
    data = Recording()
    program.start(data)
    data.sample(100, program.chain("main", next(f for f in program.functions if "outer" in f)))
    path = bundle(data.write(), "--symfs", "root")
    inlined = ("numbered<_>", "Spelled<_>::use", "Worded<Text<_>{_}>::use")
    assert folded(path) == {
        ";".join(["app;main;outer", *(f"(anonymous namespace)::{name}" for name in inlined)]): 1}
    assert b"Mjolnir" not in contents(path)
