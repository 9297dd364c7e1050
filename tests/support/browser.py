"""Fixtures for tests of pages, in the machine's Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

COMMANDS = ["chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright is open, `asyncio.run` fails in the tests' thread."""
    executable = next(filter(None, map(shutil.which, COMMANDS)), None)
    if executable is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Browser tests need Chromium on PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """A page with empty storage. An uncaught error in its scripts fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []
