"""--allow: only the names of a release leave."""
import re
from pathlib import Path

import pytest

from binaries import compiled
from canary import assert_clean, assert_found
from harness import bundle, bundle_of, contents, folded, pfbundle, run
from perfwriter import Recording
from test_policy import rules

SOURCE = """
#define FN __attribute__((noipa))
volatile int k;
namespace shop { template <class T> FN void total(T) { k++; } struct Cart {}; }
static inline __attribute__((always_inline)) void add_up() { k++; k++; k++; k++; }
extern "C" FN void checkout() { add_up(); }
extern "C" { FN static void local() { k++; } }
#ifdef PRIVATE
namespace zanzibar { struct Order {}; }
extern "C" FN void timbuktu() { shop::total(zanzibar::Order()); }
#endif
int main() { shop::total(shop::Cart()); checkout(); local(); }
"""
SECRETS = ["zanzibar", "timbuktu"]


def build(path, *flags):
    return compiled(SOURCE, path, "-O1", "-g", *flags, language="c++", recorded_as="/opt/shop")


def recording_of(binary, thread="shop"):
    data = Recording()
    binary.start(data, name=thread)
    for function in binary.functions:
        if re.search("total|checkout|local|timbuktu", function):
            data.sample(100, binary.chain("main", function))
    return data.write(), "--symfs", "root"


@pytest.fixture
def private():
    build("release/bin/shop")
    return recording_of(build("root/opt/shop", "-DPRIVATE"), thread="for kathmandu")


@pytest.mark.parametrize("form", ["file", "folder", "nm", "nm -C", "policy"])
def test_only_the_releases_names_leave(private, form):
    options = {"file": ["--allow", "release/bin/shop"], "folder": ["--allow", "release"],
               "policy": ["--policy", "release/my.policy"]}.get(form, ["--allow", "names.txt"])
    Path("release/my.policy").write_text("allow = bin\n")
    if form.startswith("nm"):
        names = run(*form.split(), "release/bin/shop").out + "# the program\nshop\nadd_up\n"
        Path("names.txt").write_bytes(names.replace("\n", "\r\n").encode("utf-8-sig"))
    options += ["--set", "threads=names"]
    assert_found(contents(bundle(*private, "--set", "threads=names")), [*SECRETS, "kathmandu"])
    path = bundle(*private, *options, *rules("keep function ."), "--map", "names.map")
    assert_clean(path, [*SECRETS, "kathmandu"])
    stacks = [re.sub("fn-[0-9a-f]+", "FN", stack) for stack in folded(path)]
    assert sorted(stacks) == ["shop;main;FN", "shop;main;FN", "shop;main;checkout;add_up",
                              "shop;main;local", "shop;main;shop::total<shop::Cart>"]
    assert folded(path, "--map", "names.map") == folded(bundle(*private))
    pfbundle("--check", path, *options)
    assert "timbuktu" in pfbundle("--check", bundle(*private), *options, status=3).out


def test_an_unlisted_program_gets_a_pseudonym(private):
    Path("names.txt").write_text("main\n")
    assert_clean(bundle(*private, "--allow", "names.txt"), ["shop", "checkout"], ["main"])


@pytest.mark.parametrize("flags, named", [([], True), (["-DPRIVATE"], False)])
def test_only_the_releases_own_build_keeps_its_starts(flags, named):
    build("release/shop")
    binary = build("dbg/shop", *flags)
    Path("root/opt").mkdir(parents=True)
    run("strip", "dbg/shop", "-o", "root/opt/shop")
    path = bundle(*recording_of(binary), "--allow", "release", "--set", "build-ids=all")
    assert ("checkout" in "".join(folded(path, "--debug-dir", "dbg"))) == named
    assert (binary.build_id.encode() in contents(path)) == named


def test_the_system_is_public_unless_a_setting_says_not():
    binary = build("root/usr/bin/git")
    binary.recorded_as = "/usr/bin/git"
    Path("names.txt").write_text("main\n")
    options = [*recording_of(binary), "--allow", "names.txt"]
    assert folded(bundle(*options)) == folded(bundle(*options[:3]))
    pfbundle("--check", bundle(*options), "--allow", "names.txt")
    assert_clean(bundle(*options, "--set", "allow-system=no"), ["shop", "checkout"], ["main"])


def test_imported_and_jit_names_must_be_listed():
    text = "main;corp.example/zanzibar/db.Open;JS:*timbuktu /a.js:1:1;JS:*fib /a.js:1:1 1\n"
    Path("one.txt").write_text("main\n")
    Path("two.txt").write_text("fib\n")
    assert_found(contents(bundle_of(text)), SECRETS)
    assert_clean(bundle_of(text, "--allow", "one.txt", "--allow", "two.txt"), SECRETS,
                 ["main", "fib"])


def test_a_users_list_cannot_widen_the_sites(monkeypatch):
    Path("site.txt").write_text("main\n")
    Path("mine.txt").write_text("main\nzanzibar\n")
    Path("site.policy").write_text("allow = site.txt\n")
    monkeypatch.setenv("PFZ_SITE_POLICY", "site.policy")
    assert_clean(bundle_of("main;zanzibar 1\n", "--allow", "mine.txt"), ["zanzibar"], ["main"])


@pytest.mark.parametrize("path, cause", [("absent", "No such file"), ("empty", "no names"),
                                         ("folder", "no names"), ("binary", "neither")])
def test_a_list_that_gives_nothing_is_an_error(path, cause):
    Path("empty").write_text("# later\n")
    Path("binary").write_bytes(b"main\0\1\2\n")
    Path("folder").mkdir()
    done = pfbundle("-", "--allow", path, "--preview", stdin="main 1\n", status=1)
    assert path in done.err and cause in done.err
