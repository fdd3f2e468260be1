"""Takes the README's picture of the explorer, in Chromium: run by `make picture`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import evalstats
from tools.pages import ROOT

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "rows.html"
        evalstats.score(ROOT / "fixtures/help-old.jsonl", ROOT / "fixtures/help-new.jsonl", why=True, explore=path)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 640}, offline=True)
        page.goto(path.as_uri())
        page.click("text=Show these rows")
        page.click("[data-show=broke]")
        page.keyboard.press("j")
        page.keyboard.press("j")
        page.screenshot(path=ROOT / "docs/explorer.png")
