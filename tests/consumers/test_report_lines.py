"""The report shows the chosen function's lines."""
from pathlib import Path

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

from harness import bundle
from lines import bundle_with_lines, rows, script_of
from report_inputs import percent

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


def test_a_long_line_is_shown_whole(report):
    Path("src").mkdir()
    Path("src/app.c").write_text("\n\n" + "call(argument, " * 20 + "x" * 200 + "\n\n")
    report.open(bundle_with_lines(STACKS), "--source", "src", width=900)
    lines_of(report, "work")
    panel, table = report.find("#details").rect, report.find("#lines table").rect
    assert table["x"] + table["width"] <= panel["x"] + panel["width"]
    assert report.text("#lines").count("x") == 200


def test_many_lines_bury_nothing_and_can_be_sorted(report):
    report.open(bundle_with_lines({f"main app.c:1;work app.c:{line}": 1 + 9 * (line == 77) +
                                   5 * (line == 300) for line in range(2, 402)}))
    assert len(lines_of(report, "work")) == 10
    assert report.find("#callers").rect["y"] < report.find("#lines").rect["y"] < 800
    report.click("#lines-by-self")
    report.click("#all-lines")
    for _ in range(2):
        numbers = [cells[2] for cells in report.cells("#lines tr")[1:]]
        assert numbers[:3] == ["77", "300", "2"] and len(numbers) == 400
        report.driver.refresh()


def test_lines_follow_the_thread_picker(report):
    other = script_of({"main app.c:1;work app.c:4": 3, "main app.c:1;work app.c:5": 1})
    path = bundle("-", "--lines", "--policy", "internal",
                  stdin=script_of(STACKS) + other.replace("app 1 ", "cron 2 "))
    report.open(path)
    picker = Select(report.find("#thread"))
    next(option for option in picker.options if "cron" in option.text).click()
    report.click("#overview button")
    expected = [[percent(row), percent(row, "self_percent"), str(row["line"]), ""]
                for row in rows(path, "--process-name", "cron") if row["function"] == "work"]
    assert len(expected) == 2 and report.cells("#lines tr")[1:] == expected


def test_a_comparison_lists_the_lines_that_are_gone(report):
    old = {"main app.c:1;work app.c:3": 1, "main app.c:1;work app.c:8": 8,
           "main app.c:2;legacy old.c:5": 1}
    report.open(bundle_with_lines(STACKS), "--diff", bundle_with_lines(old))
    assert lines_of(report, "work") == [["−80.0", "80.0%", "·", "·", "8", "only before"],
                                        ["+50.0", "10.0%", "60.0%", "60.0%", "3", ""],
                                        ["+40.0", "·", "40.0%", "·", "4", ""]]
    assert lines_of(report, "legacy") == [["−10.0", "10.0%", "·", "·", "5", "only before"]]
