"""What becomes of anonymous functions and of JIT names, and unwinding by a jitdump's tables."""
import re
import struct
from pathlib import Path

import pytest

from binaries import demo, stacks_of
from harness import bundle, contents, folded, info, pfbundle, pfopen
from perfwriter import REGS, STACK, USER, USUAL, Event, Recording

CODE, STACK_AT = 0x7F0000001000, 0x7FFC00000000
BP, SP, IP = 6, 7, 8
TAGGED = r"\(anonymous\) #[0-9a-f]{12}"
FIRST, SECOND = "JS:~ /srv/canary/a/index.js:7731:1", "JS:~ /srv/canary/b/index.js:7731:1"


@pytest.fixture(autouse=True)
def root():
    demo().copy_to("root/opt/demo/shapes-fp")
    Path("root/tmp").mkdir()
    Path("key").write_text("a secret that is long enough")


def jitting(*events):
    data = Recording(*events)
    demo().start(data)
    data.mmap(100, CODE, 0x1000, "//anon")
    return data


def bundled(counts, *options):
    data = jitting()
    Path("root/tmp/perf-100.map").write_text(
        "".join(f"{CODE + 16 * i:x} 10 {name}\n" for i, name in enumerate(counts)))
    for i, count in enumerate(counts.values()):
        data.sample(100, [USER, CODE + 16 * i, demo().at("main")], count=count)
    return bundle(data.write(), "--symfs", "root", "--no-inline", *options)


def leaves(path, *options):
    return {stack.split(";")[-1]: count for stack, count in folded(path, *options).items()}


def test_anonymous_functions_stay_apart_and_their_tiers_do_not():
    path = bundled({FIRST: 1, FIRST.replace("~", "*"): 2, SECOND: 4})
    assert sorted(leaves(path).values()) == [3, 4]
    assert all(re.fullmatch(TAGGED, name) for name in leaves(path))
    assert not re.search(rb"canary|index|\b7731\b", contents(path))


@pytest.mark.parametrize("form, shown", [
    ("py::<lambda>:/srv/canary/{place}/x.py", "<lambda>"),
    ("py::<genexpr>:/srv/canary/{place}/x.py", "<genexpr>"),
    ("instance bool [canary] Program+<>c::<<Main>$>b__0_{place}(int32)[{tier}]", "Program+"),
    ("instance void [canary] Work+<>c::<Canary2>b__1_{place}()[{tier}]", "Work+"),
    ("int32 [canary] Program::<<Main>$>g__Canary|0_{place}(int32)[{tier}]", "Program::"),
    ("instance void [canary] Work+<Canary2Async>d__{place}::MoveNext()[{tier}]", "Work+::MoveNext"),
])
def test_those_of_python_and_dotnet_stay_apart_too(form, shown):
    def made():
        return bundled({form.format(place=1, tier="QuickJitted"): 3,
                        form.format(place=1, tier="OptimizedTier1"): 3,
                        form.format(place=2, tier="QuickJitted"): 1})

    path = made()
    assert sorted(leaves(path).values()) == [1, 6 if "tier" in form else 3]
    assert all(re.fullmatch(re.escape(shown) + " #[0-9a-f]{12}", name) for name in leaves(path))
    assert b"canary" not in contents(path).lower()
    assert leaves(bundle(path)) == leaves(path)
    pfbundle("--check", path)
    assert list(leaves(path, made())) == [shown]


def test_a_tag_cannot_be_guessed_without_the_key():
    assert leaves(bundled({FIRST: 1})) != leaves(bundled({FIRST: 1}))
    keyed = ("--pseudonym-key", "key")
    assert leaves(bundled({FIRST: 1}, *keyed)) == leaves(bundled({FIRST: 1}, *keyed))


def test_a_recording_cannot_pass_its_own_text_off_as_a_tag():
    assert b"5ec2e75ec2e7" not in contents(bundled({"(anonymous) #5ec2e75ec2e7": 1}))


@pytest.mark.parametrize("jit", ["scripts", "names", "pseudonyms", "merged"])
def test_a_bundle_is_left_as_it_is_by_its_own_policy(jit):
    setting = ("--set", f"jit={jit}")
    path = bundled({FIRST: 1, SECOND: 2, "JS:*fib /srv/x.js:1:1": 4}, *setting)
    assert len(leaves(path)) == (1 if jit == "merged" else 3)
    assert leaves(bundle(path, *setting)) == leaves(path)
    pfbundle("--check", path, *setting)


def test_rules_see_the_name_without_its_tag():
    rule = ("--rule", r"hide function ^\(anonymous\)$")
    assert leaves(bundled({FIRST: 1}, *rule)) == {"main": 1}
    assert leaves(bundle(bundled({FIRST: 1}), *rule)) == {"main": 1}


def anonymous_in_diff(before, after):
    return re.findall(r"\(anonymous\)(?: #\w+)?", pfopen(after, "--diff", before, "--hist").out)


def test_tags_of_different_keys_are_neither_paired_nor_shown_as_changes():
    before, after = bundled({FIRST: 90, SECOND: 10}), bundled({FIRST: 10, SECOND: 90})
    assert set(anonymous_in_diff(before, after)) <= {"(anonymous)"}
    assert leaves(before, after) == {"(anonymous)": 200}


def test_tags_of_one_key_pair_by_place():
    keyed = ("--pseudonym-key", "key")
    before = bundled({FIRST: 90, SECOND: 10, "JS:~ /srv/moved.js:1:1": 50}, *keyed)
    after = bundled({FIRST: 10, SECOND: 90, "JS:~ /srv/moved.js:2:1": 50}, *keyed)
    shared = set(leaves(before)) & set(leaves(after))
    assert len(shared) == 2 and set(anonymous_in_diff(before, after)) - {"(anonymous)"} == shared
    assert sorted(leaves(before, after).values()) == [50, 50, 100, 100]


def test_pseudonyms_for_jit_functions():
    counts = {"JS:*canary /srv/x.js:1:1": 1, "JS:~canary /srv/x.js:1:1": 2, "py::other:/x.py": 4}
    path = bundled(counts, "--set", "jit=pseudonyms", "--map", "names.map")
    assert b"canary" not in contents(path) and all(name[:3] == "fn-" for name in leaves(path))
    assert leaves(path, "--map", "names.map") == {"canary": 3, "other": 4}
    assert pfbundle("--check", bundled(counts), "--set", "jit=pseudonyms", status=None).returncode
    assert leaves(bundle(path, "--set", "jit=merged")) == {"[jit]": 7}


def test_a_policy_that_merges_names_points_to_pseudonyms():
    path, strict = bundled({"JS:*canary /x.js:1:1": 90, FIRST: 90}), ("--policy", "strict", "-f")
    summary = " ".join(pfbundle(path, *strict, "-o", "out.pfz").err.split())
    assert list(leaves("out.pfz")) == ["[jit]"]
    setting = re.search(r"--set jit=\w+", summary)[0].split()
    assert "--set" not in pfbundle(path, *strict, *setting, "-o", "out.pfz").err
    assert len(leaves("out.pfz")) == 2 and b"canary" not in contents("out.pfz")


def test_names_that_the_policy_took_call_for_no_advice():
    def keys(path):
        return [row["key"] for row in info(path)["advice"]]

    assert "jit-names" not in keys(bundled({"fib": 9}, "--policy", "strict"))
    assert "jit-names" in keys(bundled({"": 9}))


def eh_frame(code_size, frame_size):
    """For x86-64 code that keeps `frame_size` bytes of stack, with the return address."""
    common = struct.pack("<II", 20, 0) + b"\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
    back = -(-code_size // 8 * -8 + len(common) + 8)
    return common + struct.pack("<IIiI", 16, len(common) + 4, back, code_size) + bytes(
        [0, 0x0E, frame_size, 0])


@pytest.mark.parametrize("machine", [62, 0])
def test_a_jitdump_table_unwinds_its_own_function_wherever_that_moves(machine):
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 0) + body

    def load(start, index, name):
        return record(0, struct.pack("<II4Q", 100, 100, start, start, 13, index) + name + bytes(14))

    table = eh_frame(13, 24) + bytes(20)
    Path("root/tmp/jit-100.dump").write_bytes(
        struct.pack("<6I2Q", 0x4A695444, 1, 40, machine, 0, 100, 1, 0)
        + record(4, struct.pack("<3Q", len(table), 20, 0) + table) + load(CODE, 1, b"tabled")
        + load(CODE + 16, 2, b"bare")
        + record(1, struct.pack("<II5Q", 100, 100, CODE + 32, CODE, CODE + 32, 13, 1)))
    data = jitting(Event(fields=USUAL | REGS | STACK, registers=0xFF0FFF))
    data.mmap(100, CODE + 0x10000, 0x1000, "/tmp/jit-100.dump")
    for pc in (CODE + 4, CODE + 20, CODE + 36):
        data.sample(100, [], ip=pc, registers={IP: pc, SP: STACK_AT, BP: 1},
                    stack=struct.pack("<4Q", 0, 0, demo().at("main", into=30), 0))
    assert stacks_of(data, root="root") == {"shapes-fp;main;tabled": 2,
                                            "shapes-fp;[truncated];bare": 1}
