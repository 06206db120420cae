"""An ordinary user runs the commands of the README and the guides, and sees what they show."""
import re
import shutil
import textwrap

import pytest
from harness import FIXTURES, PFOPEN, ROOT, need
from operator_account import need_attaching, new_operator


@pytest.fixture
def user():
    with new_operator() as operator:
        shutil.copy(PFOPEN, operator.home)
        shutil.copy(ROOT / "docs/orders.c", operator.home)
        yield operator


def shell(user, command, **options):
    return user.run("/bin/bash", "-c", command,
                    env={"PATH": f"{user.home}:/usr/bin:/bin"}, **options)


def words(text):
    """All that does not change from one recording to the next: no figures, and no units."""
    return set(re.findall(r"[a-z][\w.:]*\w\w|^\d$", text, re.I | re.M))


@pytest.mark.parametrize("guide", ["finding.md", "approving.md"])
def test_a_worked_case(user, guide):
    user.need_events()
    need("zstd")
    steps = re.findall(r"^    \$ (.*)\n((?:    (?!\$ ).*\n)*)", (ROOT / "docs" / guide).read_text(),
                       re.M)
    assert len(steps) > 10
    exports = ""
    for command, shown in steps:
        if command.startswith("cat "):
            (user.home / command[4:]).write_text(textwrap.dedent(shown))
        elif command.startswith("export "):
            exports += f"{command}; "
        else:
            # A command whose output is shown is judged by that.
            done = shell(user, exports + command, status=None if shown else 0)
            assert words(textwrap.dedent(shown)) <= words(done.err + done.out), command


@pytest.mark.parametrize("page", ["README.md", "docs/sending.md"])
def test_sending(user, page):
    need_attaching()
    commands = re.findall(r"^    (pf\w+ .*)", (ROOT / page).read_text(), re.M)
    assert len(commands) > 4
    key = shell(user, "pfopen --keygen -o key").out.strip()
    shutil.copy(FIXTURES / "perf/demo-dwarf.data", user.home / "perf.data")
    shell(user, "cc -O2 -g -pthread orders.c -o program")
    with user.started("/bin/sh", "-c", "echo; while :; do ./busy 0.2; done") as service:
        for command in commands:
            for placeholder, value in {"age1...": key, "30": 0.3, "PID": service.pid}.items():
                command = command.replace(f" {placeholder}", f" {value}")
            writes = "-o safe.pfz" in command
            if writes:
                (user.home / "safe.pfz").unlink(missing_ok=True)
            shell(user, f"export PFZ_IDENTITY=key; {command}")
            if writes:
                assert "samples" in shell(user, "pfopen -i key safe.pfz").out


def test_every_link_leads_somewhere():
    links = [(page, *link) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
             for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())]
    assert len(links) > 30
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page, path)
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_summary_counts_the_lines_of_code_that_waits(user):
    shell(user, "cc -O2 -g -pthread orders.c -o orders")
    said = user.record("--wall", "--lines", "--duration", "0.5", "--", "./orders").err
    lines, offsets = re.search(r"([\d.]+)% of the samples have a source line, and ([\d.]+)%",
                               said).groups()
    assert float(lines) + float(offsets) > 60
