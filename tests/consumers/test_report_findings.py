"""The findings lead to their evidence, and the page says which time its figures are of."""
import re
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

from harness import bundle_of, pfopen
from made_bundles import data
from report_inputs import IDLE_POOL, hottest, percent, rows, timed_bundle

PROFILE_H = Path(__file__).resolve().parents[2] / "src/profile/profile.h"
SERVER = {"start_thread;serve;draw": 1000, IDLE_POOL: 6000,
          "start_thread;serve;fetch;recv;[blocked:io]": 3000}
HOLDER = "start_thread;auditor;flush;usleep;[blocked:sleep]"


def findings(*args):
    return data(*args, "--findings")["findings"]


def locked(waiters, marker="[held-by]"):
    waits = [f"start_thread;clerk;{waiter};pthread_mutex_lock" for waiter in waiters]
    return timed_bundle({
        "wall": {**{f"{wait};[blocked:lock]": 4000 for wait in waits}, HOLDER: 2000,
                 IDLE_POOL: 20000},
        "lock-holder": {f"{wait};{marker};{HOLDER}": 4000 for wait in waits}})


def column(report, across=0.3):
    """The names of the frames that are in view, from the top down."""
    count = int(report.find("#flame-canvas").rect["height"] // 21)
    return [report.point(across, row).split(" ")[0] for row in range(min(count, 14))]


def test_the_page_opens_on_the_findings(report):
    path = locked(["post"])
    report.open(path)
    assert [cells[:2] for cells in report.cells("#findings li")] == [
        [finding["kind"], finding["text"]] for finding in findings(path)]
    assert 0 < report.find("#findings li").rect["y"] < report.find("#tabs").rect["y"]


@pytest.mark.parametrize("marker", ["[held-by]", "[likely-held-by]"])
@pytest.mark.parametrize("waiters", [["post"], ["post", "refund"], ["f;" * 40 + "post"]],
                         ids=["one", "two", "deep"])
def test_a_lock_finding_shows_waiters_and_holder(report, waiters, marker):
    report.open(locked(waiters, marker))
    report.press("4", "s")
    report.click("#findings .lock")
    assert report.text("#summary").endswith("of lock-holder")
    assert [name for name in column(report) if name in ("post", marker, "flush")] == [
        "post", marker, "flush"]
    assert ("100.0%", "flush") in report.entries("named")
    assert ("refund" in column(report, 0.8)) if len(waiters) == 2 else (
        report.text("#details h2") == "post")
    assert report.find("#findings .lock").get_attribute("aria-current") == "true"
    report.driver.back()
    report.settle()
    assert report.find("#findings .lock").get_attribute("aria-current") == "false"


def test_the_evidence_has_the_figure_of_its_finding(report):
    path = timed_bundle({"wall": {**SERVER, "start_thread;serve;parse": 300}})
    report.open(path)
    Select(report.find("#thread")).select_by_index(2)
    listed = [(at, found) for at, found in enumerate(findings(path), 1) if found["subjects"]]
    assert {found["filter"] for _, found in listed} == {None, "--no-waits"}
    for at, found in listed:
        report.find(f"#findings li:nth-child({at}) button").send_keys(Keys.ENTER)
        report.settle()
        assert report.text("#details h2") == found["functions"][0]
        assert report.text("#details .figures").startswith(f"Total {percent(found, 'percent')}")
        assert report.find("#unzoom").is_displayed()


def test_a_function_with_many_callers_is_shown_with_them_all(report):
    report.open(bundle_of("".join(f"main;job{i};hash 200\nmain;job{i} 20\n" for i in range(4))))
    report.click("#findings li")
    assert report.text("#unfocus") == "Callers of hash"
    assert len(report.entries("callers")) == 4


def test_a_finding_on_quality_leads_to_about(report):
    report.open(bundle_of("[truncated];f 9\nmain;g 1\n"))
    report.click("#findings .quality")
    assert "Truncated stacks 90.0%" in report.text("#about")


def test_the_switch_agrees_with_pfopen(report):
    path = timed_bundle({"wall": SERVER, "cpu-clock": {"start_thread;serve;draw": 1000}})
    report.open(path, "--event", "wall")
    assert report.text("#times") == "Running 10.0% Waiting 30.0% Idle 60.0%"
    assert report.text("#summary").endswith("without idle time")
    for button, options in ((None, ["--no-idle"]), ("#waiting", ["--no-waits"]),
                            ("#waiting", ["--no-idle"]), ("#idle", [])):
        if button:
            report.click(button)
        expected = hottest(path, "--event", "wall", *options)
        assert report.entries("overview") == expected
        report.driver.refresh()
        assert report.entries("overview") == expected
    report.click("#running")
    report.click("#waiting")
    assert report.entries("overview") == [("100.0%", "[blocked:lock]")]
    Select(report.find("#event")).select_by_visible_text("cpu-clock")
    assert not report.find("#times").is_displayed()
    assert report.entries("overview") == [("100.0%", "draw")]


def test_idle_time_is_shown_where_there_is_nothing_else(report):
    report.open(timed_bundle({"wall": SERVER}))
    Select(report.find("#thread")).select_by_visible_text("app/pool · 0.0%")
    assert report.entries("overview") == [("100.0%", "[blocked:lock]")]
    assert report.find("#idle").get_attribute("aria-pressed") == "true"


def test_a_matcher_changes_no_verdict(report):
    # The sleeper would be idle, were it not for the threads that wait for a lock.
    path = timed_bundle({"wall": {"start_thread;ticker;usleep;[blocked:sleep]": 2000,
                                  "start_thread;clerk;pthread_mutex_lock;[blocked:lock]": 6000}})
    (count,) = rows(path, "{ticker}", "--count", "--no-idle")
    report.open(path, "{ticker}")
    report.click("#idle")
    assert report.entries("overview") == [(percent(count, "percent"), "[blocked:sleep]")]


def test_every_marker_is_explained(report):
    markers = set(re.findall(r'#define PFZ_(?:MARK|PROGRAM)_\w+ "(.*?)"', PROFILE_H.read_text()))
    assert len(markers) > 20
    report.open(timed_bundle({"cpu-clock": {f"main;f;{marker}": 5 for marker in markers}}))
    for marker in markers:
        report.driver.get(f"{report.address}#view=functions&search={marker}&regex=0"
                          f"&function={marker}")
        report.settle()
        meaning = report.text("#details .meaning")
        assert meaning.endswith(".") and meaning == report.text("#functions .meaning")
    report.visit("")
    across = (sorted(markers).index("[bpf]") + 0.5) / len(markers)
    assert "A BPF program" in report.point(across, 4)


@pytest.mark.parametrize("options", [["--no-idle"], ["--no-waits"], ["--process-name", "serve"],
                                     ["--hide", "fetch"], ["--weight", "samples"]])
def test_the_page_names_the_options_that_changed_its_figures(report, options):
    report.open(timed_bundle({"wall": SERVER}), *options)
    assert f"made with {options[0]}" in report.text("#caveats")
    assert ("counts as running" in report.text("#caveats")) == ("--hide" in options)
    assert ("'serve'" in report.text("#caveats")) == ("serve" in options)


def test_the_page_has_the_warnings_of_a_comparison_without_folders(report):
    new = bundle_of("[truncated];f 500\nmain;g 500\n").resolve()
    old = bundle_of("main;f 500\nmain;g 500\n", "--policy", "internal").resolve()
    said = " ".join(pfopen(new, "--diff", old, "--html", "-").err.split())
    report.open(new, "--diff", old)
    (shown,) = report.cells("#caveats")
    assert len(shown) == said.count("warning: ") >= 2
    for warning in shown:
        assert warning.removeprefix("Warning: ")[:-1] in said.replace(f"{new.parent}/", "")
    assert str(new.parent) not in Path("report.html").read_text()
