"""Bundles in the age envelope: against the age program, in saved messages, and damaged."""
import html
import json
import quopri
import random
import re
import signal
import textwrap
from pathlib import Path

import pytest
from harness import (PFBUNDLE, PFOPEN, bundle_of, folded, need, parse_folded, pfbundle, pfopen,
                     run)
from keys import age_key, ssh_key
from machine import need_to_see_paths, traced
from terminal import converse

TEXT = "main;parse 3\nmain;render 5\n"
STACKS = parse_folded(TEXT)
WORDS = "correct horse — battery\n"
ARMOR = pytest.mark.parametrize("armor", [[], ["--armor"]], ids=["binary", "armored"])
KEYS = pytest.mark.parametrize("make_key", [age_key, ssh_key])


@ARMOR
@KEYS
def test_age_opens_ours(make_key, armor):
    sealed = bundle_of(TEXT, "-r", make_key("key"), *armor)
    assert sealed.read_bytes().startswith(b"-----BEGIN AGE" if armor else b"age-encryption.org/v1")
    run("age", "-d", "-i", "key", "-o", "plain.pfz", sealed)
    assert "manifest" in run("tar", "--zstd", "-tf", "plain.pfz").out
    assert folded("plain.pfz") == STACKS


@ARMOR
@KEYS
def test_we_open_those_of_age(make_key, armor):
    run("age", "-r", make_key("key"), *armor, "-o", "sealed", bundle_of(TEXT))
    assert folded("sealed", "-i", "key") == STACKS


@KEYS
def test_a_bundle_of_several_chunks_goes_both_ways(make_key):
    chance = random.Random(1)
    text = "".join(f"main;{'_'.join(chance.choices('ghijklmnopqrstuvwxyz', k=40))} 1\n"
                   for _ in range(7000))
    public = make_key("key")
    run("age", "-d", "-i", "key", "-o", "plain", bundle_of(text, "-r", public))
    assert Path("plain").stat().st_size > 2 * 65536
    run("age", "-r", public, "-o", "sealed", "plain")
    assert folded("sealed", "-i", "key") == parse_folded(text)


@ARMOR
def test_age_opens_ours_by_passphrase(armor):
    need("age")
    made = converse(PFBUNDLE, bundle_of(TEXT), "--passphrase", *armor, "-o", "sealed",
                    answers=[WORDS, WORDS])
    assert "horse" not in made.screen + made.err and made.echoes
    converse("age", "-d", "-o", "plain", "sealed", answers=[WORDS])
    assert folded("plain") == STACKS


@ARMOR
def test_we_open_those_of_age_by_passphrase_asking_once(armor):
    need("age")
    converse("age", "-p", *armor, "-o", "sealed", bundle_of(TEXT), answers=[WORDS, WORDS])
    with open("sealed") as piped:
        shown = converse(PFOPEN, "-", "sealed", "--folded", answers=[WORDS], stdin=piped)
    assert parse_folded(shown.out) == STACKS + STACKS
    assert shown.screen.count("Passphrase") == 1


@pytest.mark.parametrize("answers, status, message", [
    (["one\n", "two\n"], 1, "do not match"),
    (["\n"], 1, "is empty"),
    (["\x04"], 1, "no passphrase was entered"),
    (["x" * 1024 + "\n"], 1, "limit of 1023 bytes"),
    (["half\x03"], -signal.SIGINT, ""),
])
def test_a_failed_prompt_writes_nothing_and_restores_the_terminal(answers, status, message):
    done = converse(PFBUNDLE, bundle_of(TEXT), "--passphrase", "-o", "sealed", answers=answers,
                    status=status)
    assert message in done.err and done.echoes and not Path("sealed").exists()


def test_a_passphrase_needs_a_terminal_and_no_key():
    command = [bundle_of(TEXT), "--passphrase", "-o", "sealed"]
    assert "no terminal" in pfbundle(*command, status=1, start_new_session=True).err
    assert "together" in pfbundle(*command, "-r", age_key("key"), status=2).err


def scrypt_file(work_factor):
    Path("sealed").write_text(f"age-encryption.org/v1\n-> scrypt {'A' * 22} {work_factor}\n"
                              f"{'A' * 43}\n--- {'A' * 43}\n{'x' * 32}")
    return "sealed"


def test_a_wrong_passphrase_is_called_that():
    done = converse(PFOPEN, scrypt_file(10), answers=[WORDS], status=1)
    assert "wrong passphrase" in done.err and not done.out


def test_a_costly_passphrase_is_refused_before_it_is_asked_for():
    done = converse(PFOPEN, scrypt_file(21), status=1)
    assert "limit of 20" in done.err and not done.screen


def test_each_of_several_recipients_opens_it_and_nobody_else():
    sealed = bundle_of(TEXT, "-r", age_key("a"), "-r", ssh_key("b"), "-r", age_key("c"))
    for key in "abc":
        assert folded(sealed, "-i", key) == STACKS
    ssh_key("stranger")
    refused = pfopen(sealed, "-i", "stranger", status=1)
    assert "another key than stranger" in refused.err and not refused.out
    assert folded(sealed, "-i", "stranger", "-i", "b") == STACKS


def test_the_summary_says_when_a_bundle_is_not_encrypted():
    plain = bundle_of(TEXT)
    assert "not encrypted" in pfbundle(plain, "-o", "a").err.lower()
    assert "not encrypted" not in pfbundle(plain, "-o", "b", "-r", age_key("key")).err.lower()


def test_close_sizes_look_alike():
    public = age_key("key")
    texts = [TEXT + f"main;{'ghijklmnopqrstuvwxyz'[:length]} 1\n" for length in range(8, 20)]
    plain = {bundle_of(text).stat().st_size for text in texts}
    sealed = {bundle_of(text, "-r", public).stat().st_size for text in texts}
    assert len(sealed) <= 2 < len(plain)


def letter(block):
    return f"Hello,\n\nhere is the profile — thanks!\n\n{block}\n-- \nAn operator\n"


MESSAGES = {
    "prose": letter,
    "crlf": lambda block: letter(block).replace("\n", "\r\n"),
    "quoted twice": lambda block: letter(textwrap.indent(block, "> > ")),
    "indented": lambda block: letter(textwrap.indent(block, "\t \u00a0")),
    "fenced": lambda block: letter(f"```text\n{block}```"),
    "inline code": lambda block: f"It is `{block.strip()}`.",
    "double spaced": lambda block: letter(block.replace("\n", "  \n\n")),
    "reflowed": lambda block: letter(textwrap.fill(block, 150, break_on_hyphens=False)),
    "html": lambda block: "<p>" + html.escape(textwrap.indent(block, "> ")).replace(
        "+", "&#43;").replace("\n", '<br class="x">'),
    "json": lambda block: json.dumps({"body": letter(block).replace("\n", "\r\n")}),
    "quoted-printable": lambda block: quopri.encodestring(letter(block).encode()),
    "utf-16": lambda block: letter(block).encode("utf-16"),
    "utf-16 big-endian": lambda block: f"\ufeff{letter(block)}".encode("utf-16-be"),
    "with a mark": lambda block: block.encode("utf-8-sig"),
    "repeated in a reply": lambda block: letter(block) + textwrap.indent(letter(block), "> "),
    "after a part of itself": lambda block: textwrap.indent(block[:165], "> ") + letter(block),
    "after a long thread": lambda block: "Any news on this one?\n" * 20000 + block,
}


def save_message(text):
    Path("message.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "message.txt"


@pytest.mark.parametrize("form", MESSAGES)
def test_the_block_is_found_in_a_saved_message(form):
    block = bundle_of(TEXT, "-r", age_key("key"), "--armor").read_text()
    assert folded(save_message(MESSAGES[form](block)), "-i", "key") == STACKS


@pytest.mark.parametrize("spoil, message", [
    (lambda block, other: letter(block + other), "more than one encrypted block"),
    (lambda block, other: block[:block.rindex("-----END")], "before its END line"),
    (lambda block, other: letter(block[:120] + block[121:]), "line 3 of the armored block"),
    (lambda block, other: letter(block[:360] + block[425:]), "damaged or cut short"),
], ids=["two blocks", "no end", "lost character", "lost line"])
def test_a_spoiled_message_is_explained(spoil, message):
    public = age_key("key")
    blocks = [bundle_of(TEXT, "-r", public, "--armor").read_text() for _ in range(2)]
    refused = pfopen(save_message(spoil(*blocks)), "-i", "key", status=1)
    assert message in refused.err and not refused.out


@ARMOR
def test_damage_anywhere_gives_no_output(armor):
    sound = bundle_of(TEXT, "-r", age_key("key"), *armor).read_bytes()
    for at in [*range(0, len(sound) - 2, 41), len(sound) - 2]:
        head, tail = sound[:at], sound[at + 1:]
        for damaged in head + bytes([sound[at] ^ 1]) + tail, head + tail, head:
            refused = pfopen("-", "-i", "key", "--folded", "--html", "page.html", stdin=damaged,
                             status=1)
            assert not refused.out and not Path("page.html").exists()


def test_opening_writes_no_file():
    need_to_see_paths()
    sealed = bundle_of(TEXT, "-r", age_key("key"))
    calls = traced(["-e", "trace=%file"], PFOPEN, sealed, "-i", "key", "--hist").trace
    assert sealed.name in calls and not re.search("O_CREAT|O_TMPFILE|O_WRONLY|O_RDWR", calls)
