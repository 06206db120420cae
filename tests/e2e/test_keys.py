"""Making keys, naming recipients, and finding the identity that opens a bundle."""
import os
import re
import shlex
from pathlib import Path

import pytest
from harness import PFOPEN, bundle_of, folded, need, parse_folded, pfbundle, pfopen, run
from keys import age_key, ssh_key
from terminal import converse

TEXT = "main;work 7\n"
STACKS = parse_folded(TEXT)


def refusal(*options):
    done = pfbundle("-", "--from", "folded", "-o", "never.pfz", *options, stdin=TEXT, status=1)
    assert not Path("never.pfz").exists()
    return done.err


def test_keygen_makes_a_private_key_that_age_agrees_with():
    need("age")
    public = pfopen("--keygen", umask=0).out
    key = Path(".config/pfz/identity")
    assert (key.stat().st_mode & 0o777, key.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert run("age-keygen", "-y", key).out == public
    assert folded(bundle_of(TEXT, "-r", public)) == STACKS


def test_keygen_never_replaces_anything():
    pfopen("--keygen", "-o", "key")
    before = Path("key").read_bytes()
    Path("link").symlink_to("nowhere")
    for options in ["-o", "key"], ["-o", "key", "-f"], ["-o", "link"]:
        refused = pfopen("--keygen", *options, status=None)
        assert refused.returncode and not refused.out
    assert Path("key").read_bytes() == before and not Path("nowhere").exists()


def test_keygen_can_feed_a_pipe():
    key = pfopen("--keygen", "-o", "-").out
    sealed = bundle_of(TEXT, "-r", re.search("age1\\w+", key)[0])
    assert parse_folded(pfopen(sealed, "-i", "-", "--folded", stdin=key).out) == STACKS


def test_the_default_places_are_all_tried(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.setenv("PFZ_IDENTITY", "named")
    Path(".ssh").mkdir()
    publics = [age_key("named"), pfopen("--keygen").out, ssh_key(".ssh/id_ed25519")]
    assert Path("settings/pfz/identity").exists()
    bundles = [bundle_of(TEXT, "-r", public) for public in publics]
    assert folded(*bundles) == STACKS + STACKS + STACKS
    assert "another key than named" in pfopen(bundles[1], "-i", "named", status=1).err


def test_a_bad_default_matters_only_when_nothing_else_fits(monkeypatch):
    monkeypatch.setenv("PFZ_IDENTITY", "missing")
    assert folded(bundle_of(TEXT)) == STACKS
    assert folded(bundle_of(TEXT, "-r", pfopen("--keygen").out)) == STACKS
    assert "missing: No such file" in pfopen(bundle_of(TEXT, "-r", age_key("key")), status=1).err


def test_with_no_key_the_places_are_listed():
    said = pfopen(bundle_of(TEXT, "-r", age_key("key")), status=1).err
    assert ".config/pfz/identity" in said and ".ssh/id_ed25519" in said and " -i" in said


def test_a_protected_key_file_is_unlocked_once_and_only_when_needed():
    sealed = bundle_of(TEXT, "-r", age_key("key"))
    converse("age", "-p", "-a", "-o", "key.age", "key", answers=["words\n"] * 2)
    shown = converse(PFOPEN, sealed, sealed, "-i", "key.age", "--folded", answers=["words\n"])
    assert parse_folded(shown.out) == STACKS + STACKS
    assert shown.screen.count("Passphrase for key.age") == 1
    assert not converse(PFOPEN, sealed, "-i", "key.age", "-i", "key").screen
    assert not converse(PFOPEN, bundle_of(TEXT), "-i", "key.age").screen
    wrong = converse(PFOPEN, sealed, "-i", "key.age", answers=["other\n"], status=1)
    assert "key.age: wrong passphrase" in wrong.err


@pytest.mark.parametrize("make_key", [age_key, ssh_key])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_key_files_may_be_saved_on_windows(make_key, encoding):
    Path("list").write_text(f"# team\n\n {make_key('key')} \n", encoding, newline="\r\n")
    Path("copy").write_text(Path("key").read_text(), encoding, newline="\r\n")
    assert folded(bundle_of(TEXT, "-R", "list"), "-i", "copy") == STACKS


def test_a_key_list_gives_its_usable_keys_and_warns_of_the_rest():
    decoy = ssh_key("decoy")
    Path("list").write_text("\n".join([
        ssh_key("rsa", "rsa"),
        f'command="echo \\" {decoy}",no-pty {ssh_key("first")}',
        "restrict " + ssh_key("ecdsa", "ecdsa"),
        "cert-authority " + decoy,
        age_key("second") + "  # on leave",
        "age1pq1" + "q" * 1900,
        "age1yubikey1" + "q" * 59,
    ]))
    said = pfbundle(bundle_of(TEXT), "-R", "list", "-o", "sealed").err
    assert re.findall(r"skipped a key: line (\d)", said) == list("13467")
    assert folded("sealed", "-i", "first") == folded("sealed", "-i", "second") == STACKS
    pfopen("sealed", "-i", "decoy", status=1)


@pytest.mark.parametrize("text, message", [
    ("", "no usable public key"),
    ("# later\n", "no usable public key"),
    ("ssh-rsa AAAAB3NzaC1yc2E\n", "age -r KEY"),
    ("{key}\n<html>\n", "line 2: this is not a public key"),
    ("{key}\n{key}x\n", "line 2: the age public key is mistyped"),
    ("{key} {key}\n", "line 1: other text follows"),
    ("{key}\nssh-ed25519 AAAAC3Nz\n", "line 2: the ssh-ed25519 public key is mistyped"),
    ("#" * (1 << 20) + "\n{key}", "limit of 1 MiB"),
], ids=lambda value: value[:24])
def test_a_list_that_is_not_understood_stops_the_run(text, message):
    Path("list").write_text(text.format(key=age_key("key")))
    assert message in refusal("-R", "list")


def test_mixed_up_options_are_put_right():
    public = ssh_key("key")
    assert "after -R" in refusal("-r", "key.pub")
    assert "after -r" in refusal("-R", public)
    assert "with -R" in refusal("-r", f"{public}\n{age_key('other')}")
    assert "not a public key" in refusal("-r", "")
    assert "is a public key" in pfopen(bundle_of(TEXT, "-r", public), "-i", "key.pub", status=1).err


@pytest.mark.parametrize("make_key", [age_key, ssh_key])
def test_a_misplaced_secret_key_is_refused_and_never_shown(make_key):
    sealed = bundle_of(TEXT, "-r", make_key("key"))
    whole = Path("key").read_text()
    lines = [line for line in whole.splitlines() if line[0] not in "#-"]
    messages = [
        refusal("-R", "key"), refusal(f"--recipient={whole}"), refusal("-r", lines[0]),
        refusal("-r", lines[0].lower()), refusal("-R", lines[0]),
        pfopen(sealed, "-i", lines[0], status=1).err,
        pfopen(sealed, status=1, env={**os.environ, "PFZ_IDENTITY": whole}).err,
    ]
    for said in messages:
        assert "secret key" in said
        assert not any(line[20:40].lower() in said.lower() for line in lines if len(line) > 40)


@pytest.mark.parametrize("options", [[], ["-m", "PEM"]], ids=["openssh", "pem"])
def test_the_command_shown_for_an_rsa_key_works(options):
    public = ssh_key("it's a key", "rsa", options=options)
    assert "| age -r KEY" in refusal("-r", public)
    run("age", "-r", public, "-o", "a bundle", bundle_of(TEXT))
    assert "an RSA key" in pfopen("a bundle", status=1).err
    said = pfopen("a bundle", "-i", "it's a key", status=1).err
    command = shlex.split(re.search(r"(age -d .*) \| pfopen -", said)[1])
    assert parse_folded(pfopen("-", "--folded", stdin=run(*command).stdout).out) == STACKS


def test_a_protected_ssh_key_is_mentioned_only_where_it_fits():
    Path(".ssh").mkdir()
    public = ssh_key(".ssh/id_ed25519", passphrase="words", options=["-a", "1"])
    said = pfopen(bundle_of(TEXT, "-r", public), status=1).err
    assert "protected by a passphrase" in said and re.search(r"age -d -i \S+id_ed25519", said)
    assert "age -d" not in pfopen(bundle_of(TEXT, "-r", ssh_key("other")), status=1).err


@pytest.mark.parametrize("line, kind", [("AGE-SECRET-KEY-PQ-1QQQQ", "post-quantum"),
                                        ("AGE-PLUGIN-TOKEN-1QQQQ", "plugin")])
def test_newer_kinds_of_key_are_left_to_age(line, kind):
    sealed = bundle_of(TEXT, "-r", age_key("key"))
    Path("newer").write_text(line + "\n")
    said = pfopen(sealed, "-i", "newer", status=1).err
    assert kind in said and "age -d -i newer" in said and "QQQQ" not in said
    Path("both").write_text(line + "\n" + Path("key").read_text())
    assert folded(sealed, "-i", "both") == STACKS
