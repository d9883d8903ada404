"""Real Chromium and one real server. Each test adds its own conversation to the running project."""

import shutil
from itertools import count

import pytest

from m3hg.annotate.creation import add_conversations, create_project
from m3hg.annotate.project import Project

playwright = pytest.importorskip("playwright.sync_api")
playwright.expect.set_options(timeout=30_000)

NAMES = ["ana", "bo", "chen"]


class Tab:
    """A page, with the steps that most tests take."""

    def __init__(self, page):
        self.page = page
        self.alert = page.get_by_role("alert")
        self.current = page.locator("li[aria-current=true] .number")

    def open(self, link, number):
        self.page.goto(f"{link}?conversation={number}")
        playwright.expect(self.current).to_be_visible()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def row(self, turn):
        return self.page.locator("li").nth(turn - 1)

    def word(self, turn, text):
        """The middle of a word, in the window."""
        box = self.row(turn).locator(".word", has_text=text).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def saved(self):
        playwright.expect(self.page.locator(".status.saved")).to_be_visible()

    def finish(self):
        with self.page.expect_navigation():
            self.press("Control+Enter")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def usual_context(browser):
    return browser.new_context(locale="en-GB", viewport={"width": 1280, "height": 720})


@pytest.fixture
def new_tab(browser, usual_context):
    """Open a tab, in a browser with other settings if any are given. No script may fail."""
    opened, errors = [], []

    def new_tab(**settings):
        context = browser.new_context(**settings) if settings else usual_context
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda leaving: leaving.accept())
        opened.append(context if settings else page)
        return Tab(page)

    yield new_tab
    for page in opened:
        page.close()
    assert errors == []


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture(scope="session")
def running(start_server, talk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("running")
    create_project(folder, [talk("first")], NAMES)
    with Project(folder) as project:
        yield project, start_server(project)[1], count()


@pytest.fixture
def served(running):
    return running[0]


@pytest.fixture
def links(running):
    return running[1]


@pytest.fixture
def add(running, talk):
    """Add a conversation, and give its number."""
    project, _, ids = running

    def add(*lines, **options):
        add_conversations(project, [talk(f"talk {next(ids)}", *lines, **options)], NAMES)
        return project.numbers()[-1]

    return add
