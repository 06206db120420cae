"""The report shows the chosen function's lines."""
from pathlib import Path

from selenium.webdriver.common.keys import Keys

from lines import bundle_with_lines

STACKS = {"main app.c:1;work app.c:3": 6, "main app.c:1;work app.c:4;help lib.c:9": 4}


def lines_of(report, function):
    report.press("/", function, Keys.ENTER)
    return report.cells("#lines tr")[1:]


def test_lines_without_source(report):
    report.open(bundle_with_lines(STACKS))
    assert lines_of(report, "work") == [["60.0%", "60.0%", "3", ""], ["40.0%", "·", "4", ""]]


def test_source_stays_text(report):
    Path("src").mkdir()
    Path("src/app.c").write_text("one\ntwo\n</script><b>three\nfour\n")
    report.open(bundle_with_lines(STACKS), "--source", "src")
    assert lines_of(report, "work")[1:3] == [["·", "·", "2", "two"],
                                             ["60.0%", "60.0%", "3", "</script><b>three"]]
