"""A real browser for the tests of the pages.

TEST_BROWSER=firefox-esr runs them in Firefox, with a Playwright that can drive it: 1.58 can, and 1.66 sends a command
that Firefox 153 lacks.
"""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def browser_context():
    name = os.environ.get("TEST_BROWSER", "chromium")
    if not (path := shutil.which(name)):
        pytest.skip(f"no {name} on PATH; install it to test the pages in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if "firefox" in name:
            browser = playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            browser = playwright.chromium.launch(executable_path=path)
        context = browser.new_context(offline=True)
        context.set_default_timeout(20_000)
        yield context


def watch(page, faults):
    """Collects what goes wrong in a page, and whatever it asks the network for."""
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))


def downloaded(page, button):
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            page.click(button)
        return download.value.path().read_bytes()
    # Playwright sees no downloads in Firefox.
    page.evaluate("void (URL.createObjectURL = blob => { window.savedBlob = blob; return 'blob:none' })")
    page.evaluate("void (HTMLAnchorElement.prototype.click = () => {})")
    page.click(button)
    return bytes(page.evaluate("savedBlob.arrayBuffer().then(buffer => [...new Uint8Array(buffer)])"))
