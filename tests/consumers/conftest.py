"""Headless browsers, and a report in them. In Chromium it must log no error and ask for nothing."""
import json
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import pfopen
from marionette import headless_firefox

FLAME_ROW = 21  # as in flame-paint.js


@pytest.fixture(scope="session")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:  # its sandbox refuses root
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with headless_firefox(tmp_path_factory.mktemp("firefox")) as driver:
        driver.set_window_size(1400, 900)
        yield driver


class Report:
    def __init__(self, driver):
        self.driver = driver
        self.address = None

    def open(self, path, *args):
        pfopen(path, "--html", "report.html", "-f", *args)
        self.address = Path("report.html").resolve().as_uri()
        self.visit("")

    def visit(self, fragment):
        """Follow a link from elsewhere."""
        self.driver.get("about:blank")
        self.driver.get(self.address + fragment)
        self.settle()

    def settle(self):
        """Wait for the next picture."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return " ".join(self.find(selector).text.split())

    def cells(self, selector):
        """The text of each child of each element."""
        return self.driver.execute_script(
            """return [...document.querySelectorAll(arguments[0])].map(
                   (row) => [...row.children].map((cell) => cell.textContent))""", selector)

    def entries(self, name):
        """The shares and names of a list in the side panel."""
        return [(cells[0], cells[-1]) for cells in self.cells(f"#{name} button") if cells]

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def point(self, across, row, click=False):
        """Put the pointer on the flame graph, and return the tooltip."""
        canvas = self.find("#flame-canvas").rect
        actions = webdriver.ActionChains(self.driver, duration=0)
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(canvas["x"] + across * canvas["width"],
                                 canvas["y"] + (row + 0.5) * FLAME_ROW)
        if click:
            pointer.click()
        actions.perform()
        self.settle()
        return self.text("#tooltip")

    def color(self, across, row, down=2):
        """Red, green and blue, from `down` pixels below the top of a frame."""
        return self.driver.execute_script(
            """const [canvas, across, y] = arguments;
               const copy = new OffscreenCanvas(1, 1).getContext("2d");
               copy.drawImage(canvas, -Math.round(across * canvas.width), -y);
               return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3)""",
            self.find("#flame-canvas"), across, row * FLAME_ROW + down)


class ChromiumReport(Report):
    def open(self, path, *args, width=1400, scheme="light", motion="reduce"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [
            {"name": "prefers-color-scheme", "value": scheme},
            {"name": "prefers-reduced-motion", "value": motion}]})
        # A full history drops the steps that no real click made, and a test's are such.
        self.driver.execute_cdp_cmd("Page.resetNavigationHistory", {})
        self.requests()
        super().open(path, *args)

    def requests(self):
        events = (json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance"))
        return {event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"} - {"data:,"}


@pytest.fixture
def report(chromium):
    page = ChromiumReport(chromium)
    yield page
    errors, requests = chromium.get_log("browser"), page.requests()
    assert errors == []
    assert requests == {page.address}


@pytest.fixture(params=["chromium", "firefox"])
def any_report(request):
    """The report in each browser."""
    if request.param == "chromium":
        return request.getfixturevalue("report")
    return Report(request.getfixturevalue("firefox"))
