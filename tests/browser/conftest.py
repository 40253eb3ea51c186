"""Debian's Chromium, driven by Playwright. Any console error fails the test."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.reference import unavailable
from tests.support.two_verifiers import genuine_files, verifier_tab

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        unavailable("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def errors():
    """What the pages complained of. A test that expects a complaint takes it out."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def new_page(browser, errors):
    """Each page is another person's, with storage of its own."""
    contexts = []

    def open_one(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        return page

    yield open_one
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="module")
def tab(browser):
    with verifier_tab(browser) as page:
        yield page


@pytest.fixture
def genuine():
    return genuine_files()
