"""Reload, Back and links bring back what was on the screen, in Chromium and in Firefox."""
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from export_inputs import HOSTILE, hostile_bundle
from harness import bundle_of
from report_inputs import FARM, OLD_FARM, farm_bundle, hottest, percent, rows


@pytest.fixture
def page(any_report):
    return any_report


def picked(page, picker):
    return page.driver.execute_script(
        "return arguments[0].selectedOptions[0].text", page.find(picker))


def pick(page, picker, words):
    choices = Select(page.find(picker))
    next(option for option in choices.options if words in option.text).click()
    page.settle()


def screen(page):
    return page.driver.execute_script(
        """return [document.querySelector("main").innerText,
                   ...["#summary", "#matched"].map((id) => document.querySelector(id).textContent),
                   ...[...document.querySelectorAll("select, input")].map(({ value }) => value),
                   ...[...document.querySelectorAll("[aria-pressed=true], [aria-selected=true]")]
                       .filter(({ offsetParent }) => offsetParent).map(({ id }) => id)]""")


def wait_for(page, condition):
    WebDriverWait(page.driver, 30, 0.05).until(lambda _: condition())
    page.settle()


def test_reload_and_a_link_show_the_same(page):
    path = farm_bundle()
    page.open(path)
    pick(page, "#event", "page-faults")
    pick(page, "#thread", "db")
    page.click("#inverted")
    page.point(0.9, 1, click=True)
    page.click("#match-case")
    page.press("/", "LOAD|scan")
    wait_for(page, lambda: "scan" in page.driver.current_url.partition("search=")[2])
    page.press(Keys.TAB)
    page.point(0.5, 2, click=True)
    shown, link = screen(page), "#" + page.driver.current_url.partition("#")[2]
    (scan,) = rows(path, "{^scan$}", "--count", "--event", "page-faults", "--process-name", "db")

    for come_back in (page.driver.refresh, lambda: page.visit(link)):
        come_back()
        page.settle()
        assert screen(page) == shown
        assert page.point(0.02, 1).startswith(f"scan db Total {percent(scan, 'percent')}")
        assert page.text("#details h2") == "query"
        assert page.text("#matched") == "100.0% in 2 functions"


def test_back_and_forward_take_one_act_at_a_time(page):
    page.open(farm_bundle())
    acts = (lambda: page.point(0.1, 3, click=True), lambda: page.click("#callees button"),
            lambda: page.click("#details .action"), lambda: page.click("#tab-tree"),
            lambda: page.press(Keys.DOWN, Keys.DOWN), lambda: page.press("/", *"parse"),
            lambda: pick(page, "#thread", "db"))
    screens = [screen(page)]
    for act in acts:
        act()
        assert screen(page) != screens[-1]
        screens.append(screen(page))
    for move, expected in ((page.driver.back, screens[-2::-1]), (page.driver.forward, screens[1:])):
        for shown in expected:
            move()
            page.settle()
            assert screen(page) == shown


def test_after_back_the_pickers_name_what_is_shown(page):
    path = farm_bundle()
    page.open(path)
    pick(page, "#thread", "web ·")
    pick(page, "#thread", "web/idle")
    pick(page, "#event", "page-faults")  # which that thread lacks
    pick(page, "#thread", "db")
    page.driver.get("about:blank")
    for event, program in (("page-faults", "db/query"), ("page-faults", ""),
                           ("cpu-clock", "web/idle"), ("cpu-clock", "web"), ("cpu-clock", "")):
        page.driver.back()
        page.settle()
        assert picked(page, "#event") == event
        assert picked(page, "#thread").split(" · ")[0] == (program or "All threads")
        assert page.entries("overview") == hottest(
            path, "--event", event, "--process-name", program or ".")


def test_a_thread_that_is_gone_can_be_picked(page):
    new, old = farm_bundle(FARM), farm_bundle(OLD_FARM)
    page.open(new, "--diff", old)
    pick(page, "#thread", "cron")
    page.driver.refresh()
    page.settle()
    (cron,) = rows(old, "{^sweep$}", "--count")
    assert picked(page, "#thread").endswith(f"{percent(cron, 'percent')} → gone")
    assert "none in the newer profile" in page.text("#summary")
    (sweep,) = rows(old, "{^sweep$}", "--count", "--process-name", "cron")
    assert page.point(0.5, 3).startswith(f"sweep cron Total {percent(sweep, 'percent')} → 0.0%")


def test_a_link_means_the_same_in_a_report_that_was_made_again(page):
    page.open(bundle_of("main;parse;lex 6\nmain;render 4\n"))
    page.point(0.1, 2, click=True)
    link = "#" + page.driver.current_url.partition("#")[2]
    page.open(bundle_of("main;alloc 70\nmain;parse;lex 10\nmain;render 20\n"))
    page.visit(link)
    assert page.point(0.9, 3).startswith("lex Total 10.0%")
    page.open(bundle_of("main;render 1\n"))
    page.visit(link)
    assert page.text("#notice").endswith("its function, zoom.")


def test_a_link_is_not_trusted(page):
    path = farm_bundle()
    page.open(path)
    keys = "view event program thread focus function zoom call __proto__".split()
    for value in ("__proto__", "-1", "%", "%ff%00", quote("<img src=x onerror=alert(1)>")):
        page.visit("#" + "&".join(f"{key}={value}" for key in keys))
        assert page.text("#notice") == ("This report lacks what the link asks for: "
                                        "its view, event, focus, function, thread, zoom, call.")
        assert page.entries("overview") == hottest(path)
        assert page.cells("img") == []


def test_names_come_through_the_address_as_text(page):
    page.open(hostile_bundle())
    for name in ("<img src=x onerror=alert(1)>", "]]>&amp<b>", "naïve_函数_😀", "__proto__"):
        page.driver.get(f"{page.address}#regex=0&search={quote(name)}&function={quote(name)}")
        page.settle()
        assert page.text("#details h2") == name
        assert page.text("#matched") == f"{100 / len(HOSTILE):.1f}% in 1 function"
        assert page.cells("img, b") == []


def test_a_pattern_that_could_hang_the_page_waits_for_the_reader(page):
    page.open(bundle_of(f"main;{'ab_' * 20} 1\nmain;parse 3\n"))
    page.visit("#search=" + quote(r"(\w*)*!"))
    assert "Press Enter" in page.text("#remark")
    page.visit("#search=" + quote("^(pa|rse)+$"))
    assert page.text("#matched") == ""
    page.press("/", Keys.ENTER)
    page.driver.refresh()
    assert page.text("#matched") == "75.0% in 1 function"


def follow_own_link(page):
    """Returns what was on the screen before."""
    shown = screen(page)
    page.visit("#" + page.driver.current_url.partition("#")[2])
    return shown


def test_a_link_keeps_the_order_the_theme_and_the_panel(page):
    page.open(farm_bundle())
    page.press("3", "s", "t")
    theme = page.find("html").get_attribute("data-theme")
    for _ in range(2):
        page.click("#functions .head .name button")
    assert follow_own_link(page) == screen(page)
    assert page.cells("#functions .window .row")[0][4] == "serve"
    assert page.find("html").get_attribute("data-theme") == theme
    assert not page.find("#details").is_displayed()


def test_a_link_keeps_the_opened_rows(page):
    page.open(farm_bundle())
    page.press("2")
    first = screen(page)
    page.press(Keys.END, Keys.RIGHT, Keys.HOME, *[Keys.DOWN] * 3, Keys.LEFT, Keys.HOME)
    page.press("s")  # a step of its own, which writes the address at once
    names = [cells[4] for cells in page.cells("#tree .window .row")]
    assert "scan" in names and "scan" not in first[0].split("Hottest")[0] and "render" not in names
    assert follow_own_link(page) == screen(page)


@pytest.mark.parametrize("key, scroller", [("1", "#flame-scroller"), ("2", "#tree .grid"),
                                           ("3", "#functions .grid")])
def test_a_link_keeps_the_scroll_position(page, key, scroller):
    page.open(bundle_of(";".join(f"f{depth}" for depth in range(150)) + " 9\n"))
    page.press(key)
    page.driver.execute_script("arguments[0].scrollTop = 900", page.find(scroller))
    wait_for(page, lambda: "top=900" in page.driver.current_url)
    follow_own_link(page)
    wait_for(page, lambda: page.find(scroller).get_property("scrollTop") == 900)


@pytest.mark.parametrize("search, matched", [(".*alloc.*", "25.0% in 1 function"),
                                             ("^.*alloc.*$|.*ars.*", "100.0% in 2 functions")])
def test_a_link_runs_an_everyday_pattern(page, search, matched):
    page.open(bundle_of("main;malloc 1\nmain;parse 3\n"))
    page.visit("#search=" + quote(search))
    assert (page.text("#matched"), page.text("#remark")) == (matched, "")
