"""Start the dashboard and drive it in Chromium. The browser tests and the browser benchmark share this."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from dashboard.navigation import MENU

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "sample_data"
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the first opens pages fastest
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
MENU_VIEWS = {entry.title: [view.title for view in entry.views] for entries in MENU.values() for entry in entries}
ENTRIES = {title: entry for entry, views in MENU_VIEWS.items() for title in (entry, *views)}
TIMEOUT = 60_000
expect.set_options(timeout=TIMEOUT)

# The script has ended, no job is in progress, and nothing is left over from the last run or still to be drawn.
IDLE = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && document.querySelector('[data-testid=stMain] :is(h1, [data-testid=stAlert], button)')
    && !document.querySelector('[class*=st-key-progress_], [data-stale=true], [data-testid=stSkeleton]')
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(chart => chart.querySelector('.main-svg'))"""
# A table is a canvas; its cells reach the document a moment after it is drawn.
TABLES_READABLE = """() => [...document.querySelectorAll('[data-testid=stDataFrame]')]
    .every(table => !table.checkVisibility() || table.querySelector('[role=columnheader]'))"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(*arguments, folder, port=None, env=None, command=None):
    """Run `raterscope` with `folder` as its home, working folder and place for server.log. Yields (url, process).

    `command` is an installed `raterscope`, as a list; by default this checkout is run.
    """
    port = port or free_port()
    environment = os.environ | {"HOME": str(folder), "XDG_DATA_HOME": str(folder)}
    if command is None:
        command = [sys.executable, "-c", "import sys; from dashboard.commands.main import main; sys.exit(main())"]
        environment["PYTHONPATH"] = str(ROOT)
    command = [*command, *map(str, arguments), "--port", str(port), "--no-browser"]
    log = Path(folder) / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment | (env or {}), stdout=output, stderr=output)
    try:
        while not _listening(port):
            if process.poll() is not None:
                raise RuntimeError(f"The server stopped: {log.read_text()}")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


class Visitor:
    """One person at the dashboard. `received` holds everything that the server sent over the websocket."""

    def __init__(self, browser, url, size=(1366, 768), dark=False):
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, color_scheme="dark" if dark else "light")
        self.context.set_default_timeout(TIMEOUT)
        self.page = self.context.new_page()
        self.main = self.page.get_by_test_id("stMain")
        self.url = url
        self.received = []
        self.page.on("websocket", lambda ws: ws.on("framereceived", lambda frame: self.received.append(frame)))

    def visit(self, address=""):
        """Load an address afresh, which starts a new session."""
        self.page.goto(f"{self.url}/{address}")
        return self.settle()

    def settle(self):
        """Wait until the page has been at rest for a moment, and fail if it shows an exception."""
        while True:
            self.page.wait_for_function(IDLE)
            seen = len(self.received)
            self.page.wait_for_timeout(300)
            if seen == len(self.received) and self.page.evaluate(IDLE):
                assert not self.page.get_by_test_id("stException").count(), "the page raised; see server.log"
                return self

    def upload(self, *paths):
        """Upload on the first screen, and wait for the page that follows."""
        self.page.locator(".st-key-upload input[type=file]").set_input_files(paths)
        expect(self.page.locator(".st-key-upload")).to_have_count(0)
        return self.settle()

    def menu(self, title, place="menu"):
        """A link in the menu, or among the `views` above the page."""
        links = self.page.locator(f".st-key-{place}").get_by_test_id("stPageLink-NavLink")
        return links.filter(has=self.page.get_by_text(title, exact=True))

    def titles(self, place="menu"):
        """The entries in the menu, or the `views` above the page."""
        links = self.page.locator(f".st-key-{place}").get_by_test_id("stPageLink-NavLink")
        return [text.strip().split("\n")[-1] for text in links.all_inner_texts()]

    def go(self, title):
        """Click through to an entry of the menu, or to one of its views."""
        entry = ENTRIES[title]
        self.menu(entry).click()
        expect(self.page).to_have_title(re.compile("|".join(MENU_VIEWS[entry])))
        if title in MENU_VIEWS[entry] and title not in self.page.title():
            self.menu(title, "views").click()
            expect(self.page).to_have_title(re.compile(title))
        return self.settle()

    def tour(self):
        """Go to every view that the menu offers, and yield its title."""
        for entry in self.titles():
            first, *others = self.go(entry).titles("views") or [entry]
            yield first
            for view in others:
                self.menu(view, "views").click()
                expect(self.page).to_have_title(re.compile(view))
                self.settle()
                yield view

    def click(self, label):
        self.main.get_by_role("button", name=label).first.click()
        return self.settle()

    def choose(self, label, option):
        self.main.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def toggle_names(self):
        self.main.get_by_text("Hide names", exact=True).first.click()
        return self.settle()

    def download(self, button):
        """The bytes that a download button gives; `button` is its label or a locator."""
        with self.page.expect_download() as started:
            (self.main.get_by_role("button", name=button).first if isinstance(button, str) else button).click()
        return Path(started.value.path()).read_bytes()

    def text(self):
        """The page's text, with that of charts and of the table cells in view."""
        self.page.wait_for_function(TABLES_READABLE)
        return self.main.text_content().replace("\u2060", "")
