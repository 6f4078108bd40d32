import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the project."""
    if not os.environ.get("NOCIO_TEST_DATA"):
        pytest.skip("NOCIO_TEST_DATA is not set")
    return Path(os.environ["NOCIO_TEST_DATA"]).resolve()


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium: the one on the PATH, or else Playwright's own.

    It closes with each module, because its event loop would be in the way of other tests' `asyncio.run`.
    """
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A tab that lists its console errors in `page.errors`, and what it asks for in `page.requests_made`."""
    tab = browser.new_page(viewport={"width": 1280, "height": 900})
    tab.errors, tab.requests_made = [], []
    tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    tab.on("pageerror", lambda error: tab.errors.append(str(error)))
    tab.on("request", lambda request: tab.requests_made.append(request.url))
    yield tab
    tab.close()
