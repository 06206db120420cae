"""Rules that fail closed, the site's policy, imported names, and secrets on the sender's side."""
import re
from pathlib import Path

import pytest

from binaries import compiled
from canary import assert_clean, assert_found
from harness import ROOT, bundle, bundle_of, contents, folded, info, pfbundle, pfopen, run
from perfwriter import Recording
from test_policy import APP, PLAIN, STACKS, keyed, messages, redact, rules, script, stacks_of

RELAY = """
__attribute__((noipa)) static int hs_service_hidden(void) { return 1; }
__attribute__((noipa)) int hs_service_api(void) { return 2; }
int main(void) { return hs_service_hidden() + hs_service_api(); }
"""
DROP = rules("drop function ^hs_service_")


@pytest.fixture
def stripped():
    """A recording of a stripped relay, half of it in a function that only dbg/relay names."""
    binary = compiled(RELAY, "dbg/relay", "-O1", "-rdynamic", recorded_as="/opt/relay")
    Path("root/opt").mkdir(parents=True)
    run("strip", "dbg/relay", "-o", "root/opt/relay")
    data = Recording()
    binary.start(data)
    for function in ["hs_service_hidden", "hs_service_api"] * 20:
        data.sample(100, binary.chain("main", function))
    return data.write(), "--symfs", "root"


def named_later(path):
    return "".join(folded(path, "--debug-dir", "dbg"))


def test_a_function_rule_leaves_no_start_to_name(stripped):
    assert "hs_service_hidden" in named_later(bundle(*stripped))
    warning = pfbundle(*stripped, *DROP, "-o", "out.pfz").err
    assert folded("out.pfz", "--debug-dir", "dbg") == {"relay;main;[relay]": 20,
                                                       "relay;[redacted]": 20}
    assert not re.search(rb"0x|[0-9a-f]{40}", contents("out.pfz"))
    assert "could not see 50.0%" in warning and "--debug-dir" in warning


def test_debug_files_let_the_rule_see(stripped):
    path = bundle(*stripped, *DROP, "--debug-dir", "dbg", "--fatal-warnings")
    assert folded(path) == {"relay;[redacted]": 40}


def test_a_kept_module_keeps_its_starts(stripped):
    path = bundle(*stripped, *DROP, *rules("keep module ^relay$"), "--fatal-warnings")
    assert "hs_service_hidden" in named_later(path)


def test_the_example_policy_protects_a_stripped_relay(stripped):
    path = bundle(*stripped, "--policy", ROOT / "policies/relay-example.policy")
    assert "hs_service" not in named_later(path) and "[relay]" in named_later(path)


@pytest.mark.parametrize("rule, right", [
    ("hide function login # customers", "login"),
    ("hide function rare|login # customers", "rare|login"),
    ('hide function "login"', "login"),
    ("hide function \u201c^login$\u201d  # why", "^login$"),
    ("hide function LOGIN", "(?i)LOGIN"),
    ("hide function acme::place(int)", "acme::place$"),
    ("hide module liba*.so", r"liba.*\.so"),
    ("hide module acme/libacme", r"libacme\.so"),
    ("hide module elsewhere/libacme", "libacme"),
    ("hide module ^/opt/acme/", r"libacme\.so"),
    ("drop thread 'TENANT'", "(?i)TENANT"),
    ("hide function ^lgoin$", "^login$"),
    ("hide function ^logn$", "^login$"),
    ("hide function ^loginn$", "^login$"),
    ("hide function rare|Login", "rare|login"),
    ("hide function ^(rare|lagin)$", "^(rare|login)$"),
    ("pseudonym function ^acme::plcae", "^acme::place"),
    ("pseudonym module ^libakme", "^libacme"),
    ("drop thread tenent", "tenant"),
])
def test_a_misspelt_rule_stops_the_run_and_shows_the_right_one(rule, right):
    head = " ".join(rule.split()[:2])
    done = pfbundle(script(STACKS), *rules(rule), "-o", "out.pfz", status=1)
    assert f"write: {head} {right}\n" in done.err and not Path("out.pfz").exists()
    assert stacks_of(redact(*rules(f"{head} {right}"))) != PLAIN


@pytest.mark.parametrize("text, field", [
    ("Qz7billing 7 1.000000: cycles:\n\t1100 settle+0x10 (/usr/lib/libz.so.1)\n\n", "thread"),
    ("    settle\n    -                Qz7billing (7)\n        9\n", "thread"),
    ("Qz7billing;settle 3\n", "thread"),
    ("@[\n\t401100 settle+26 (/opt/Qz7billing)\n]: 7\n", "module")])
def test_a_program_rule_stops_where_the_input_names_no_program(text, field):
    Path("in.txt").write_text(text)
    options = ["in.txt", "--policy", "internal"]
    assert_found(contents(bundle(*options)), ["Qz7billing"])
    options += rules("drop program ^Qz7billing$")
    done = pfbundle(*options, "-o", "out.pfz", status=1)
    assert f"add: drop {field} ^Qz7billing$\n" in done.err and not Path("out.pfz").exists()
    assert_clean(bundle(*options, *rules(f"drop {field} ^Qz7billing$")), ["Qz7billing"])


def test_a_rule_for_a_long_thread_name_is_misspelt():
    cut = script([(1, "billing-for-acm", [("main", APP)])])
    done = pfbundle(cut, *rules("drop thread ^billing-for-acme$"), "--preview", status=1)
    assert "write: drop thread ^billing-for-acm$" in done.err


@pytest.mark.parametrize("rule", ["hide function logout", "hide function (?-i)LOGIN",
                                  "hide function (?#exact)^lgoin$", "hide function ogon"])
def test_a_rule_for_code_that_did_not_run_is_quiet(rule):
    assert "warning" not in messages(*rules(rule))


def test_a_near_name_that_another_rule_covers_is_no_typo():
    assert_clean(redact(*rules("hide function ^logon$", "hide function ^login$")), ["login"])


@pytest.mark.parametrize("policy, cause", [
    ("hide function ^acme::", "survives in"),
    ("threads = names\nhide function ^globex_payroll_run$", "survives in 'globex_payroll_'"),
    ("threads = names\nhide function payroll_run", "survives in 'globex_payroll_'"),
    ("process = app\nprocess = nothing", "matched no program"),
])
def test_fatal_warnings(policy, cause):
    text = script([*STACKS, (1, "globex_payroll_", [("globex_payroll_run", APP)])])
    Path("my.policy").write_text(policy + "\n")
    assert cause in pfbundle(text, "--policy", "my.policy", "-o", "lax.pfz").err
    for way in (["--fatal-warnings"], ["--set", "fatal-warnings=yes"]):
        done = pfbundle(text, "--policy", "my.policy", *way, "-o", "out.pfz", status=1)
        assert cause in done.err and not Path("out.pfz").exists()


def test_unseen_code_is_fatal_too(stripped):
    assert "could not see" in pfbundle(*stripped, *DROP, "--fatal-warnings", "--preview",
                                       status=1).err


def test_fatal_warnings_change_no_bundle():
    assert contents(redact("--fatal-warnings")) == contents(redact())


@pytest.fixture
def site(monkeypatch):
    def write(text):
        Path("site.policy").write_text(text)
        monkeypatch.setenv("PFZ_SITE_POLICY", "site.policy")
    return write


@pytest.mark.parametrize("loosening", [
    [], ["--policy", "internal"], ["--set", "threads=names", "--set", "private-modules=names"],
    rules("keep function .", "keep module .", "keep thread ."), rules("hide function ^login$"),
    rules("pseudonym function ."),
])
def test_no_option_loosens_the_site(site, loosening):
    secrets = ["check", "tenant-x", "libacme"]
    assert_found(contents(redact("--policy", "internal")), secrets)
    site("threads = merged\nprivate-modules = pseudonyms\ndrop function ^login$\n")
    summary = messages(*loosening)
    assert_clean("out.pfz", secrets)
    assert stacks_of("out.pfz")["[redacted]"] == 6
    assert re.search(r"Site +site.policy", summary)


def test_the_site_loosens_nothing(site):
    site("extends = internal\nkeep function .\nkeep module .\n")
    assert_clean(redact("--policy", "strict", *rules("hide function ^login$")), ["login", "acme"])


def test_a_users_keep_gives_no_start_past_the_sites_rule(site, stripped):
    site("drop function ^hs_service_\n")
    assert "hs_service" not in named_later(bundle(*stripped, *rules("keep module .")))


def test_the_site_chooses_programs_too(site):
    site("process = ^pool\n")
    assert stacks_of(redact("--process", "^(app|pool-2)$"))["[other]"] == 32


def test_a_site_policy_must_be_readable_and_is_never_replaced(site):
    site("threads = merged\n")
    pfbundle(script(STACKS), "-f", "-o", "site.policy", status=None)
    assert Path("site.policy").read_text() == "threads = merged\n"
    Path("site.policy").unlink()
    assert "the site's policy" in pfbundle(script(STACKS), "--preview", status=1).err


def test_a_note_is_shown_and_strict_drops_an_earlier_one():
    noted = redact("--note", "for Globex only")
    assert re.search(r"Note +for Globex only", pfbundle(noted, "-o", "again.pfz").err)
    assert_clean(bundle(noted, "--policy", "strict", "--note", "hello"), ["Globex"], ["hello"])
    public = redact("--policy", "strict", "--note", "hello")
    assert contents(bundle(public, "--policy", "strict")) == contents(public)


def test_kept_build_ids_are_not_called_removed(stripped):
    other = compiled("int main(void) {}", "root/opt/other", recorded_as="/opt/other")
    data = Recording()
    other.start(data)
    data.sample(100, other.chain("main"))
    summary = pfbundle(data.write("other.data"), *stripped, "-o", "out.pfz").err
    assert "1 build-id" in summary and "build-ids" not in summary
    assert "build-ids" in info("out.pfz")["policy"]["removed"]
    assert "build-ids" not in pfopen("out.pfz", "--info").out
    assert '"build-ids"' not in pfopen("out.pfz", "--html", "-").out
    assert "build-ids" in pfbundle("other.data", "--symfs", "root", "-o", "none.pfz").err


@pytest.mark.parametrize("frame, secret, left", [
    ("query (SELECT * FROM t WHERE name='zanzibar':2)", "zanzibar", "query"),
    ("render (zanzibar.html:2)", "zanzibar", "render"),
    ("block in each - zanzibar.rb:3", "zanzibar", "each"),
    ("rel/zanzibar/data.csv", "zanzibar", "[removed]"),
    ("GET user=zanzibar", "zanzibar", "GET [removed]"),
    ("job --password=zanzibar", "zanzibar", "job [removed]"),
])
def test_imported_names_keep_only_an_identifier(frame, secret, left):
    text = f"main;{frame};leaf 3\n"
    assert_found(text.encode(), [secret])
    path = bundle_of(text)
    assert_clean(path, [secret])
    assert folded(path) == {f"main;{left};leaf": 3}
    assert contents(bundle(path)) == contents(path)


def test_a_scripts_frame_follows_the_jit_setting():
    text = "render (/srv/app/invoice.html:2) 1\n"
    for options, left in [(["--set", "jit=merged"], "[jit]"),
                          (["--set", "jit=scripts"], "render invoice.html"),
                          (["--policy", "internal"], "render (invoice.html:2)")]:
        assert folded(bundle_of(text, *options)) == {left: 1}


def test_internal_keeps_odd_names_but_no_directory_or_command_line():
    text = ("rel/zanzibar/run.sh;python3 job.py zanzibar;two odd words 1\n"
            "main;rel/zanzibar/a.csv;run --key zanzibar 1\n")
    assert_found(text.encode(), ["zanzibar"])
    assert_clean(bundle_of(text, "--policy", "internal"), ["zanzibar"], ["two odd words", "a.csv"])


ROOTS = "sshd:_zanzibar;main 3\nscript-timbuktu.sh;main 2\nkathmandu;run 1\n"


def test_a_root_that_is_no_identifier_is_a_thread():
    secrets = ["zanzibar", "timbuktu"]
    loose = bundle_of(ROOTS, "--set", "threads=names", "--process", ".")
    assert_found(contents(loose), secrets)
    for path in (bundle_of(ROOTS, "--process", "."), bundle(loose)):
        assert_clean(path, secrets, ["kathmandu", "thread-2"])
        assert folded(path) == {"[thread];main": 5, "kathmandu;run": 1}


@pytest.mark.parametrize("action", ["drop", "fold", "hide", "pseudonym"])
def test_thread_rules_see_every_root(action):
    path = bundle_of(ROOTS, "--policy", "internal", "--fatal-warnings",
                     *rules(f"{action} thread kathmandu"))
    assert_clean(path, ["kathmandu"], ["zanzibar"])
    assert folded(path)["[redacted]"] == (action in ("drop", "fold"))


def test_tightening_keeps_the_map():
    first = redact(*rules("pseudonym function login"), "--map", "names.map")
    second = bundle(first, *rules("pseudonym function rare"), "--map", "names.map", "-f")
    assert "login" not in "".join(stacks_of(first))
    assert stacks_of(first, "--map", "names.map") == PLAIN
    assert stacks_of(second, "--map", "names.map") == PLAIN


def test_a_damaged_map_is_not_replaced():
    Path("names.map").write_text("# pfz map 1\nfn-0123\n")
    pfbundle(script(STACKS), *keyed(), "--map", "names.map", "-fo", "out.pfz", status=1)
    assert Path("names.map").read_text() == "# pfz map 1\nfn-0123\n"


def test_the_files_that_an_auditor_reads_exist_and_include_the_gates_callers():
    model = (ROOT / "docs/reference/threat-model.md").read_text()
    for path in re.findall(r"`([\w/]+/[\w*]+\.[ch])`", model):
        assert list((ROOT / "src").glob(path)), path
    callers = {path.relative_to(ROOT / "src").as_posix() for path in (ROOT / "src").rglob("*.c")
               if re.search(r"\bpfz_gate_(?!is_public)", path.read_text())}
    row = re.search(r"^\| The gate's only callers.*", model, re.M)[0]
    assert callers == {"redact/gate.c", *re.findall(r"`(.*?)`", row)}
