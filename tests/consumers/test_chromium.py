"""Chromium loads --html and uses it as a reader would."""
import json
import random
import socket
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from export_inputs import HOSTILE, SHOP, SLOW_SHOP, busy_bundle, deepest_bundle, hostile_bundle
from harness import bundle_of, info, pfopen

FUNCTION_ROWS = "#functions .window .row"
TREE_ROWS = "#tree .window .row"


def tree(report):
    """The name, total and self samples of each row."""
    return [(cells[4], cells[1], cells[3]) for cells in report.cells(TREE_ROWS)]


def test_pointing_clicking_and_zooming(report):
    path = bundle_of(SHOP)
    report.open(path, motion="no-preference")
    assert report.text("#summary") == f"{info(path)['events'][0]['samples']:,} samples"
    assert report.point(0.1, 3) == "parse Total 50.0% 500 samples Self 20.0% 200 samples"
    assert report.point(0.7, 2).startswith("walk Total 35.0%")
    assert report.point(0.98, 2) == ""

    report.point(0.55, 3, click=True)
    assert report.text("#details h2") == "render"
    WebDriverWait(report.driver, 30).until(
        lambda _: report.point(0.98, 4).startswith("malloc Total 10.0%"))
    report.click("#unzoom")
    WebDriverWait(report.driver, 30).until(lambda _: report.point(0.7, 2).startswith("walk"))


def test_inverted(report):
    report.open(bundle_of(SHOP))
    report.click("#inverted")
    assert report.point(0.1, 1) == "malloc Total 40.0% 400 samples Self 40.0% 400 samples"
    assert report.point(0.35, 2) == "render Total 10.0% 100 samples Self 0.0% 0 samples"


@pytest.mark.parametrize("text, matched", [
    ("^(parse|malloc)$", "60.0% in 2 functions"),
    ("walk", "35.0% in 1 function"),
    ("Walk", "no match"),
])
def test_search_counts_each_stack_once(report, text, matched):
    report.open(bundle_of(SHOP))
    report.press("/", text)
    assert report.text("#matched") == matched


def test_search_colours_the_graph_and_filters_the_table(report):
    report.open(bundle_of(SHOP))
    report.press("/", "walk", Keys.ENTER)

    def pink(*place):
        red, green, blue = report.color(*place)
        return min(red, blue) > green + 50

    assert pink(0.8, 2) and not pink(0.3, 2)
    assert pink(0.33, 1, 19) and not pink(0.37, 1, 19)  # the line under main
    assert report.text("#details h2") == "walk"
    report.press("3")
    assert [cells[4] for cells in report.cells(FUNCTION_ROWS)] == ["walk"]


def test_the_table_sorts(report):
    report.open(bundle_of(SHOP))
    report.click("#tab-functions")
    assert report.cells(FUNCTION_ROWS)[0] == ["40.0%", "400", "40.0%", "400", "malloc", ""]
    report.click("#functions .head > :nth-child(3) button")
    assert [(cells[4], cells[3]) for cells in report.cells(FUNCTION_ROWS)] == [
        ("main", "1,000"), ("serve", "600"), ("parse", "500"), ("malloc", "400"), ("visit", "350"),
        ("walk", "350"), ("render", "100")]
    for first in ("main", "walk"):
        report.click("#functions .head .name button")
        assert report.cells(FUNCTION_ROWS)[0][4] == first


def test_focus_merges_every_call(report):
    report.open(bundle_of(SHOP))
    report.click("#overview button")
    report.click("#details .action")
    assert report.text("#unfocus") == "Callers of malloc"
    report.press("2")
    assert tree(report) == [("malloc", "400", "400"), ("parse", "300", "·"), ("render", "100", "·")]


def test_everything_works_by_keyboard(report):
    report.open(bundle_of(SHOP))
    report.press("1", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert report.find("#spoken").get_attribute("textContent") == "render, 10.0%"
    report.press(Keys.ENTER)
    assert report.find("#unzoom").is_displayed()
    report.press(Keys.ESCAPE)
    assert not report.find("#unzoom").is_displayed()

    report.press("2")
    assert report.cells('#tree [aria-selected="true"]')[0][4] == "render"
    report.press(Keys.LEFT, Keys.LEFT)
    assert tree(report) == [("all", "1,000", "·"), ("main", "1,000", "50"), ("serve", "600", "·"),
                            ("walk", "350", "·")]
    report.press(Keys.END, Keys.RIGHT)
    assert tree(report)[-2:] == [("walk", "250", "·"), ("visit", "100", "100")]

    report.press("?")
    assert report.find("#keys").is_displayed()
    report.press(Keys.ESCAPE)
    assert not report.find("#keys").is_displayed()


def test_events_and_threads(report):
    report.open(busy_bundle())
    assert report.text("#summary") == "80 samples · 20.0 ms of cpu-clock"
    Select(report.find("#thread")).select_by_index(2)
    assert report.text("#summary") == "20 samples · 5.00 ms of cpu-clock"
    assert report.entries("overview") == [("100.0%", "render")]
    Select(report.find("#event")).select_by_visible_text("page-faults")
    assert report.text("#summary") == "10 samples · 30 of page-faults"


def test_quality_removals_and_notes(report):
    report.open(bundle_of("[truncated];f(int) 1\nmain;[unknown] 3\n", "--note", "<b>slow</b>"))
    report.click("#warnings")
    about = report.text("#about")
    for words in ("<b>slow</b>", "Truncated stacks 25.0%", "unnamed code 75.0%", "Only 4 samples",
                  "default policy", "parameter lists"):
        assert words in about


def test_a_comparison_colours_by_change(report):
    report.open(bundle_of(SLOW_SHOP), "--diff", bundle_of(SHOP))
    assert report.point(0.6, 3).startswith("render Total 10.0% → 35.0% +25.0")
    grew, shrank, same = (report.color(*place) for place in ((0.8, 3), (0.92, 2), (0.4, 3)))
    assert grew[0] > grew[2] + 50 and shrank[2] > shrank[0] + 50 and max(same) < min(same) + 10
    report.click("#before")
    assert report.point(0.7, 3).startswith("walk Total 25.0% → 0.0% −25.0")


@pytest.mark.parametrize("args", [(), ("--absolute",), ("{f1}",), ("{f1}", "--relative")])
def test_the_report_and_the_terminal_agree_on_changes(report, args):
    def profile(step):
        return bundle_of("".join(f"f{i} {500 + step * (i - 8)}\n" for i in range(21)))

    new, old = profile(40), profile(0)
    rows = json.loads(pfopen(new, "--diff", old, "--hist", "--json", *args).out)["rows"]
    changed = {row["name"] for row in rows if row["self_significant"]}
    report.open(new, "--diff", old, *args)
    report.press("3")
    figure = "self_samples" if "--absolute" in args else "self_percent"
    assert {cells[6]: float(cells[1].rstrip("%")) for cells in report.cells(FUNCTION_ROWS)} == (
        pytest.approx({row["name"]: row[figure] for row in rows}, abs=0.051))
    assert 0 < len(changed) < len(rows)
    assert changed == {cells[6] for cells in report.cells(FUNCTION_ROWS) if cells[2][0] in "+−"}


def test_hostile_names_stay_text(report):
    report.open(hostile_bundle())
    for place in range(len(HOSTILE)):
        name = report.point((place + 0.5) / len(HOSTILE), 2).split(" Total")[0]
        assert name in HOSTILE.values()
    report.press("3")
    assert {cells[4] for cells in report.cells(FUNCTION_ROWS)} == {"main", *HOSTILE.values()}
    assert report.cells("img, b") == []


def test_the_policy_stops_requests_and_other_scripts(report):
    report.open(bundle_of(SHOP))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        refused = report.driver.execute_async_script(
            """const [address, done] = arguments;
               addEventListener("securitypolicyviolation", (e) => done(e.effectiveDirective));
               fetch(address).catch(() => {})""", f"http://127.0.0.1:{listener.getsockname()[1]}/")
    assert refused == "connect-src"

    page = Path("report.html")
    page.write_text(page.read_text().replace("<header>", "<script>window.ran = 1</script><header>"))
    report.driver.refresh()
    assert report.driver.execute_script("return window.ran") is None
    assert any("script-src" in entry["message"] for entry in report.driver.get_log("browser"))


@pytest.mark.parametrize("scheme, keys, dark", [("light", "", False), ("dark", "", True),
                                                ("dark", "t", False)])
def test_light_and_dark(report, scheme, keys, dark):
    report.open(bundle_of(SHOP), scheme=scheme)
    report.press(*keys)
    assert (sum(report.color(0.5, 1)) < 400) == dark
    assert (report.find("body").value_of_css_property("background-color") !=
            "rgba(255, 255, 255, 1)") == dark


def test_a_narrow_window_holds_everything(report):
    report.open(busy_bundle(), width=360)
    for view in "1234":
        report.press(view)
        assert report.driver.execute_script("return document.documentElement.scrollWidth") == 360
    assert report.find("#thread").rect["width"] > 60


def test_the_deepest_stack(report):
    report.open(deepest_bundle())
    report.press("i")
    assert report.point(0.5, 1).startswith("bottom Total 100.0%")
    report.press("i", "/", "bottom", Keys.ENTER, "2", Keys.END)
    assert report.text("#matched") == "100.0% in 1 function"


def test_a_hundred_thousand_stacks(report):
    generator = random.Random(1)
    stacks = (["main", *(f"f{int(generator.paretovariate(1.2))}" for _ in range(12)), f"leaf{i}"]
              for i in range(100_000))
    report.open(bundle_of("".join(";".join(stack) + " 2\n" for stack in stacks)))
    assert report.text("#summary") == "200,000 samples"
    report.point(0.1, 4, click=True)
    report.press("i", "/", r"^leaf\d{4}$")
    assert report.text("#matched") == "9.0% in 9,000 functions"
    report.press(Keys.ESCAPE, "3", Keys.END)
    assert 0 < len(report.cells(FUNCTION_ROWS)) < 50


def test_the_flame_graph_picture_loads(report):
    report.address = Path("flame.svg").resolve().as_uri()
    pfopen(hostile_bundle(), "--flamegraph", "flame.svg")
    report.requests()
    report.driver.get(report.address)
    assert len(report.cells("g > title")) == len(HOSTILE) + 2
