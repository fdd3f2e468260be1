"""The explorer and the static pages, in a real browser. All rows are made up.

One browser and a few pages serve all tests.
"""

import csv
import json
import re
from urllib.parse import parse_qsl, urlencode

import pytest
from browsers import browser_context, downloaded, watch
from support import FIXTURES, KINDS, checks, rows_of, scored, write_rows

import evalstats
from evalstats import classify, score
from evalstats.model.suite_report import SuiteReport
from evalstats.render.explorer import explorer_text
from evalstats.render.html import html_text

PHONE, DESKTOP = 390, 1200
QUICK = {"resamples": 20}
HELP = [FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl"]
HOSTILE = [
    '</script><img src="x" onerror="document.title=1">',
    "<!--<script>",
    '=HYPERLINK("x")',
    "a\u202eb",
    "__proto__",
]
STEPS = "\n".join(f"Step {step}: it is not divisible by {step}." for step in range(2, 60))


def drifted():
    """The old model reasons, and is right. The new one says No at once, and now and then forgets its brackets."""
    old, new = [], []
    for number in range(120):
        gold = "yes" if number % 2 else "No"
        row = {"id": f"n{number}", "question": f"Is {1000 + number} odd?", "gold": gold}
        old_answer = "Yes" if gold == "yes" or number % 4 == 0 else "No"
        old.append(row | {"pred": f"{STEPS}\n[{old_answer}]", "latency": 6 + number % 7})
        new.append(row | {"pred": "No" if number % 20 == 1 else "[No]", "latency": 1 + number % 3})
    rows = [row | {"model": name} for name, own in (("old", old), ("new", new)) for row in own]
    return classify(rows, system="model", extract=r"(?i)\[(yes|no)\]", why=True, **QUICK)


def with_gaps(rows):
    return [row | {"pred": (None, "neither")[place % 2]} if place % 5 == 0 else row for place, row in enumerate(rows)]


def leaderboard():
    answers = {f"model-{number}": "DDB" if number < 11 else "DAB" for number in range(14)}
    rows = [
        {"id": f"q{place}", "model": name, "gold": "AAB"[place], "pred": answer, "topic": "xyx"[place]}
        for name, own in answers.items()
        for place, answer in enumerate(own)
    ]
    return classify(rows, system="model", labels="A,B,D", by="topic", why=True, **QUICK)


def accepted_values():
    gold = [{"play": {"artist": ["Ada", "ADA B"], "minutes": [20], "loud": ["", True]}}, {"stop": {"now": [True]}}]
    answers = ["[stop(now=True), play(artist='ada', minutes=20)]", "[stop(now=True), play(artist='Ada', minutes='20')]"]
    rows = [{"id": place, "gold": gold, "pred": answer} for place, answer in enumerate(answers)]
    return evalstats.tools(rows, alternatives=True, ignore_case=True, **QUICK)


def reports():
    chat = [{"role": "user", "content": "Read this"}, {"role": "assistant", "content": [{"text": "Done"}]}]
    replies = ('```json\n{"a": 1, "b": {"c": 3}}\n```', {"a": 1, "b": {"c": 2}})
    attempts = [{"id": 1, "input": chat, "gold": {"a": 1, "b": {"c": 2}}, "pred": reply} for reply in replies]
    styles = [
        {"id": item, "style": style, "score": style == "long"} for item in range(9) for style in ("terse", "long")
    ]
    hostile = [{"id": text, text: text, "big": 2**60 + 1, "delta": -1.5, "score": 0} for text in HOSTILE]
    notes = [
        {"id": "a", "score": 1, "note": "order 7.", "meta": {"coupon": "x"}, "topics": ["ux", "api"], "size": 10},
        {"id": "b", "score": 0, "note": "order 17", "meta": {"plan": "x"}, "topics": ["api"], "size": 9},
        {"id": "c", "score": 1, "note": "order 7.5", "meta": {}, "topics": ["uxd"], "size": None},
    ]
    many = [{"gold": f"label-{place % 16}", "pred": f"label-{place % 15}"} for place in range(32)]
    repeated = [row | {"id": row["id"][:2]} for row in rows_of("checks")]
    labels_twice = with_gaps(rows_of("classify")) + rows_of("classify", 1)
    return {
        "drift": drifted(),
        "help": score(*HELP, why=True, by="lang", **QUICK),
        "preds": classify(FIXTURES / "preds.jsonl", **QUICK),
        "skip": classify(with_gaps(rows_of("classify")), invalid="skip", by="topic", **QUICK),
        "counted": classify([row | {"n": 3} for row in rows_of("classify")], count="n", by="topic", **QUICK),
        "twice": classify(labels_twice, repeats=True, by="topic", **QUICK),
        "repeated": score(repeated, repeats=True, **QUICK),
        "board": leaderboard(),
        "calls": evalstats.tools(FIXTURES / "calls.jsonl", **QUICK),
        "accepted": accepted_values(),
        "orders": evalstats.structured(FIXTURES / "extractions.jsonl", schema=FIXTURES / "order.schema.json", **QUICK),
        "invoices": evalstats.structured(FIXTURES / "invoices.jsonl", match="items=sku", compare="day=date", **QUICK),
        "tickets": evalstats.tags(FIXTURES / "tickets.jsonl", **QUICK),
        "attempts": evalstats.structured(attempts, repeats=True, **QUICK),
        "styles": score(styles, repeats=True, by="style", **QUICK),
        "hostile": score(hostile, as_="verdict", by="id", **QUICK),
        "notes": score(notes, **QUICK),
        "many": classify(many, **QUICK),
        "long": score(checks([1, 0] * 1000), **QUICK),
        **{f"kind-{kind}": scored(kind, rows_of(kind, size=18), by="topic", **QUICK) for kind in KINDS},
    }


def slid_suite(folder):
    """Each run breaks three more items: too few to fail against the last save, but not against the reference."""
    evals = {
        "fine": {"kind": "score", "input": "fine.jsonl"},
        "slides": {"kind": "classify", "input": "slides.jsonl", "no-regression": True, "require": "rows.missing<=0"},
    }
    (folder / "evals.yaml").write_text(json.dumps({"version": 1, "evals": evals}))
    write_rows(folder / "fine.jsonl", checks([1, 0, 1]))
    for run in range(3):
        answers = ["b"] * 3 * run + ["a"] * (40 - 3 * run)
        rows = [
            {"id": f"s{place}", "question": f"Ticket number {place}", "model": f"v{run}", "gold": "a", "pred": answer}
            for place, answer in enumerate(answers)
        ]
        rows.append({"id": "last", "question": "The end", "model": f"v{run}", "gold": "b", "pred": "b"})
        if run == 2:
            rows[5]["pred"] = None
        write_rows(folder / "slides.jsonl", rows)
        suite = evalstats.run(folder / "evals.yaml", save=folder / "base")
    return suite


def long_history(folder):
    """The history of the fixtures, with labels that are too long for a terminal."""
    for path in (FIXTURES / "history").glob("*.json"):
        stored = json.loads(path.read_text())
        stored["label"] += " with the shorter system prompt and the new retriever"
        (folder / path.name).write_text(json.dumps(stored))
    return evalstats.history(folder)


@pytest.fixture(scope="module")
def context():
    with browser_context() as context:
        yield context


@pytest.fixture(scope="module")
def tabs(context, tmp_path_factory):
    """Each page is made and loaded once, when a test first asks for it."""
    makers = {
        "evals": lambda _: explorer_text(SuiteReport(reports())),
        "suite": lambda folder: explorer_text(slid_suite(folder)),
        "static": lambda _: html_text(drifted()),
        "history": lambda folder: html_text(long_history(folder)),
    }
    pages, faults = {}, []

    def tab(name):
        if name not in pages:
            folder = tmp_path_factory.mktemp(name)
            (folder / "page.html").write_text(makers[name](folder), encoding="utf-8")
            pages[name] = page = context.new_page()
            watch(page, faults)
            page.goto((folder / "page.html").as_uri())
        return pages[name]

    return tab, faults


GO = """address => new Promise(done => {
  if (location.hash === address) return done();
  addEventListener("hashchange", () => done(), {once: true});
  location.hash = address;
})"""


@pytest.fixture
def opened(tabs):
    """Opens a page, on the rows of an eval if one is named. Afterwards, nothing may have gone wrong or been fetched."""
    tab, faults = tabs

    def open_page(name=None, page="evals", width=DESKTOP, **view):
        page = tab(page)
        page.bring_to_front()
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("document.activeElement.blur()")
        page.evaluate(GO, "#" + urlencode({"view": "rows", "eval": name, **view} if name else {"view": "report"}))
        page.evaluate("document.querySelectorAll('#report details').forEach(details => { details.open = true })")
        return page

    yield open_page
    found, faults[:] = list(faults), []
    assert found == []


def count(page):
    page.wait_for_selector("#rows:visible")
    return int(page.inner_text("#count").split()[0].replace(",", ""))


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def ids(page):
    return texts(page, ".entry .id")


def shows(page):
    return {text.rpartition(" ")[0]: int(text.split()[-1]) for text in texts(page, "#show button")}


def saved(page, form):
    return downloaded(page, f"#{form}").decode("utf-8-sig")


def is_in_view(page, selector):
    box, size = page.locator(selector).first.bounding_box(), page.viewport_size
    return min(box["x"], box["y"]) >= 0 and box["x"] + box["width"] <= size["width"] and box["y"] < size["height"]


def marks_by_item(page):
    found = {}
    for name in ids(page):
        found[name] = texts(page, "#item mark")
        page.keyboard.press("j")
    return found


def test_only_the_wrong_parts_of_calls_are_marked(opened):
    marks = {name: found for name, found in marks_by_item(opened("calls")).items() if found}
    assert marks == {
        "call-5": ["(none)", "refund"],
        "call-6": ["20"],
        "call-8": ["weather"],
        "call-9": ['"quito"'],
        "call-10": ["(none)"],
    }


def test_calls_are_paired_and_marked_under_the_runs_options(opened):
    page = opened("accepted")
    assert marks_by_item(page) == {"0": [], "1": ['"20"']}
    assert texts(page, ".compared tr:has(mark) > *") == ["minutes", "20", '"20"']
    assert texts(page, ".compared tr:has-text('artist') td") == ['"Ada" or "ADA B"', '"Ada"']


def test_fields_are_marked_under_the_runs_options(opened):
    assert marks_by_item(opened("invoices"))["inv-2"] == ['"$1,250.00"']


def test_on_a_phone_the_wrong_argument_is_on_the_first_screen(opened):
    page = opened("accepted", width=PHONE, show="wrong")
    assert texts(page, ".entry .gist") == ["minutes"]
    page.click(".entry")
    assert is_in_view(page, "#item mark")


def test_gold_that_a_search_unfolds_stands_below_the_answer(opened):
    page = opened("accepted", width=PHONE, search="ADA B", open="1")
    assert page.locator(".gold").bounding_box()["y"] > page.locator(".card").bounding_box()["y"]


def test_an_answer_says_what_was_read_or_why_nothing_was(opened):
    page = opened("drift", open="n1")
    assert texts(page, ".card .read") == ["read as yes"]
    assert texts(page, ".card .remark") == ["Unmatched: the pattern of --extract found nothing."]
    assert texts(page, "#item mark") == []


def test_skipped_answers_are_not_wrong(opened):
    page = opened("skip", show="skipped")
    rows = [row for place, row in enumerate(rows_of("classify")) if place % 5]
    assert shows(page)["wrong"] == sum(row["gold"] != row["pred"].lower() for row in rows)
    assert shows(page)["skipped"] == 8
    assert texts(page, ".remark") == ["Missing: the row holds no answer.", "Not scored: --invalid skip leaves it out."]


def test_a_filter_on_one_systems_answer_leaves_the_other_in_right_in_all(opened):
    page = opened("drift", where="latency\n>\n5")
    assert shows(page) == shows(opened("drift"))


def test_a_filter_and_an_outcome_hold_for_the_same_attempt(opened):
    assert shows(opened("styles", by="style", slice="long")) == {"all": 9, "right": 9}


FOLLOW_EVERY_LINK = """async () => {
  // Browsers limit how often a page may change its address, so the page is given each link's in place of its own.
  const [Real, found] = [URLSearchParams, []];
  let address = "";
  window.URLSearchParams = function (given) {
    return new Real(given === location.hash.slice(1) ? address.slice(1) : given);
  };
  for (const link of document.querySelectorAll('#report a[href^="#view=rows"]')) {
    const holder = link.closest("td, dd");
    const around = link.matches(".to-rows") ? holder.previousElementSibling.textContent + holder.textContent : "";
    address = link.getAttribute("href");
    dispatchEvent(new Event("hashchange"));
    const said = id => document.getElementById(id).textContent;
    found.push([address, link.textContent, around, said("count"), said("difference")]);
  }
  window.URLSearchParams = Real;
  dispatchEvent(new Event("hashchange"));
  return found;
}"""


def numbers_in(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


@pytest.mark.parametrize("name", ["evals", "suite"])
def test_a_number_opens_that_many_rows_or_the_view_says_how_they_differ(opened, name):
    page = opened(page=name)
    links, broken, explained = page.evaluate(FOLLOW_EVERY_LINK), [], set()
    for address, text, sentence, status, difference in links:
        view, listed = dict(parse_qsl(address[1:])), numbers_in(status)[0]
        is_count = re.fullmatch(r"[\d,]+(/[\d,]+| \w+)?", text) and not {text} & {view.get("slice"), view.get("gold")}
        if is_count and text != view.get("open"):
            clicked = numbers_in(text)[-1]
        elif "count" in view:
            clicked = int(view["count"])
            broken += [address] if sentence and clicked not in numbers_in(sentence) else []
        else:
            clicked = listed
        is_explained = numbers_in(difference) == [clicked, listed] and "is not a count" not in difference
        explained |= {re.sub(r"[\d,]+|(?<=item)s|(?<=row)s", "", difference)}
        if not listed or not (is_explained if clicked != listed else not difference):
            broken.append((address, text, status, difference))
    assert broken == []
    assert len(links) > (300 if name == "evals" else 10)
    assert len(explained) == (4 if name == "evals" else 1)


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("#eval-preds a:text-is('8/9')", 9),
        ("#eval-preds a[href*='gold=question&pred=bug']", 2),
        ("#eval-help dd:has-text('tokens is over') a", 60),
        ("#eval-help dd:has-text('In 29 of the 37') a", 29),
        ("#eval-orders section:has-text('Fields, weakest') a[href*='unparsed']", 1),
        ("#eval-orders section:has-text('Schema violations') a", 2),
        ("#eval-calls tr:has-text('have wrong arguments') a", 2),
    ],
)
def test_a_click_in_the_report_opens_its_rows(opened, link, expected):
    page = opened()
    page.locator(link).first.click()
    assert count(page) == expected


def test_a_baselines_rows_hold_only_what_it_kept(opened):
    page = opened("slides", page="suite", show="broke")
    rows = list(csv.DictReader(saved(page, "csv").splitlines()))
    assert [(row["model"], row["question"]) for row in rows[:2]] == [("", ""), ("v2", "Ticket number 3")]
    assert "didn't store question, model. List them under the eval's key keep" in page.inner_text(".unkept")
    assert "Ticket number 3" in page.inner_text("#item .text")


def test_a_suite_opens_on_the_eval_that_failed(opened):
    page = opened(page="suite")
    page.evaluate(GO, "#view=rows")
    assert page.input_value("#eval") == "slides"


def test_a_suites_counts_and_failures_are_links(opened):
    page = opened(page="suite")
    page.click("td a:text-is('3 broke')")
    assert ids(page) == ["s3", "s4", "s5"]
    page.click("#to-report")
    page.click("section:has(> h2:text-is('What failed')) dd:has-text('rows.missing') a")
    assert count(page) == 1
    page.click("#to-report")
    page.click("section:has(> h2:text-is('What failed')) dd:has-text('no regression') a")
    assert count(page) == 6
    assert texts(page, ".card h3") == ["reference\nright", "slides\nwrong"]


@pytest.mark.parametrize("way_back", ["history.back()", "document.getElementById('close').click()"])
def test_back_from_an_item_returns_to_the_list_at_the_same_place(opened, way_back):
    page = opened("long", width=PHONE, show="wrong")
    page.evaluate("document.getElementById('list').scrollTop = 5800")
    page.click(".entry:has(.id:text-is('205'))")
    place = page.evaluate("document.getElementById('list').scrollTop")
    for _ in range(12):
        page.keyboard.press("j")
    page.evaluate(way_back)
    page.wait_for_selector("#item", state="hidden")
    assert count(page) == 1000
    assert page.evaluate("document.getElementById('list').scrollTop") == place > 5000


def test_a_long_list_draws_only_what_is_in_sight(opened):
    page = opened("long")
    page.evaluate("document.getElementById('list').scrollTop = 1e9")
    page.click(".entry:has-text('1999')")
    assert page.locator(".entry").count() < 50
    assert "1999" in page.inner_text("#item h2")


def test_focus_survives_next(opened):
    page = opened("drift", open="n0")
    page.focus("#next")
    for _ in range(3):
        page.keyboard.press("Enter")
    assert "n3" in page.inner_text("#item h2")


def test_a_long_reply_is_folded_with_its_end_in_view_and_page_down_scrolls_it(opened):
    page = opened("drift", open="n3")
    reply = page.locator(".card .text").first
    assert reply.inner_text().endswith("[Yes]")
    assert "Step 30" not in reply.inner_text()
    page.click(".fold")
    assert reply.inner_text() == f"{STEPS}\n[Yes]"
    page.focus("#list")
    page.keyboard.press("PageDown")
    assert page.evaluate("document.getElementById('item').scrollTop") > 300


def test_the_address_holds_the_view(opened):
    page = opened("notes", show="right")
    page.keyboard.press("j")
    page.reload()
    assert count(page) == 2
    assert page.inner_text("#item h2").strip() == "id c"


@pytest.mark.parametrize(("search", "found"), [("7", ["a"]), ("ORDER 1", []), ("coupon", ["a"]), ("topics", [])])
def test_search_takes_numbers_as_words_and_looks_in_keys(opened, search, found):
    page = opened("notes")
    page.keyboard.press("/")
    page.keyboard.type(search)
    assert ids(page) == found
    assert texts(page, "#item mark.found") == [search] * len(found)


def test_search_follows_the_system_and_unfolds_what_it_found(opened):
    assert count(opened("drift", search="Step 30", system="new")) == 0
    page = opened("drift", search="Step 30", system="old")
    assert count(page) == 120
    assert texts(page, "#item mark.found") == ["Step 30"]
    assert texts(page, "#entry-0 mark.found") == ["Step 30"]


def add_filter(page, column, operator, value):
    page.click("#filter summary")
    page.select_option("#column", column)
    page.select_option("#operator", operator)
    page.fill("#value", value)
    page.click("#add")


def test_filters_see_labels_as_they_were_read(opened):
    page = opened("drift", system="old")
    add_filter(page, "pred", "is", "no")
    assert count(page) == 30
    page.click("#chips button")
    assert count(page) == 120


def test_filters_see_a_lists_members(opened):
    page = opened("notes")
    add_filter(page, "topics", "is", "ux")
    assert ids(page) == ["a"]
    assert ids(opened("notes", where="topics\nis not\nux")) == ["b", "c"]


@pytest.mark.parametrize(("order", "expected"), [("up:size", "bac"), ("down:size", "abc"), ("up:note", "acb")])
def test_any_column_sorts(opened, order, expected):
    page = opened("notes")
    page.select_option("#sort", order)
    assert "".join(ids(page)) == expected


def test_many_systems_answers_are_a_tally_on_one_screen(opened):
    page = opened("board", width=PHONE, open="q1")
    assert texts(page, ".tally h3") == ["D: 11\nwrong", "A: 3\nright"]
    assert is_in_view(page, ".gold")
    assert is_in_view(page, ".tally li:last-child")


def test_the_ranking_comes_before_the_suspects(opened):
    titles = texts(opened(), "#eval-board h2")
    assert titles.index("accuracy by topic") < titles.index("Gold to review, likeliest first")


def test_json_turns_and_attempts(opened):
    page = opened("attempts")
    assert texts(page, ".turn") == ["user\nRead this", "assistant\nDone"]
    assert texts(page, ".compared mark") == ["3"]
    assert page.locator(".card .attempt").count() == 2


def test_text_stays_text(opened):
    page = opened("hostile")
    for text in HOSTILE:
        assert text.replace("\u202e", "\\u202e") in page.inner_text("#item h2")
        page.keyboard.press("j")
    table = list(csv.DictReader(saved(page, "csv").splitlines()))
    assert [row["id"] for row in table] == [*HOSTILE[:2], f"'{HOSTILE[2]}", *HOSTILE[3:]]
    assert (table[0]["big"], table[0]["delta"], table[4]["__proto__"]) == (str(2**60 + 1), "-1.5", "__proto__")
    assert texts(opened("hostile", search='<img src="x"'), "#item h2 mark") == ['<img src="x"']
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert re.match(
        r"default-src 'none';.* script-src 'sha256-[^ ]+';", page.get_attribute("meta[http-equiv]", "content")
    )


OFF_THE_SCREEN = """() => [...document.querySelectorAll("td, .outcome")]
  .filter(cell => /^(worse|better|inconclusive|unchanged|stepped down|broke|wrong|right)$/.test(cell.textContent))
  .filter(cell => cell.getClientRects().length).map(cell => cell.getBoundingClientRect().right > innerWidth)"""
BROKEN_WORDS = """() => {
  const broken = [];
  for (const heading of document.querySelectorAll("h1, h2, h3, h4, summary")) {
    const walker = document.createTreeWalker(heading, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
      }
    }
  }
  return broken;
}"""


@pytest.mark.parametrize(
    "where",
    [{}, {"page": "suite"}, {"page": "static"}, {"page": "history"}, {"name": "calls", "open": "call-10"}],
    ids=str,
)
def test_on_a_phone_verdicts_are_on_the_screen_and_headings_keep_their_words(opened, where):
    page = opened(width=PHONE, **where)
    assert set(page.evaluate(OFF_THE_SCREEN)) == {False}
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def test_on_a_phone_a_matrix_keeps_its_labels_in_view(opened):
    page = opened(width=PHONE)
    matrix = page.locator("#eval-many .has-matrix")
    assert matrix.evaluate(
        "box => { box.scrollIntoView({block: 'center'}); box.scrollTo(999, 999); return box.scrollLeft }"
    )
    assert is_in_view(page, "#eval-many .matrix tbody tr:last-child td")
    assert is_in_view(page, "#eval-many .matrix th:last-child")


def test_on_a_phone_the_first_screen_says_that_one_answer_took_over(opened):
    page = opened(page="static", width=PHONE)
    assert is_in_view(page, """header p:has-text('new nearly always answers "No": 114 of 120 times.')""")


def test_examples_show_line_breaks_what_was_read_and_a_replys_end(opened):
    page = opened(page="static")
    row = "section:has(h2:text-is('Items that broke')) tbody tr:nth-child(2)"
    assert page.inner_text(f"{row} [data-title=before]").endswith("divisible by 59.\n[Yes]")
    assert texts(page, f"{row} [data-title$='read as']") == ["yes", "No"]


def test_findings_have_units_and_no_mirror_image(opened):
    page = opened(page="static")
    assert texts(page, "section:has(h2:text-is('Where it changed')) dd") == [
        'Where gold is "yes", accuracy fell from 100% to 0%. Of these 60 items, 60 broke and 0 were fixed. '
        "On the other items it rose by 50.0 points. See ids n1, n3, n5, or all with --where gold=yes"
    ]
    length = len(f"{STEPS}\n[Yes]")
    assert f"is typically 4 characters. Before, it was {length:,} characters." in page.inner_text("article")


def test_the_historys_chart_marks_and_names_the_run_that_dropped(opened):
    page = opened(page="history", width=PHONE)
    chart = page.locator(".timeline").first
    line, dot = (chart.locator(shape).bounding_box() for shape in (".change line", "circle >> nth=8"))
    assert line["x"] + line["width"] / 2 == pytest.approx(dot["x"] + dot["width"] / 2, abs=1)
    assert chart.locator(".change text").text_content() == "run 9"
    assert "at run 9 (v1.8 with the shorter system prompt and the new retriever)" in page.inner_text(".over-time + p")


def test_the_historys_lists_and_labels_are_whole(opened):
    page = opened(page="history")
    assert not re.search(r"…|\d more", page.inner_text("article"))
    assert page.locator("section:has(h2:text-is('Runs')) tbody tr").count() == 14
