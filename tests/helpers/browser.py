"""Open a page in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def open_page(path):
    """Yield the page at `path`, which must request nothing else and log no error or warning."""
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not executable:
        pytest.skip("chromium is not on PATH")
    console_messages, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=executable).new_page(offline=True)
        page.on("console", lambda message: console_messages.append(message.text))
        page.on("pageerror", console_messages.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
    assert console_messages == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
