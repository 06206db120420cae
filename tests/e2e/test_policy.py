"""Policies as an operator steers them: settings, rules, pseudonyms, the preview and mistakes."""
import hashlib
import os
import re
from pathlib import Path

import pytest

from harness import ROOT, bundle, contents, folded, info, pfbundle, pfopen

APP, LIBC, ACME = "/opt/demo/app", "/usr/lib/libc.so.6", "/opt/acme/libacme.so"
STACKS = [
    (20, "app", [("main", APP), ("acme::place(int)", ACME), ("malloc", LIBC), ("grow", LIBC)]),
    (10, "pool-1", [("main", APP), ("std::vector<acme::Order>::at(int)", APP)]),
    (6, "pool-2", [("main", APP), ("login", APP), ("check", APP)]),
    (2, "tenant-x", [("main", APP), ("rare", APP)]),
]
PLAIN = {
    "main;acme::place;malloc;grow": 20,
    "main;std::vector<acme::Order>::at": 10,
    "main;login;check": 6,
    "main;rare": 2,
}
PSEUDONYM = "[0-9a-f]{12}"


def script(stacks, name="in.txt"):
    """Stacks as `perf script` prints them, which gives each frame a module and each a thread."""
    with open(name, "w") as out:
        for count, thread, frames in stacks:
            rows = "".join(f"\t401000 {call} ({file})\n" for call, file in reversed(frames))
            out.write(f"{thread} 4242 17.000001: 1000 cpu-clock:\n{rows}\n" * count)
    return name


def stacks_of(path, *args):
    return {stack.partition(";")[2]: count for stack, count in folded(path, *args).items()}


def redact(*args):
    return bundle(script(STACKS), *args)


def rules(*lines):
    return [word for line in lines for word in ("--rule", line)]


def messages(*args):
    return pfbundle(script(STACKS), "-f", "-o", "out.pfz", *args).err


def keyed():
    Path("key").write_text("a key for tests, and for nothing else\n")
    return "--pseudonym-key", "key"


def test_default_keeps_the_names_of_code():
    assert stacks_of(redact()) == PLAIN


@pytest.mark.parametrize("lines, gone, come", [
    (["hide function ^login$"], "main;login;check", "main;check"),
    (["hide module ^libacme"], "main;acme::place;malloc;grow", "main;malloc;grow"),
    (["fold function ^(malloc|free)$"], "main;acme::place;malloc;grow", "main;acme::place;malloc"),
    (["fold module ^libacme"], "main;acme::place;malloc;grow", "main;acme::place"),
    (["drop function ^login$"], "main;login;check", "[redacted]"),
    (["drop thread ^tenant"], "main;rare", "[redacted]"),
    (["fold function ^login$", "drop function ^check$"], "main;login;check", "[redacted]"),
    (["keep function ^check$", "hide function ^(login|check)$"], "main;login;check", "main;check"),
    (["hide function ^login$", "keep function ^login$"], "main;login;check", "main;check"),
    (["keep module ^libc", "hide function lo[cg]"], "main;login;check", "main;check"),
])
def test_rules_move_weight_and_lose_none(lines, gone, come):
    want = dict(PLAIN)
    want[come] = want.pop(gone)
    assert stacks_of(redact(*rules(*lines))) == want


def test_a_stack_that_loses_every_frame_still_counts():
    assert stacks_of(redact(*rules("hide function ."))) == {"[redacted]": 38}


@pytest.mark.parametrize("rule", [r"hide function ^\[jit\]$", "hide function ^fib$",
                                  "hide function /tenant/", r"hide module ^\[jit\]$"])
def test_a_rule_sees_a_jit_name_in_each_of_its_forms(rule):
    Path("in").write_text("main;JS:*fib /srv/tenant/a.js:1:1 1\n")
    assert folded(bundle("in", "--set", "jit=merged", "--rule", rule)) == {"main": 1}


def test_a_module_rule_covers_its_functions():
    path = redact(*rules("pseudonym module ^libacme"))
    assert b"libacme" not in contents(path) and b"place" not in contents(path)
    assert any(re.fullmatch(f"main;fn-{PSEUDONYM};malloc;grow", s) for s in stacks_of(path))


def test_threads_are_numbered_by_weight_with_digits_ignored():
    shown = folded(redact(), "--threads")
    by_thread = {}
    for stack, count in shown.items():
        label = stack.split(";")[0].split("/")[1]
        by_thread[label] = by_thread.get(label, 0) + count
    assert by_thread == {"thread-1": 20, "thread-2": 16, "thread-3": 2}


@pytest.mark.parametrize("names", [("aaa", "zzz"), ("zzz", "aaa")])
def test_a_tie_between_threads_owes_nothing_to_their_names(names):
    stacks = [(3, names[0], [("left", APP)]), (3, names[1], [("right", APP)])]
    other = [(3, "mmm", [("right", APP)]), (3, "nnn", [("left", APP)])]
    assert contents(bundle(script(stacks))) == contents(bundle(script(other)))


def test_thread_rules():
    path = redact("--set", "threads=names", *rules("pseudonym thread ^tenant", "hide thread -2$"))
    labels = {stack.split(";")[0].partition("/")[2] for stack in folded(path, "--threads")}
    assert {re.sub(PSEUDONYM, "*", label) for label in labels} == {"app", "pool-1", "thr-*", ""}


def test_rare_stacks_fold_into_their_caller():
    want = {stack: count for stack, count in PLAIN.items() if count >= 7} | {"main": 8}
    path = redact("--set", "min-samples=7")
    assert stacks_of(path) == want
    assert b"login" not in contents(path)


@pytest.mark.parametrize("stack, want", [
    ("main;f;f;f;g", "main;f;g"),
    ("main;a;b;a;b;a;b;c", "main;a;b;c"),
    ("main;a;b;a;c", "main;a;b;a;c"),
])
def test_collapsing_recursion_keeps_each_function_in_its_stack(stack, want):
    Path("in").write_text(f"{stack} 3\n")
    assert folded(bundle("in", "--set", "recursion=collapse")) == {want: 3}


def test_strict_veils_what_is_not_the_systems():
    data = contents(redact("--policy", "strict", *rules("keep module ^app$")))
    assert b"acme" not in data and b"pool" not in data
    assert b"std::vector::at" in data and b"malloc" in data


def test_pseudonyms_are_fresh_unless_a_key_is_given():
    veil = rules("pseudonym function .")
    assert not set(stacks_of(redact(*veil))) & set(stacks_of(redact(*veil)))
    assert contents(redact(*veil, *keyed())) == contents(redact(*veil, *keyed()))


def test_a_pseudonym_is_the_documented_hash():
    path = redact(*rules("pseudonym function ^login$"), *keyed())
    key = hashlib.blake2b(Path("key").read_bytes().strip(), digest_size=32).digest()
    digest = hashlib.blake2b(b"fn-login", key=key, digest_size=32).hexdigest()
    assert f"main;fn-{digest[:12]};check" in stacks_of(path)


def test_a_key_survives_being_saved_on_windows():
    veil = rules("pseudonym function .")
    want = contents(redact(*veil, *keyed()))
    Path("key").write_bytes(Path("key").read_text().replace("\n", "\r\n").encode("utf-16"))
    assert contents(redact(*veil, "--pseudonym-key", "key")) == want


def test_a_guessable_or_empty_key_is_refused():
    Path("key").write_text("hunter2\n")
    assert "guessed" in pfbundle(script(STACKS), "--preview", "--pseudonym-key", "key",
                                 status=1).err
    Path("key").write_text("\n")
    assert "empty" in pfbundle("in.txt", "--preview", "--pseudonym-key", "key", status=1).err


def test_order_in_the_bundle_follows_the_pseudonyms_and_not_the_names():
    Path("in").write_text("".join(f"name{i:02} 1\n" for i in range(30)))
    path = bundle("in", *rules("pseudonym function ."), "--map", "map")
    stored = re.findall(f"fn-{PSEUDONYM}", contents(path).decode())
    assert len(stored) == 30 and stored == sorted(stored)


def test_the_map_is_private_and_restores_the_names():
    path = redact(*rules("pseudonym module ^libacme", "pseudonym function ^log"), "--map", "map")
    assert os.stat("map").st_mode & 0o777 == 0o600
    assert stacks_of(path) != PLAIN
    assert stacks_of(path, "--map", "map") == PLAIN
    assert "libacme.so" in Path("map").read_text()


def test_a_wrong_map_is_noticed():
    redact("--policy", "strict", "--map", "map")
    assert "another run" in pfopen(redact("--policy", "strict"), "--map", "map").err
    assert "in.txt:1:" in pfopen(redact(), "--map", "in.txt", status=1).err


def test_pseudonyms_pass_unchanged_when_a_bundle_is_tightened():
    first = redact(*rules("pseudonym function ^login$"))
    [name] = re.findall(f"fn-{PSEUDONYM}", contents(first).decode())
    second = bundle(first, "--policy", "strict")
    assert name.encode() in contents(second) and b"acme" not in contents(second)


def test_a_bundle_names_its_policy_and_never_a_rule():
    path = redact("--policy", "internal", *rules("hide function ^login$|zebra"))
    assert b"zebra" not in contents(path) and b"login" not in contents(path)
    assert "internal (changed)" in pfbundle(path, "--policy", "internal", "--preview").out
    assert "(changed)" not in messages("--set", "threads=numbers")


@pytest.mark.parametrize("name", ["strict", "default", "internal"])
def test_a_built_in_policy_is_its_file(name):
    from_file = redact("--policy", ROOT / "policies" / f"{name}.policy", *keyed())
    assert contents(from_file) == contents(redact("--policy", name, *keyed()))


def test_the_nearer_layer_decides():
    os.mkdir("sub")
    Path("sub/base").write_text("extends = internal\nmin-samples = 7\nthreads = merged\n"
                                "keep function ^grow$\nhide function ^main$\n")
    Path("sub/top").write_text("min-samples = 3\nextends = base\nkeep function ^main$\n")
    path = redact("--policy", "sub/top", "--set", "symbols=bare", *rules("hide function ^grow$"))
    assert stacks_of(path) == {"main;acme::place;malloc": 20, "main;std::vector::at": 10,
                               "main;login;check": 6, "main": 2}
    assert b"pool" not in contents(path)


CLEAN = "# a comment\nextends = internal\n\nthreads = merged\nhide function ^login$\n"


@pytest.mark.parametrize("saved", [
    CLEAN.replace("\n", "\r\n").encode(),
    CLEAN.replace("\n", "\r").encode(),
    CLEAN.encode("utf-8-sig"),
    CLEAN.encode("utf-16"),
    CLEAN.replace(" ", "\t").encode(),
    CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode(),
    CLEAN.replace("\n", " \t\n  ").encode(),
    CLEAN.replace(" = ", "=").rstrip().encode(),
    CLEAN.upper().replace("LOGIN", "login").encode(),
])
def test_a_policy_means_the_same_however_it_was_saved(saved):
    Path("clean").write_text(CLEAN)
    Path("saved").write_bytes(saved)
    want = redact("--policy", "clean")
    assert b"login" not in contents(want)
    assert contents(redact("--policy", "saved")) == contents(want)


def test_a_long_line_and_a_semicolon_are_part_of_the_pattern():
    Path("p").write_text("hide function " + "x" * 5000 + "| ;|^login$\n")
    assert "main;check" in stacks_of(redact("--policy", "p"))


@pytest.mark.parametrize("line, cause", [
    ("thread = names", "unknown key 'thread'"),
    ("threads = nmes", "unknown value 'nmes'"),
    ("threads = names # why", "a line of its own"),
    ("threads =", "no value"),
    ("min-samples = -1", "whole number"),
    ("min-samples = 99999999999999999999", "whole number"),
    ("remove function x", "unknown action 'remove'"),
    ("hide symbol x", "unknown field 'symbol'"),
    ("hide function", "no pattern"),
    ("hide function (x", "bad regular expression"),
    ("process = [", "bad regular expression"),
    ("extends = absent", "absent"),
    ("extends = my.policy", "cycle"),
    ("extends = other", "cycle"),
    ("hide function a\0b", "not text"),
    ("# note\rhide function x", "line break"),
    ("hide function ^(\\w+\\s?)+$", "could not finish"),
])
def test_a_mistake_stops_the_run_with_its_place(line, cause):
    Path("in").write_text("main;" + "a" * 60 + "! 1\n")
    Path("other").write_text("\nextends = ./my.policy\n")
    Path("my.policy").write_text(f"# mine\n{line}\n")
    done = pfbundle("in", "--policy", "my.policy", "-o", "out.pfz", "--map", "map", status=1)
    assert cause in done.err
    assert ("other:2:" if line == "extends = other" else "my.policy:2:") in done.err
    assert sorted(os.listdir()) == ["in", "my.policy", "other"]


@pytest.mark.parametrize("args, cause", [
    (["--set", "threads"], "KEY=VALUE"),
    (["--set", "extends=strict"], "--policy"),
    (["--rule", "threads = names"], "--set"),
    (["--rule", ""], "unknown action"),
    (["--policy", "strcit"], "strict, default, internal"),
    (["--process", "^absent$"], "pool-1"),
])
def test_a_mistake_in_an_option_says_what_to_do(args, cause):
    assert cause in pfbundle(script(STACKS), "-o", "out.pfz", *args, status=1).err
    assert not os.path.exists("out.pfz")


@pytest.mark.parametrize("text, cause", [
    ("", "no setting or rule"), ("# nothing\n", "no setting or rule"),
    ("threads = merged\nthreads = names\n", "my.policy:2: threads is set twice")])
def test_a_policy_file_that_is_looser_by_accident_is_refused(text, cause):
    Path("my.policy").write_text(text)
    assert cause in pfbundle(script(STACKS), "--policy", "my.policy", "--preview", status=1).err


@pytest.mark.parametrize("rule", ["pseudonym function ^acme::", "hide function ^acme::.*$",
                                  "pseudonym module ^libacme"])
def test_removed_text_that_survives_is_warned_of(rule):
    assert "survives in 'std::vector<acme::Order>::at'" in messages(*rules(rule))
    assert "survives" not in messages(*rules(rule, "pseudonym function acme::"))


def test_a_note_leaves_unchanged_and_is_checked():
    note = "slow since Monday; ask bob@example.org"
    assert "e-mail" in messages("--note", note)
    assert note.encode() in contents("out.pfz")
    assert note in pfbundle("in.txt", "--note", note, "--preview").out
    assert "warning" not in messages("--note", "slow since Monday")


def test_a_user_called_after_the_software_damages_no_name():
    Path("in").write_text("tor;main;tor_malloc;tor::run 1\nmain;sync_wintermute 1\n")
    env = dict(os.environ, USER="tor", LOGNAME="wintermute")
    assert folded(bundle("in", env=env)) == {"tor;main;tor_malloc;tor::run": 1,
                                             "main;sync_[removed]": 1}


def test_a_host_called_after_the_software_damages_no_file_name():
    stacks = [(1, "t", [("main", "/opt/redis-server"), ("f", "/opt/libredis-json.so"),
                        ("g", "/opt/libwintermute.so")])]
    path = bundle(script(stacks), env=dict(os.environ, HOSTNAME="redis", USER="wintermute"))
    assert all(name in contents(path) for name in (b"redis-server", b"libredis-json.so"))
    assert b"wintermute" not in contents(path)


def test_the_preview_lists_what_leaves_and_writes_nothing():
    args = ("--policy", "internal", *rules("hide function ^login$"), "--set", "jit=merged")
    preview = pfbundle(script(STACKS), "--preview", *args).out
    assert os.listdir() == ["in.txt"]
    leaves, removed = preview.split("What was removed")
    path = redact(*args)
    names = {name for stack in folded(path, "--threads") for name in re.split("[;/]", stack)}
    assert names <= {line.strip() for line in leaves.split("\n")}
    assert "libacme.so" in leaves and "login" not in leaves
    assert f"weight {info(path)['events'][0]['weight']}" in leaves
    assert re.search(r"hide function \^login\$.*\n  login\n", removed)


def test_the_preview_counts_what_settings_removed_and_does_not_quote_it():
    preview = pfbundle(script(STACKS), "--preview").out
    assert "thread names (4 names), by threads = numbers" in preview
    assert "tenant" not in preview


def test_the_summary_names_private_modules_jit_names_and_folded_roots():
    summary = messages()
    assert "libacme.so" in summary and "libc.so.6" not in summary
    Path("in").write_text("tenant_x;JS:*fib /srv/a.js:1:1 1\n")
    summary = " ".join(pfbundle("in", "-o", "folded.pfz").err.split())
    assert "1 JIT name was kept" in summary and "may be thread names: tenant_x" in summary


def test_names_cannot_steer_the_terminal():
    Path("in").write_text("a\x1b[2Jb;c\N{RIGHT-TO-LEFT OVERRIDE}d 1\n")
    done = pfbundle("in", "--preview", *rules("hide function ^a"))
    shown = done.out + done.err + pfbundle("in", "-o", "out.pfz").err
    assert "\x1b" not in shown and "\N{RIGHT-TO-LEFT OVERRIDE}" not in shown


@pytest.mark.parametrize("unit", ["<", "(", "/a", "a.", "1.", "a@", "_Z", "ab:", "f(", " const"])
def test_a_huge_tangled_name_is_cleaned(unit):
    name = "f()" + unit * (900_000 // len(unit))
    Path("in").write_text(f"main;{name};{name}_[j] 1\n")
    assert sum(folded(bundle("in", "--from", "folded", timeout=120)).values()) == 1
