"""The side panel, the search, the tables and comparisons say what pfopen says, legibly."""
import re
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from harness import bundle_of, info, pfopen
from made_bundles import Frame, Stack, made
from report_inputs import FARM, OLD_FARM, farm_bundle, percent, rows, timed_bundle

RECURSIVE = """\
main;run;eval;call;eval;call;eval;add 400
main;run;eval;call;eval 100
main;load;eval;sort;eval;add 150
main;load;eval 50
main;idle 300
"""

NAMES = """\
main;malloc 70
main;free 50
main;PyObject_Malloc 100
main;PyMem_Free 85
main;_int_malloc 200
[truncated];work 40
main;Vec::operator[] 30
main;bar(int) 20
main;ns::bar(int) 15
main;ns::baz(long) 390
"""


@pytest.mark.parametrize("name, button", [("callers", 1), ("callees", 2)])
def test_under_recursion_the_panel_the_graph_and_pfopen_agree(report, name, button):
    path = bundle_of(RECURSIVE)
    expected = [(percent(row), row["name"])
                for row in rows(path, "{^eval$}", f"--tree-{name}") if row["depth"] == 1]
    report.open(path)
    report.press("/", "eval", Keys.ENTER)
    assert len(expected) == 2 and report.entries(name) == expected

    report.click(f"#details .action:nth-child({button})")
    for key, (share, neighbour) in zip((Keys.DOWN, Keys.RIGHT), expected):
        report.press(key)  # the graph has the keyboard
        assert report.find("#spoken").get_attribute("textContent") == f"{neighbour}, {share}"


@pytest.mark.parametrize("width", [1280, 800])
@pytest.mark.parametrize("view", ["tree", "functions"])
def test_every_row_of_a_comparison_shows_its_name(report, view, width):
    stack = ";".join(f"function_{depth}" for depth in range(40))
    new, old = (bundle_of(f"{stack} {count}\nother 100\n") for count in (900, 300))
    report.open(new, "--diff", old, width=width)
    report.click(f"#tab-{view}")
    shown = report.driver.execute_script(
        """return [...document.querySelectorAll(arguments[0])].map((label) => [label.textContent,
               label.clientWidth > 0 && label.clientWidth >= label.scrollWidth,
               label.closest(".row").innerText])""", f"#{view} .window .label")
    totals = {row["name"]: percent(row) for row in rows(new, "--hist", "--top-n", "0")}
    assert len(shown) > 20
    for name, whole, text in shown:
        assert whole and (name == "all" or totals[name] in text)


def chosen_in_graph(report):
    """The tooltips of frames in the middle of the window, where a search puts its match."""
    canvas = report.find("#flame-canvas").rect
    return {report.point(across, canvas["height"] / 2 / 21) for across in (0.02, 0.5, 0.98)}


@pytest.mark.parametrize("keys", ["", "i", "f"])
def test_enter_brings_a_deep_and_narrow_match_into_view(report, keys):
    deep = ";".join(f"f{depth}" for depth in range(150))
    # No call of it has a hundredth of its weight.
    path = bundle_of("main;wide 900000\n" + "".join(
        f"main;g{i};{deep};needle;{deep};h{i} {20 if i == 7 else 19}\n" for i in range(120)))
    report.open(path)
    report.point(0.5, 2, click=True)
    report.press(*keys, "/", "needle", Keys.ENTER)
    assert any(re.match("needle Total <0.01% 20 samples", text) for text in chosen_in_graph(report))
    (needle,) = rows(path, "{needle}", "--count")
    assert f"{needle['samples']:,} samples" in report.text("#details .figures")


@pytest.mark.parametrize("text, switch, matcher, remark", [
    ("malloc|free", None, "malloc|free", ""),
    ("malloc|free", "#match-case", "(?i)malloc|free", ""),
    ("[truncated]", None, r"^\[truncated\]$", "exact name"),
    ("[unknown]", None, r"^\[unknown\]$", "exact name"),
    ("bar(int)", None, r"^bar\(int\)$", "exact name"),
    ("bar(int)", "#regex", r"bar\(int\)", ""),
    ("operator[]", None, r"operator\[\]", "plain text"),
    ("baz(lo", None, r"baz\(lo", "Bad pattern: unterminated group. Read as plain text."),
    ("m.lloc", "#regex", r"m\.lloc", ""),
])
def test_a_search_finds_what_a_matcher_finds(report, text, switch, matcher, remark):
    path = bundle_of(NAMES, "--policy", "internal")
    report.open(path)
    if switch:
        report.click(switch)
    report.press("/", text)
    (count,) = rows(path, f"{{{matcher}}}", "--count")
    share = percent(count, "percent") if count["samples"] else "no match"
    assert report.text("#matched").split(" in ")[0] == share
    assert remark in report.text("#remark") and bool(remark) == bool(report.text("#remark"))
    for mode in ("#match-case", "#regex"):
        assert report.find(mode).get_attribute("aria-pressed") == str(mode != switch).lower()


@pytest.mark.parametrize("text, why", [("(main", "unterminated group"),
                                       (r"\Amain", r"JavaScript has no \A")])
def test_a_bad_pattern_is_explained(report, text, why):
    report.open(bundle_of(NAMES))
    report.press("/", text)
    assert (report.text("#matched"), report.text("#remark")) == ("", f"Bad pattern: {why}.")


def test_a_search_tries_the_plain_exported_name(report):
    path = made([Stack([Frame("cfree@GLIBC_2.2.5", "libc.so.6", alias="free")], 1),
                 Stack("main", 3)])
    report.open(path)
    report.press("/", "^free$")
    (count,) = rows(path, "{^free$}", "--count")
    assert report.text("#matched") == f"{percent(count, 'percent')} in 1 function"


def test_enter_prefers_the_exact_name(report):
    report.open(bundle_of(NAMES))
    report.press("/", "malloc", Keys.ENTER)
    assert report.text("#details h2") == "malloc"


@pytest.mark.parametrize("view", ["tree", "functions"])
def test_a_name_can_be_selected_and_copied(report, view):
    name = "shop::Basket::add_item"
    report.open(bundle_of(f"{name} 5\n"))
    report.click(f"#tab-{view}")

    def copied(copy):
        copy()
        report.press("/")
        control("v")
        text = report.find("#search").get_attribute("value")
        report.press(Keys.ESCAPE)
        return text

    def control(key):
        ActionChains(report.driver).key_down(Keys.CONTROL).send_keys(key).key_up(
            Keys.CONTROL).perform()

    def label():
        return report.find(f'#{view} .label[title="{name}"]')

    half = label().rect["width"] // 2
    drag = ActionChains(report.driver, duration=0).move_to_element_with_offset(label(), 1 - half, 0)
    drag.click_and_hold().move_by_offset(half, 0).release().perform()
    report.settle()
    part = copied(lambda: control("c"))
    assert name.startswith(part) and 5 < len(part) < len(name)
    label().click()
    assert copied(lambda: control("c")) == name

    report.open(bundle_of("other 5\n"))
    report.click("#overview button")
    assert copied(lambda: report.click("#copy")) == "other"


def test_before_keeps_the_zoom(report):
    new, old = farm_bundle(FARM), farm_bundle(OLD_FARM)
    changes = {row["name"]: row for row in rows(new, "--diff", old, "--hist")}
    report.open(new, "--diff", old)
    report.point(0.1, 3, click=True)
    for button, name in (("#before", "parse"), ("#after", "render")):
        report.click(button)
        assert report.point(0.98, 3).startswith("serve")
        before, after = percent(changes[name], "base_total_percent"), percent(changes[name])
        assert report.point(0.1, 4).startswith(f"{name} web Total {before} → {after}")


def test_code_that_is_gone_is_drawn_from_the_older_side(report):
    new, old = farm_bundle(FARM), farm_bundle(OLD_FARM)
    (gone,) = rows(old, "{^convert$}", "--count")
    figures = f"Total {percent(gone, 'percent')} → 0.0%"
    report.open(new, "--diff", old)
    report.visit("#function=convert")
    report.click("#details .action")
    assert report.point(0.5, 1).startswith(f"legacy web {figures}")
    assert not report.find("#after").is_enabled()

    report.visit("")
    report.press("/", "convert", Keys.ENTER)
    assert report.point(0.45, 4).startswith(f"convert web {figures}")


def test_about_shows_both_sides(report):
    sides = {"before": bundle_of("[truncated];f 1\nmain 3\n", "--note", "the old one"),
             "after": bundle_of("main 5000\n", "--note", "the new one", "--policy", "internal")}
    report.open(sides["after"], "--diff", sides["before"])
    report.click("#warnings")
    for side, path in sides.items():
        facts, about = info(path), report.text(f"#about-{side}")
        for words in (path.name, facts["note"], f"{facts['policy']['name']} policy",
                      f"{facts['events'][0]['samples']:,} samples",
                      f"Truncated stacks {facts['quality']['truncated_percent']:.1f}%"):
            assert words in about


def test_the_page_says_how_the_sides_were_made_comparable(report):
    syscall = Frame("do_syscall_64", "[kernel.kallsyms]", origin="kernel")
    new = made([Stack("main;parse", 300), Stack("main;render", 100), Stack(["main", syscall], 600)])
    old = made([Stack("main;parse", 300, event="cpu-clock:u"),
                Stack("main;render", 100, event="cpu-clock:u")])
    report.open(new, "--diff", old)
    (parse,) = (row for row in rows(new, "--diff", old, "--hist") if row["name"] == "parse")
    assert report.point(0.1, 2).startswith(f"parse Total 75.0% → {percent(parse)}")
    (steps,) = report.cells("#caveats")
    assert len(steps) == 2 and "one event cpu" in steps[0] and "kernel are left out" in steps[1]
    report.open(new, "--diff", new)
    assert report.cells("#caveats") == [[]]


def test_the_picture_keeps_the_class_of_a_method(report):
    arguments = ", ".join(["llvm::AnalysisManager<llvm::Function>"] * 6)
    path = bundle_of("".join(f"llvm::detail::{name}PassManager<{arguments}>::run {count}\n"
                             for name, count in (("A", 840), ("B", 130), ("C", 90), ("D", 30))),
                     "--policy", "internal")
    pfopen(path, "--flamegraph", "flame.svg")
    report.address = Path("flame.svg").resolve().as_uri()
    report.requests()
    report.visit("")
    frames = report.driver.execute_script(
        """return [...document.querySelectorAll("g:has(> title)")].slice(1).map(({ children }) =>
               [children[0].textContent, children[2].textContent,
                children[2].getBBox().width <= children[1].getBBox().width])""")
    assert [label for _, label, _ in frames] == [
        "llvm::detail::APassManager::run", "BPassManager::run", "CPassMa…::run", "run"]
    for (tooltip, _, fits), row in zip(frames, rows(path, "--hist")):
        assert fits and tooltip.startswith(f"{row['name']} ({row['total_samples']} samples")


def names_in(report, view):
    return [cells[-2] for cells in report.cells(f"#{view} .window .row")]


def test_the_tables_of_a_comparison_start_with_the_largest_change(report):
    new = bundle_of("main;steady 5000\nmain;a 2600\nmain;b 2300\nmain;fixed 100\n")
    old = bundle_of("main;steady 5000\nmain;a 1000\nmain;b 1000\nmain;fixed 3000\n")
    expected = [row["name"] for row in rows(new, "--diff", old, "--hist")][:3]
    report.open(new, "--diff", old)
    report.press("2")
    assert names_in(report, "tree")[2:5] == expected == ["fixed", "a", "b"]
    report.press("3")
    assert names_in(report, "functions")[:3] == expected
    report.click("#functions .head .name button")
    report.click("#unsort")
    assert names_in(report, "functions")[:3] == expected


def test_times_are_shown_as_times(report):
    new, old = (timed_bundle({"cpu-clock": {"main;draw": count, "main;parse": 100}})
                for count in (500, 100))
    report.open(new, "--diff", old, "--absolute")
    assert "Total 500 ms → 2.50 s +2.00 s" in report.point(0.1, 3)
    report.press("3")
    assert report.cells("#functions .window .row")[0][:3] == ["500 ms", "2.50 s", "+2.00 s"]
    report.press("4")
    assert "3.00 s" in report.text("#about-after") and "nanoseconds" not in report.text("#about")


def test_a_search_starts_at_the_top_of_the_table(report):
    report.open(bundle_of("".join(f"f{i} {1000 - i}\n" for i in range(900))))
    report.press("3", Keys.END, "/", "1")
    assert names_in(report, "functions")[0] == "f1"


@pytest.mark.parametrize("focus, search, matched, listed", [
    ("focus=parse", "alloc", "10.0% in 1 function, 1 outside the focus", [("10.0%", "malloc")]),
    ("focus=calloc&inverted=1", "r", "40.0% in 1 function, 1 outside the focus",
     [("40.0%", "render")]),
])
def test_a_search_keeps_to_the_focus(report, focus, search, matched, listed):
    report.open(bundle_of("main;parse;malloc 10\nmain;render;malloc 50\nmain;render;calloc 40\n"))
    report.visit(f"#{focus}")
    report.press("/", search)
    assert (report.text("#matched"), report.entries("overview")) == (matched, listed)
    report.press(Keys.ENTER, "3")
    assert report.text("#details h2") == listed[0][1] and report.find("#unfocus").is_displayed()
    assert names_in(report, "functions") == [listed[0][1]]


@pytest.mark.parametrize("text, matched", [
    ("operator()", "10.0% in 1 function"), ("Less::operator()", "10.0% in 1 function"),
    ("operator+", "20.0% in 1 function"), ("Sum::operator()", "no match")])
def test_a_pasted_operator_is_text(report, text, matched):
    report.open(bundle_of("ns::Less::operator() 1\nSum::operator+ 2\noperator new 7\n",
                          "--policy", "internal"))
    report.press("/", text)
    assert report.text("#matched") == matched


def test_recursion_is_explained_where_figures_overlap(report):
    report.open(bundle_of(RECURSIVE))
    report.press("/", "eval", Keys.ENTER)
    assert "more than Total" in report.text("#recursion")
    report.press("/", "load", Keys.ENTER)
    assert report.cells("#recursion") == []


def test_the_cursor_stays_in_the_zoomed_frame(report):
    report.open(bundle_of("main;big;inner 7\nmain;small;leaf 3\n"))
    report.point(0.9, 2, click=True)
    for key, name in ((Keys.UP, "small"), (Keys.LEFT, "small"), (Keys.DOWN, "leaf")):
        report.press(key)
        assert report.text("#details h2") == name


def test_a_double_click_in_the_panel_only_chooses(report):
    report.open(bundle_of("".join(f"main;f{i} {100 - i}\n" for i in range(9))))
    report.click("#overview button")
    target = report.find("#details .action:nth-child(2)").rect
    report.press(Keys.ESCAPE)
    actions = ActionChains(report.driver, duration=0)
    actions.w3c_actions.pointer_action.move_to_location(
        target["x"] + target["width"] / 2, target["y"] + target["height"] / 2).double_click()
    actions.perform()
    report.settle()
    assert re.fullmatch(r"f\d", report.text("#details h2"))
    assert not report.find("#unfocus").is_displayed()


def test_copying_gives_a_sign(report):
    report.open(bundle_of("main 5\n"))
    report.click("#overview button")
    assert report.text("#toast") == ""
    report.driver.execute_script(
        """new MutationObserver(() => window.sign ||= arguments[0].innerText)
               .observe(arguments[0], { childList: true })""", report.find("#toast"))
    report.click("#copy")
    assert report.driver.execute_script("return window.sign") == "The name is copied."


def test_templates_that_differ_look_different(report):
    common = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >, " * 4
    kinds = ("Apple", "Pear", "Plum")
    report.open(bundle_of("".join(f"shop::Table<{common}{kind}>::find 5\n" for kind in kinds),
                          "--policy", "internal"))
    expected = [f"‹{kind}›" for kind in kinds]
    assert sorted(name for _, name in report.entries("overview")) == expected
    report.driver.execute_script(
        """const pen = CanvasRenderingContext2D.prototype, { fillText } = pen;
           window.painted = [];
           pen.fillText = function (...args) {
               painted.push(args[0]);
               fillText.apply(this, args);
           }""")
    report.press("t")
    painted = report.driver.execute_script("return painted")
    assert all(f"shop::Table<…>::find {difference}" in painted for difference in expected)
    for view in ("tree", "functions"):
        report.click(f"#tab-{view}")
        assert sorted(element.text for element in report.driver.find_elements(
            "css selector", f"#{view} .difference")) == expected
