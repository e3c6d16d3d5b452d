"""One tab in Chromium or in Firefox, behind the same few actions."""

import contextlib
import shutil
import socket
import tempfile
from pathlib import Path

from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright


class Tab:
    def visible(self, selector):
        """The text of each match that is shown."""
        shown = "[...document.querySelectorAll(argument)].filter((each) => each.checkVisibility())"
        return self.evaluate(f"{shown}.map((each) => each.innerText.trim())", selector)

    def text(self, selector):
        return "\n".join(self.visible(selector))

    def style(self, selector, name):
        return self.evaluate(f"getComputedStyle(document.querySelector(argument)).{name}", selector)

    def top(self, selector):
        return self.evaluate("document.querySelector(argument).getBoundingClientRect().top + scrollY", selector)


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page

    def open(self, path):
        self.page.goto(path.as_uri())

    def back(self):
        self.page.go_back()

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 800})

    def type(self, selector, text):
        self.page.fill(selector, text)

    def click(self, selector):
        self.page.click(selector)

    def evaluate(self, expression, argument=None):
        return self.page.evaluate(f"(argument) => {expression}", argument)

    def wait_for(self, expression):
        self.page.wait_for_function(f"() => {expression}")


class FirefoxTab(Tab):
    """Playwright drives only its own build of Firefox, and Marionette any."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.navigate(path.as_uri())

    def back(self):
        self.driver.go_back()

    def resize(self, width):
        # A window cannot be as narrow as a phone, but the frame within it can.
        with self.driver.using_context("chrome"):
            self.driver.execute_script(f"gBrowser.selectedBrowser.style.cssText = 'width: {width}px; min-width: 0'")
        self.wait_for(f"innerWidth === {width}")

    def type(self, selector, text):
        field = self.driver.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(text)

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def evaluate(self, expression, argument=None):
        return self.driver.execute_script(f"const [argument] = arguments; return {expression}", [argument])

    def wait_for(self, expression):
        Wait(self.driver, timeout=30).until(lambda _: self.evaluate(expression))


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield ChromiumTab(playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page())


@contextlib.contextmanager
def firefox():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        driver = Marionette(
            port=port,
            bin=shutil.which("firefox-esr") or shutil.which("firefox") or _playwrights_firefox(),
            headless=True,
            app_args=["--remote-allow-system-access"],
            gecko_log=str(Path(folder, "log")),
            workspace=folder,
        )
        try:
            driver.start_session()
            yield FirefoxTab(driver)
        finally:
            driver.cleanup()


def _playwrights_firefox():
    with sync_playwright() as playwright:
        return playwright.firefox.executable_path
