"""Takes the pictures of the explorer and the grading page, in Chromium: run by `make picture`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import evalstats
from tools.pages import ROOT

HELP = [ROOT / "fixtures/help-old.jsonl", ROOT / "fixtures/help-new.jsonl"]


def picture_explorer(page: Page, path: Path) -> None:
    evalstats.score(*HELP, why=True, explore=path)
    page.set_viewport_size({"width": 1200, "height": 700})
    page.goto(path.as_uri())
    page.click("text=Show these rows")
    page.click("[data-show=broke]")
    page.keyboard.type("tcut short\njtc\njtc\n")
    page.evaluate("document.activeElement.blur()")
    page.screenshot(path=ROOT / "docs/explorer.png")


def picture_grading(page: Page, path: Path) -> None:
    """Replies that stop short are failed and tagged, up to the third of them."""
    evalstats.sample(HELP[1], judge="passed", show=["question", "output"], output=path)
    page.set_viewport_size({"width": 1200, "height": 520})
    page.goto(path.as_uri())
    page.keyboard.type("d")
    for keys in ("tcut short\n2", "tc\n2", "tc\nnStops before the steps.\n"):
        while page.inner_text(".card .text").endswith("."):
            page.keyboard.type("1")
        page.keyboard.type(keys)
    page.screenshot(path=ROOT / "docs/grading.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        picture_explorer(browser.new_page(offline=True), Path(folder) / "rows.html")
        picture_grading(browser.new_page(offline=True), Path(folder) / "review.html")
