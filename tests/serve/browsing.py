"""Driving the dashboard in Chromium."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import PATIENCE, Owner
from tests.support import need

expect.set_options(timeout=PATIENCE * 500)


@pytest.fixture(name="page")
def browser_page():
    """The test fails on any exception, dialog or breach of the content security policy."""
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need("chromium"), args=flags)
        page = browser.new_context().new_page()
        page.set_default_timeout(PATIENCE * 500)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
        browser.close()
    assert faults == []


@contextmanager
def opened(page, repo, *flags, env=None):
    with Owner(repo.root, *flags, env=env) as owner:
        page.goto(owner.url)
        yield owner
        assert owner.log == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def row(page, name):
    return page.get_by_role("treeitem").filter(has=page.get_by_text(name, exact=True))


def panel(page, title):
    return page.locator("section").filter(has=page.get_by_role("heading", name=title, exact=True))
