"""Options, help, the manual, completions and messages."""
import os
import pty
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from harness import PFBUNDLE, PFOPEN, ROOT, folded, need, pfbundle, pfopen, run

both = pytest.mark.parametrize("program", [PFBUNDLE, PFOPEN], ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def recording(scratch_home):
    Path("in").write_text("main;work 7\n")


def listed_options(program):
    return set(re.findall(r"^  (?:-., |    )(--[\w-]+)", run(program, "--help-all").out, re.M))


@pytest.mark.parametrize("words", [
    "in -o out", "-o out in", "--redact --output=out in", "-qfoout in", "-fo out -- in",
    "in --output out --output out -f -f", "in -o=out",
])
def test_options_may_be_spelled_in_the_usual_ways(words):
    assert not pfbundle(*words.split()).out
    assert folded("out") == {"main;work": 7}


def test_after_two_dashes_every_word_is_a_file():
    Path("--force").write_text("main;other 1\n")
    pfbundle("-o", "out", "in", "--", "--force")
    assert folded("out") == {"main;work": 7, "main;other": 1}


def test_the_input_is_perf_data_unless_named():
    assert "perf record" in pfbundle("-o", "out", status=1).err
    Path("in").rename("perf.data")
    assert pfbundle("-o", "out").err.startswith("Read      perf.data (12 bytes)\n")


@pytest.mark.parametrize("words, message", [
    ("in", "-o safe.pfz"),
    ("in -o", "a value is missing: write --output FILE"),
    ("in -o --force", "a value is missing"),
    ("in -o -f", "a value is missing"),
    ("in -o out --force=yes", "--force takes no value"),
    ("in -o out --policy strict --policy internal", "only once"),
    ("in -o out --polcy strict", "did you mean --policy?"),
    ("in -o out --armour", "did you mean --armor?"),
    ("in -o out --pseudonym", "did you mean --pseudonym-key?"),
    ("in -o out -redact", "did you mean --redact?"),
    ("in -o out -Z", "--help-all"),
    ("in -o out --jobs 0", "from 1 to"),
    ("in -o out --jobs -1", "from 1 to"),
    ("in -o out --jobs 2x", "from 1 to"),
    ("in -o out --jobs 18446744073709551617", "from 1 to"),
    ("in -o out --armor", "-r KEY"),
    ("in -o out --duration 3", "only with --record"),
    ("in -o out --record", "after --"),
    ("in -o out --passphrase -R in", "cannot be used together"),
    ("in -o out --from nothing", "folded"),
    ("- - -o out", "only once"),
    ("--generate fish", "man|bash|zsh"),
])
def test_wrong_usage_is_explained(words, message):
    done = pfbundle(*words.split(), status=2)
    assert message in done.err and "hint:" in done.err
    assert not done.out and not Path("out").exists()


@pytest.mark.parametrize("words", ["-r age1wrong", "--policy absent", "--set nonsense=1",
                                   "--symfs absent", "--debug-dir in", "absent"])
def test_all_else_is_checked_before_the_input_is_opened(words):
    os.mkfifo("never-written")
    done = pfbundle("never-written", "-o", "out", *words.split(), status=None, timeout=30)
    assert done.returncode in (1, 2)


def test_messages_hold_no_control_characters_and_no_secret_keys():
    assert "\\x1b[2J" in pfopen("\x1b[2J", status=1).err
    assert "QQQQ" not in pfopen("AGE-SECRET-KEY-1QQQQ", status=1).err
    assert "hunter2" not in pfbundle("--password=hunter2", status=2).err


def test_the_summary_says_whether_the_bundle_is_encrypted():
    key = pfopen("--keygen").out.strip()
    assert "not encrypted" in pfbundle("in", "-o", "plain").err
    assert "encrypted to 1 key" in pfbundle("in", "-o", "sealed", "-r", key).err
    assert pfbundle("in", "-o", "quiet", "-q").err == ""


def test_a_preview_writes_nothing():
    assert "work" in pfbundle("in", "--preview", "-o", "out", "--map", "map").out
    assert os.listdir() == ["in"]


def test_slow_work_shows_progress_on_a_terminal_and_wipes_it():
    master, slave = pty.openpty()
    os.set_blocking(master, False)
    shown = b""
    with open(master, "rb", buffering=0) as screen, open(slave) as terminal:
        with subprocess.Popen([PFBUNDLE, "-", "-o", "out"], stdin=subprocess.PIPE, stderr=terminal,
                              env={**os.environ, "TERM": "xterm"}) as process:
            for _ in range(300):
                process.stdin.write(b"main;work 1\n" * 50000)
                time.sleep(0.05)
                shown += screen.read() or b""
                if shown:
                    break
        os.set_blocking(master, True)
        while b"encrypted" not in shown and process.returncode == 0:
            shown += screen.read(4096)
    assert re.match(rb"(\rreading \d+ MB\x1b\[K)+\r\x1b\[KRead +standard input", shown)


@both
def test_help_fits_a_screen_and_leads_with_examples(program):
    lines = run(program, "--help").out.splitlines()
    assert len(lines) <= 24 and "Examples:" in lines[:3]
    assert max(map(len, lines + run(program, "--help-all").out.splitlines())) <= 80
    assert re.match(rf"{program.name} \d+\.\d+\.\d+ ", run(program, "--version").out)


@both
def test_every_text_about_a_program_has_all_its_options(program):
    options = listed_options(program)
    assert {"--help", "--debug-dir"} < options
    for kind in ("man", "bash", "zsh"):
        text = run(program, "--generate", kind).out.replace("\\-", "-")
        assert options <= set(re.findall(r"--[\w-]+", text)), kind


def test_the_examples_in_help_and_documents_use_real_options():
    texts = [run(program, "--help-all").out for program in (PFBUNDLE, PFOPEN)]
    texts += [path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]]
    for program in (PFBUNDLE, PFOPEN):
        commands = re.findall(rf"(?:^ *|\$ |`|\| |build/){program.name} ([^`|;\n]*)",
                              "\n".join(texts), re.M)
        used = {option for command in commands
                for option in re.findall(r"(?<!\S)--[\w-]+", re.split(" -- |  ", command)[0])}
        assert used
        for option in used - listed_options(program):
            assert "unknown option" not in run(program, option, status=None).err


@both
def test_the_man_page_formats_without_a_warning(program):
    need("groff")
    page = run(program, "--generate", "man").out
    done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", stdin=page)
    assert done.err == ""
    assert {"SYNOPSIS", "DESCRIPTION", "EXAMPLES", "EXIT STATUS"} < set(done.out.splitlines())


@pytest.mark.parametrize("line, offered", [
    ("pfbundle --pre", ["--preview"]),
    ("pfbundle --policy st", ["strict"]),
    ("pfbundle --policy = inte", ["internal"]),
    ("pfbundle --symfs i", ["inner folder"]),
    ("pfbundle --note i", []),
    ("pfbundle -f i", ["in", "inner folder"]),
    ("pfopen --weight s", ["samples"]),
])
def test_bash_completes(line, offered):
    Path("inner folder").mkdir()
    words = line.split()
    script = run(PFBUNDLE.with_name(words[0]), "--generate", "bash").out + f"""
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        _{words[0]} {shlex.join([words[0], words[-1], words[-2]])}
        for word in "${{COMPREPLY[@]}}"; do echo "$word"; done"""
    assert sorted(run("bash", "-c", script).out.splitlines()) == offered


def test_zsh_completes():
    need("zsh")
    for program in (PFBUNDLE, PFOPEN):
        Path(f"_{program.name}").write_text(run(program, "--generate", "zsh").out)
    Path(".zshrc").write_text("fpath=($HOME $fpath); autoload compinit; compinit -u\n"
                              "pfbundle pfopen() { print -r -- $0 $@ >>$HOME/typed }\n")
    keys = "pfbundle --prev\t --policy str\t\npfopen --weight sa\t --rename a b i\t\nexit\n"
    run("zsh", "-fc", 'zmodload zsh/zpty; zpty shell zsh -di; zpty -w -n shell "$1"; zpty -r shell',
        "zsh", keys, timeout=60, env={**os.environ, "TERM": "xterm"})
    assert Path("typed").read_text().splitlines() == ["pfbundle --preview --policy strict",
                                                      "pfopen --weight samples --rename a b in"]


def test_the_summary_gives_sizes_that_people_can_read():
    lines = pfbundle("-", "-o", "out", stdin="main;work 1\n" * 100000).err.splitlines()
    size = os.path.getsize("out")
    assert lines[0] == "Read      standard input (1.2 MB)"
    assert f"Wrote     out ({size} bytes), {1200000 // size:,} times smaller" in lines
