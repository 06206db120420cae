"""Which places may leave, and that the preview and the check see them."""
import os
from pathlib import Path

import pytest

from binaries import compiled
from canary import assert_clean, assert_found
from harness import bundle, bundle_of, contents, folded, pfbundle, pfopen, run
from import_samples import message
from lines import bundle_with_lines, script_of, self_by_place
from perfwriter import USER, Recording

FOLDER, FILE, LINE = "Qz7foldercanary", "Wx9sourcecanary", 7654321


@pytest.fixture(name="data")
def recording():
    """`veiled`, which is inlined into `outer` too, has a file and a line that are canaries."""
    app = compiled(f"""
        volatile int sink;
        #line {LINE} "/srv/{FOLDER}/{FILE}.c"
        inline __attribute__((always_inline)) void veiled(void) {{ sink *= 3; }}
        extern void veiled(void);
        #line 1 "/srv/{FOLDER}/honest.c"
        void outer(void) {{ veiled(); }}
        int main(void) {{ return 0; }}""", "app", "-g", "-O1")
    data = Recording()
    app.start(data)
    for function in ("veiled", "outer"):
        for into in range(app.functions[function][1]):
            data.sample(100, [USER, app.at(function, into), app.at("main")])
    return data.write()


def columns(path):
    return run("tar", "--zstd", "-xOf", path, "frames.tsv").out.split("\n")[0].split("\t")[5:]


def test_a_file_leaves_by_its_base_name_and_only_on_request(data):
    assert_found(Path("app").read_bytes(), [FOLDER, FILE])
    for policy in ("strict", "default", "internal"):
        path = bundle(data, "--policy", policy)
        assert_clean(path, [FOLDER, FILE, LINE, "honest.c"], ["outer"])
        assert not columns(path)
        path = bundle(data, "--policy", policy, "--lines")
        assert_clean(path, [FOLDER], [f"{FILE}.c", str(LINE), "honest.c"])
        pfbundle("--check", path, "--policy", policy, "--lines")
    assert contents(bundle(data, "--set", "detail=lines")) == contents(bundle(data, "--lines"))


@pytest.mark.parametrize("inline", [(), ("--no-inline",)])
@pytest.mark.parametrize("options", [
    ("--rule", "hide function ^veiled$"), ("--rule", "pseudonym function ^veiled$"),
    ("--rule", "drop function ^veiled$"), ("--allow", "public.txt")])
def test_no_place_leaves_for_a_function_that_does_not(data, options, inline):
    Path("public.txt").write_text("app\nmain\nouter\n")
    for source in (data, bundle(data, "--lines", *inline)):
        path = bundle(source, "--lines", *options, *inline)
        assert_clean(path, [FOLDER, FILE, LINE], ["honest.c"])
        pfbundle("--check", path, "--lines", *options)
    pfbundle("--check", source, "--lines", *options, status=3)


@pytest.mark.parametrize("options", [
    ("--rule", "hide function ^veiled$"), ("--allow", "public.txt"), ("--policy", "strict"),
    ("--set", "build-ids=none"), ("--set", "unnamed=modules"), ("--rule", "pseudonym module app"),
    ("--rule", "fold module app")])
def test_no_offset_leaves_where_it_could_name_what_was_held_back(data, options):
    Path("public.txt").write_text("app\nmain\nouter\n")
    run("strip", "--strip-debug", "app")
    loose = bundle(data, "--lines")
    assert columns(loose) == ["offset"]
    for source in (data, loose):
        done = pfbundle(source, "--lines", *options, "-fo", "tight.pfz")
        assert not columns("tight.pfz") and "Lines     none" in done.err
        pfbundle("--check", "tight.pfz", "--lines", *options)
    assert "sender's policy removed them" in pfopen("tight.pfz", "--lines", status=1).err


def test_tightening_removes_places_and_a_check_finds_them(data):
    loose = bundle(data, "--lines")
    verdict = pfbundle("--check", loose, status=3).out
    assert "would remove lines and offsets" in verdict and "source file 'honest.c'" in verdict
    tight = bundle(loose)
    assert not columns(tight) and folded(tight) == folded(loose)
    assert not columns(bundle(tight, "--lines"))
    assert contents(bundle(loose, "--lines")) == contents(loose)


def test_the_summary_and_the_preview_tell_of_lines(data):
    summary = " ".join(pfbundle(data, "--lines", "-o", "b.pfz").err.split())
    assert "100.0% of the samples have a source line" in summary
    assert "Counts by line show which branches ran" in summary
    assert f"{FILE}.c:{LINE}  in veiled" in pfbundle(data, "--lines", "--preview").out
    assert "Lines" not in pfbundle(data, "-fo", "b.pfz").err


def test_a_site_must_agree_to_lines_and_the_user_is_told(data):
    site = {"env": {**os.environ, "PFZ_SITE_POLICY": "site.policy"}}
    Path("site.policy").write_text("threads = numbers\n")
    assert "no lines leave" in pfbundle(data, "--lines", "-qo", "b.pfz", **site).err
    assert contents("b.pfz") == contents(bundle(data))
    Path("site.policy").write_text("detail = lines\n")
    assert not pfbundle(data, "--lines", "-qfo", "b.pfz", **site).err and columns("b.pfz")
    assert not columns(bundle(data, **site))


@pytest.mark.parametrize("file, kept", [
    (f"/srv/{FOLDER}/a.c", "a.c:3"), (f"C:\\{FOLDER}\\a.cs", "a.cs:3"),
    (f"https://example.org/{FOLDER}/a.js?key=/{FILE}.js", "a.js:3"),
    (f"https://example.org/{FOLDER}", "?"), (f"data:text/javascript,{FOLDER}/{FILE}.js", "?"),
    (f"https://example.org/users/{FILE}.jones", "?"), (f"/files/{FILE}.pdf?x=1 /srv/a.js", "?"),
    (f"select {FILE}.a", "?"), ("10.11.12.13.js", "?"), (f"{FILE}@example.org", "?")])
def test_only_what_looks_like_a_file_leaves_from_text(file, kept):
    assert_found(script_of({f"f {file}:3": 1}).encode(), [file])
    pprof = message(
        (1, message((1, 1), (2, 2))), (2, message((1, [1, 2]), (2, 1))),
        *((4, message((1, id), (4, message((1, id), (2, 3))))) for id in (1, 2)),
        *((5, message((1, id), (2, 2 * id + 1), (4, 2 * id + 2))) for id in (1, 2)),
        *((6, text.encode()) for text in ("", "samples", "count", "f", file, "main", "m.c")))
    for path in (bundle_with_lines({f"main m.c:1;f {file}:3": 1}),
                 bundle("-", "--lines", stdin=pprof),
                 bundle_of(f"main;JS:*g m.js:1:1;JS:*f {file}:3:14 1\n", "--lines")):
        assert self_by_place(path) == {kept: 1}
        assert_clean(path, [FOLDER, FILE])
        pfbundle("--check", path, "--lines")


def test_scripts_give_the_lines_in_their_names():
    text = f"main;JS:~run /{FOLDER}/app.js:12:3 3\nmain;step (/{FOLDER}/job.py:7) 2\n" \
           f"main;RegExp:x /{FILE}.js:5:1 1\nmain;Eval:~ /{FILE}.js:1:1 1\n"
    path = bundle_of(text, "--lines")
    assert self_by_place(path) == {"app.js:12": 3, "job.py:7": 2, "?": 2}
    assert folded(path) == folded(bundle_of(text))
    assert_clean(path, [FOLDER, FILE])
    assert b"app.js" not in contents(bundle_of(text, "--lines", "--set", "jit=merged"))


@pytest.mark.parametrize("policy", ["default", "internal"])
def test_a_list_must_name_the_script_of_an_anonymous_function(policy):
    text = f"main;JS:~run /app/app.js:12:3;JS:~ /app/{FILE}.js:{LINE}:1 3\n" \
           "main;JS:~ /app/app.js:5:1 2\n"
    options = ["--lines", "--policy", policy, "--set", "jit=names", "--allow", "public.txt"]
    Path("public.txt").write_text("main\nrun\napp.js\n")
    loose = bundle_of(text, *options[:-2])
    assert_found(contents(loose), [FILE, LINE])
    pfbundle("--check", loose, *options, status=3)
    for path in (bundle_of(text, *options), bundle(loose, *options)):
        assert_clean(path, [FILE, LINE])
        assert self_by_place(path) == {"?": 3, "app.js:5": 2}
        pfbundle("--check", path, *options)


@pytest.mark.parametrize("options", [("--rule", "hide function ^veiled$"), ("--allow", "names")])
def test_inlined_code_that_perf_calls_by_its_hosts_name_loses_its_line(options):
    Path("names").write_text("app\nouter\n")
    host = "\t            17ee outer+0x4e (/opt/app)\n"
    Path("in.txt").write_text(
        f"app 1 1.000000: cycles:\n{host}  {FILE}.h:{LINE}\n{host}  honest.c:11\n\n")
    loose = bundle("in.txt", "--lines")
    assert_found(contents(loose), [FILE, LINE])
    for source in ("in.txt", loose):
        assert_clean(bundle(source, "--lines", *options), [FILE, LINE], ["honest.c"])
