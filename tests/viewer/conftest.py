from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class Viewer:
    """The viewer in a page, driven as a user would."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.main = page.get_by_role("main")
        self.details = page.get_by_role("complementary", name="Details")

    def open(self, *path, **params):
        segments = "/".join(quote(segment, safe="") for segment in path)
        self.page.goto(f"{self.url}/#/{segments}?{urlencode(params)}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.main.get_by_role("link", name=name, exact=True).first

    def panel(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def card(self, name):
        return self.names.and_(self.page.get_by_text(name, exact=True)).locator("../..")

    @property
    def names(self):
        return self.page.locator(".card > .head > bdi")

    def expect_cards(self, *names):
        expect(self.names).to_have_count(len(names))
        for name in names:
            expect(self.card(name)).to_have_count(1)

    def submit(self, button, verb, **fields):
        """Opens a button's dialog, fills the fields by their names and sends it."""
        self.button(button).click()
        dialog = self.page.get_by_role("dialog")
        for name, value in fields.items():
            dialog.locator(f"[name={name}]").fill(value)
        dialog.get_by_role("button", name=verb, exact=True).click()


@pytest.fixture
def viewer(gateway, page):
    """Anything that the Content-Security-Policy has to block fails the test."""
    blocked = []
    page.on("console", lambda line: "Content Security Policy" in line.text and blocked.append(line.text))
    yield Viewer(page, gateway.url)
    assert blocked == []
