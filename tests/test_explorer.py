"""--explore: what the page holds, and what it does in a real browser."""

import csv
import json
import re
import shutil

import pytest
from support import ALL_KINDS, FIXTURES, checks, rows_of, run, scored

import evalstats
from evalstats import InputError, classify, score
from evalstats.base import limits
from evalstats.render.explorer import explorer_text

HELP = [FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl"]
HOSTILE = [
    '</script><img src="x" onerror="document.title=1">',
    "<!--<script>",
    '=HYPERLINK("x")',
    "a\u202eb",
    "__proto__",
]


def data_in(text):
    return json.loads(re.search(r'(?s)id="data">(.*?)</script>', text)[1])


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_every_kind_has_all_its_rows_as_the_report_counts_them(kind):
    old, new = rows_of(kind, 0), rows_of(kind, 1)
    alone, pair = scored(kind, new, resamples=20), scored(kind, old, new[::-1], resamples=20)
    (data,) = data_in(explorer_text(alone))
    wrong = {item["id"] for item in data["items"] if item["answers"][0][0]["outcome"] not in ("right", "skipped")}
    assert len(data["items"]) == len(new) and wrong == {entry["id"] for entry in alone.mistakes()}
    (data,) = data_in(explorer_text(pair))
    for change in ("fixed", "broke"):
        assert {it["id"] for it in data["items"] if it.get("change") == change} == set(
            getattr(pair.comparisons[0], change)
        )


def test_past_its_size_it_keeps_what_changed_and_what_is_wrong(monkeypatch):
    monkeypatch.setattr(limits, "EXPLORED_BYTES", 10_000)
    old, new = ([row | {"text": "word " * 100} for row in checks([1] * 90 + end)] for end in ([1, 0, 0], [0, 1, 0]))
    (data,) = data_in(explorer_text(score(old, new)))
    assert [item["id"] for item in data["items"]][-3:] == ["90", "91", "92"]
    assert data["leftOut"] == 93 - len(data["items"]) > 70 and not data["leftOutOfInterest"]


def test_the_plain_page_has_no_script_and_the_explorer_overwrites_no_input(tmp_path):
    score(*HELP, why=True, output=tmp_path / "report.html")
    assert not re.search("<script|view=rows", (tmp_path / "report.html").read_text("utf-8"))
    with pytest.raises(InputError, match=r"ends in \.html"):
        score(HELP[0], explore=tmp_path / "new.jsonl")
    assert run("score", HELP[0], "--explore", tmp_path / "a.html", "-o", tmp_path / "a.html")[0] == 2


def test_a_comparison_of_scores_has_both_outputs_only_in_its_mistakes():
    start = "A long opening that both versions share. " * 10
    old, new = (
        [{"id": 1, "question": "What is six times seven?", "output": f"{start}It is {answer}.", "score": answer == 42}]
        for answer in (42, 41)
    )
    report = score(old, new)
    assert "six times seven" in report._repr_html_()
    assert "six times seven" not in report.to_markdown()
    assert "It is 41." not in report._repr_html_()
    (entry,) = report.mistakes()
    assert entry["row"] == new[0] and entry["before"]["row"] == {"output": old[0]["output"], "score": True}


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("no chromium on PATH; install it to test the explorer in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report's explorer. Afterwards, nothing may have gone wrong or been fetched."""
    faults, context = [], browser.new_context(offline=True)
    context.set_default_timeout(20_000)

    def open_page(report, address="#view=rows", width=1200):
        (tmp_path / "page.html").write_text(explorer_text(report), encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
        page.goto((tmp_path / "page.html").as_uri() + address)
        return page

    yield open_page
    context.close()
    assert faults == []


def count(page):
    page.wait_for_selector("#rows:visible")
    return int(page.inner_text("#count").split()[0].replace(",", ""))


def follow(page, selector):
    page.click("#to-report")
    page.click(selector)
    return count(page)


def saved(page, form):
    with page.expect_download() as download:
        page.click(f"#{form}")
    return download.value.path().read_text("utf-8-sig")


def test_from_a_finding_to_its_rows_and_back_by_the_address(opened):
    page = opened(score(*HELP, why=True, by="lang"), "")
    assert follow(page, "text=Show these rows") == 60
    page.click("[data-show=broke]")
    page.keyboard.press("j")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("k")
    assert count(page) == 31 and "q21" in page.inner_text("#item h2")
    assert page.locator("#item .card mark").first.inner_text().startswith("and enter their address")
    page.reload()
    assert count(page) == 31 and "q21" in page.inner_text("#item h2")
    rows = [json.loads(line) for line in saved(page, "jsonl").splitlines()]
    assert len(rows) == 62 and all(row["tokens"] > 3800 and row["(change)"] == "broke" for row in rows)
    assert follow(page, "a:text-is('es')") == score(HELP[0], where="lang=es").systems[0].rows.scored


def test_search_columns_and_order(opened):
    page = opened(score(*HELP))
    page.keyboard.press("/")
    page.keyboard.type("REFUND for")
    assert count(page) == score(HELP[0], where="question~refund").systems[0].rows.scored
    page.click("#filter summary")
    page.select_option("#column", "tokens")
    page.select_option("#operator", ">")
    page.fill("#value", "999")
    page.click("#add")
    assert count(page) == score(HELP[0], where=["question~refund", "tokens>999"]).systems[0].rows.scored
    page.select_option("#sort", "worst change first")
    assert "broke" in page.inner_text(".entry >> nth=0")
    page.fill("#search", "")
    page.click("#chips button")
    page.select_option("#system", "help-old")
    page.click("[data-show=wrong]")
    assert count(page) == 32


def test_a_label_and_a_cell_show_their_rows(opened):
    page = opened(classify(FIXTURES / "preds.jsonl", resamples=20), "")
    assert follow(page, "a[href*='gold=question&pred=bug']") == 2
    assert follow(page, "a[href*='label=docs']") == 2


def test_json_turns_and_attempts(opened):
    chat = [{"role": "user", "content": "Read this"}, {"role": "assistant", "content": [{"text": "Done"}]}]
    answers = ('```json\n{"a": 1, "b": {"c": 3}}\n```', {"a": 1, "b": {"c": 2}})
    rows = [{"id": 1, "input": chat, "gold": {"a": 1, "b": {"c": 2}}, "pred": answer} for answer in answers]
    page = opened(evalstats.structured(rows, repeats=True))
    assert page.locator(".turn").all_inner_texts() == ["user\nRead this", "assistant\nDone"]
    assert page.locator(".fields mark").all_inner_texts() == ["3"] and page.locator(".card .attempt").count() == 2


def test_a_filter_and_an_outcome_hold_for_the_same_attempt(opened):
    rows = [{"id": item, "style": style, "score": style == "long"} for item in range(9) for style in ("terse", "long")]
    page = opened(score(rows, repeats=True, by="style"), "")
    assert follow(page, "a:text-is('long')") == 9 and page.locator("[data-show=wrong]").count() == 0


def test_text_stays_text(opened):
    rows = [{"id": text, text: text, "big": 2**60 + 1, "delta": -1.5, "score": 0} for text in HOSTILE]
    page = opened(score(rows, as_="verdict", by="id"))
    for text in HOSTILE:
        assert text.replace("\u202e", "\\u202e") in page.inner_text("#item h2")
        page.keyboard.press("j")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    table = list(csv.DictReader(saved(page, "csv").splitlines()))
    assert [row["id"] for row in table] == [*HOSTILE[:2], f"'{HOSTILE[2]}", *HOSTILE[3:]]
    assert (table[0]["big"], table[0]["delta"], table[4]["__proto__"]) == (str(2**60 + 1), "-1.5", "__proto__")
    policy = page.get_attribute("meta[http-equiv]", "content")
    assert policy.startswith("default-src 'none'") and re.search(r"script-src 'sha256-[^ ]+';", policy)


def test_a_suite_on_a_phone(opened):
    suite = evalstats.run(FIXTURES / "evals.yaml", baseline=FIXTURES / "baseline")
    page = opened(suite, "#view=rows&eval=triage&show=fixed", width=360)
    assert count(page) == suite.evals["triage"].comparisons[0].fixed_count and not page.is_visible("#item")
    page.click(".entry")
    assert page.locator("#item .card:visible").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click(".close")
    assert not page.is_visible("#item")


def test_a_long_list_draws_only_what_is_in_sight(opened):
    page = opened(score(checks([1, 0] * 2500)))
    page.evaluate("document.getElementById('list').scrollTop = 1e9")
    page.click(".entry:has-text('4999')")
    assert page.locator(".entry").count() < 50 and "4999" in page.inner_text("#item h2")
