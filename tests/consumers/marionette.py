"""Selenium for Firefox, with no geckodriver, which Debian does not ship.

That program only relays WebDriver's commands to Marionette, the server inside Firefox. A message
is its length, a colon and JSON.
"""
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver

START_SECONDS = 120

# Selenium's names for the commands that the tests use, and Marionette's.
COMMANDS = {
    "newSession": "NewSession",
    "get": "Navigate",
    "getCurrentUrl": "GetCurrentURL",
    "goBack": "Back",
    "goForward": "Forward",
    "refresh": "Refresh",
    "setWindowRect": "SetWindowRect",
    "w3cExecuteScript": "ExecuteScript",
    "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "findElement": "FindElement",
    "findChildElements": "FindElements",
    "clickElement": "ElementClick",
    "getElementText": "GetElementText",
    "getElementTagName": "GetElementTagName",
    "getElementRect": "GetElementRect",
    "getElementAttribute": "GetElementAttribute",
    "getElementProperty": "GetElementProperty",
    "isElementSelected": "IsElementSelected",
    "isElementEnabled": "IsElementEnabled",
    "actions": "PerformActions",
}

PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes into the profile
    "network.dns.disabled": True,
    "ui.prefersReducedMotion": 1,
}


class Marionette:
    """What Selenium calls a command executor."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.replies = connection, connection.makefile("rb")
        self.receive()  # its greeting

    def receive(self) -> Any:
        length = b"".join(iter(lambda: self.replies.read(1).strip(b":"), b""))
        return json.loads(self.replies.read(int(length)))

    def execute(self, command: str, parameters: dict[str, Any]) -> dict[str, Any]:
        if command == "newSession":
            parameters = {}
        elif command == "findChildElements":
            parameters["element"] = parameters.pop("id")
        message = json.dumps([0, 0, f"WebDriver:{COMMANDS[command]}", parameters]).encode()
        self.connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['error']}: {error['message']}")
        return result if isinstance(result, dict) and "value" in result else {"value": result}


@contextmanager
def headless_firefox(profile: Path) -> Iterator[Any]:
    (profile / "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
    browser = subprocess.Popen(
        ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
        env={"PATH": "/usr/bin:/bin", "HOME": str(profile)}, stdout=subprocess.DEVNULL)
    try:
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + START_SECONDS
        while not (port.exists() and port.read_text()):
            assert browser.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), START_SECONDS) as link:
            yield webdriver.Remote(Marionette(link), options=webdriver.FirefoxOptions())
    finally:
        browser.terminate()
        browser.wait()
