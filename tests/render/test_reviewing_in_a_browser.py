"""Grading in the page that `sample` writes, and reviewing in the explorer. All rows are made up."""

import csv
import io
import json
import re

import pytest
from browsers import browser_context, downloaded, watch
from support import write_rows

import evalstats
from evalstats.render.explorer import explorer_text
from evalstats.render.grading_page import grading_page_text
from evalstats.render.grading_sheet import BlankSheet, Line

QUICK = {"resamples": 20}
MARKUP = '</script><img src="x" onerror="document.title=1">'
CHAT = [{"role": "user", "content": "أين فاتورتي؟"}, {"role": "assistant", "content": "هنا"}]
LINES = [
    Line(["007"], [MARKUP, '=1+1; "two"\nlines, café'], "v1 a"),
    Line(["b"], [CHAT, "One reply."], "v1 a"),
    Line(["b"], [CHAT, "Another reply."], "v1 a"),
    Line(["c\n"], ["Long?", "word " * 2000 + "x" * 300], "v1 a"),
]
FULL_STORAGE = "void (Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') })"
WARNS_ON_LEAVING = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"


def blank_sheet(answer="human", choices=("pass", "fail"), lines=LINES):
    return BlankSheet("review.csv", ["id"], ["question", "output"], answer, list(choices), lines)


@pytest.fixture(scope="module")
def tab():
    with browser_context() as context:
        page, faults = context.new_page(), []
        watch(page, faults)
        yield page, faults


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a page's text. Afterwards, nothing may have gone wrong or been fetched."""
    page, faults = tab

    def open_page(text, address=""):
        path = tmp_path / f"page-{len(list(tmp_path.glob('*.html')))}.html"
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    page.evaluate("localStorage.clear()")
    found, faults[:] = list(faults), []
    assert found == []


@pytest.fixture
def grading(opened):
    return opened(grading_page_text(blank_sheet()))


def table_in(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def saved(page, *columns):
    header, *rows = table_in(downloaded(page, "#save-sheet"))
    return [tuple(row[header.index(name)] for name in columns) for row in rows]


def saved_to(page, path):
    path.write_bytes(downloaded(page, "#save-sheet"))
    return path


def as_csv(table, encoding="utf-8-sig", delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(table)
    return text.getvalue().encode(encoding)


def load(page, data, answer=None):
    """Returns what the page says. `answer` is the button to press when it asks whose cells count."""
    page.evaluate("document.getElementById('message').replaceChildren()")
    page.set_input_files("#sheet-file", {"name": "in.csv", "mimeType": "text/csv", "buffer": data})
    if answer:
        page.click(f"#conflict button:text-is({json.dumps(answer)})")
    return page.inner_text("#message span")


def filled(sheet, *grades):
    rows = [list(row) for row in sheet.text_rows()]
    for row, grade in zip(rows, grades, strict=False):
        row[3] = grade
    return [sheet.header, *rows]


def test_keys_fill_in_the_sheet_and_leave_the_rest_as_sample_wrote_it(grading):
    grading.keyboard.type("tcut short\nn-1 for 2, x and d\n2tC\ntnew,\n1e=so-so\nx")
    data = downloaded(grading, "#save-sheet")
    expected = filled(blank_sheet())
    expected[1][3:7] = ["fail", "", "cut short", "'-1 for 2, x and d"]
    expected[2][3:7] = ["pass", "", "cut short, new", ""]
    expected[3][3] = "'=so-so"
    expected[4][4] = "yes"
    assert table_in(data) == expected
    assert re.match(rb"\xef\xbb\xbfid,[a-z,]*,drawn\r\n", data)
    assert "--review review.csv" in grading.inner_text("#message")
    assert grading.inner_text("#progress") == "4 of 4 done, 1 dropped"


def test_deferred_items_come_round_again_and_undo_goes_back(grading):
    grading.keyboard.type("d1d1")
    assert grading.inner_text("#place") == "Item 1"
    assert saved(grading, "deferred") == [("yes",), ("",), ("yes",), ("",)]
    grading.keyboard.type("2")
    assert grading.inner_text("#place") == "Item 3"
    grading.keyboard.type("uu")
    assert grading.inner_text("#place") == "Item 4"
    assert grading.inner_text("#progress") == "1 of 4 done, 2 deferred"
    assert grading.inner_text("#unsaved") == "1 change not saved"


def test_no_stray_key_grades_an_item(grading):
    grading.keyboard.press("Control+1")
    grading.keyboard.press("Meta+x")
    assert grading.inner_text("#progress") == "0 of 4 done"
    for _ in range(3):
        grading.keyboard.down("1")
    grading.keyboard.up("1")
    grading.click(".choice")
    grading.keyboard.press("Space")
    assert grading.inner_text("#progress") == "2 of 4 done"


def test_a_level_is_its_own_key_and_gold_is_for_both_rows_of_an_item(opened):
    page = opened(grading_page_text(blank_sheet("gold", map(str, range(11)))))
    assert page.locator(".choice kbd").all_inner_texts() == list("0123456789a")
    page.keyboard.type("0a3")
    assert saved(page, "gold") == [("0",), ("10",), ("10",), ("3",)]


def test_without_choices_answers_are_typed_one_after_another(opened):
    page = opened(grading_page_text(blank_sheet("gold", [])))
    page.keyboard.type("dux 1\ntwo\n")
    assert saved(page, "gold", "drop") == [("dux 1", ""), ("two", ""), ("two", ""), ("", "")]


def test_renaming_a_tag_onto_another_merges_them(grading):
    grading.keyboard.type("trude,Tone\n1trude\n1ttone,long\n")
    grading.click("#rename")
    grading.fill("#tag-names input >> nth=1", "TONE")
    grading.keyboard.press("Enter")
    assert saved(grading, "tags") == [("TONE",), ("TONE",), ("TONE, long",), ("",)]
    grading.keyboard.type("u")
    assert saved(grading, "tags") == [("rude, Tone",), ("rude",), ("Tone, long",), ("",)]


def test_work_survives_a_reload_and_a_second_tab_and_stays_out_of_another_draw(grading, opened):
    other = grading.context.new_page()
    other.goto(grading.url)
    other.keyboard.type("jjj2")
    grading.bring_to_front()
    grading.keyboard.type("1nhalf a no")
    other.wait_for_selector("#unsaved:text-is('3 changes not saved')", state="attached")
    other.close()
    assert not grading.evaluate(WARNS_ON_LEAVING)
    grading.reload()
    assert grading.inner_text("#place") == "Item 2"
    assert saved(grading, "human", "note") == [("pass", ""), ("", "half a no"), ("", ""), ("fail", "")]
    grading.reload()
    assert grading.inner_text("#unsaved") == "All saved"
    assert opened(grading_page_text(blank_sheet(lines=LINES[:3]))).inner_text("#progress") == "0 of 3 done"


@pytest.mark.parametrize("is_refused", [True, False])
def test_without_storage_the_page_says_so_and_warns_until_the_sheet_is_saved(grading, is_refused):
    page = grading.context.new_page()
    refusal = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError') }})"
    page.add_init_script(refusal if is_refused else FULL_STORAGE)
    page.goto(grading.url)
    assert page.is_visible("#unstored") == is_refused
    page.keyboard.type("2")
    assert page.is_visible("#unstored")
    assert page.evaluate(WARNS_ON_LEAVING)
    assert saved(page, "human")[0] == ("fail",)
    assert not page.evaluate(WARNS_ON_LEAVING)
    page.close()


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ";"), ("cp1252", ","), ("utf-16", "\t")])
def test_a_sheet_loads_after_a_spreadsheet(opened, encoding, delimiter):
    sheet = blank_sheet(choices=["true", "false"], lines=[line._replace(cells=["Q", line.cells[1]]) for line in LINES])
    header, *rows = filled(sheet, "TRUE", "FALSE", "'=odd")
    rows[0][5:7] = ["a; A ,b", "one\r\ntwo"]
    rows = [[cell.replace('"\nlines', '"\r\nlines') for cell in row] for row in reversed(rows)]
    page = opened(grading_page_text(sheet))
    assert load(page, as_csv([header, *rows, [""] * 8], encoding, delimiter)) == "Loaded in.csv."
    assert page.inner_text("#unsaved") == "All saved"
    expected = filled(sheet, "true", "false", "'=odd")
    expected[1][5:7] = ["a, b", "one\ntwo"]
    assert table_in(downloaded(page, "#save-sheet")) == expected


def test_a_sheet_that_is_not_this_draws_is_refused(grading):
    data = as_csv(filled(blank_sheet(), "pass", "pass"))
    causes = {
        data.replace(b"v1 a", b"v1 b"): "row 2 (007) is from another draw",
        data.replace(b"[id]b", b"[id]z"): "row 3 (z) is from another draw",
        data.replace(b"human", b"gold"): "has no column human",
        data.replace(b"pass,,", b"pass,perhaps,"): 'row 2 has "perhaps" for drop',
        data[: data.index(b"lines")]: "row 2 has a quote that isn't closed",
        b"PK\x03\x04": "it is a workbook",
        b"": "has no column id",
    }
    for wrong, cause in causes.items():
        assert cause in load(grading, wrong)
    assert grading.inner_text("#progress") == "0 of 4 done"
    assert "the reply is not the one in this page: 1 row" in load(grading, data.replace(b"One reply", b"A new reply"))
    assert saved(grading, "human") == [("pass",), ("",), ("",), ("",)]


def test_loading_asks_before_it_overwrites_work(grading):
    data = as_csv(filled(blank_sheet(), "pass", "pass"))
    grading.keyboard.type("2")
    load(grading, data, "Cancel")
    assert grading.inner_text("#progress") == "1 of 4 done"
    load(grading, data, "Keep my work")
    assert grading.inner_text("#unsaved") == "1 change not saved"
    assert saved(grading, "human")[:2] == [("fail",), ("pass",)]
    load(grading, data, "Take the sheet's")
    assert saved(grading, "human")[:2] == [("pass",), ("pass",)]


def test_on_a_phone_text_stays_text_and_the_verdicts_stay_in_reach(grading):
    grading.set_viewport_size({"width": 390, "height": 700})
    assert MARKUP in grading.inner_text("#item")
    grading.keyboard.type("j")
    assert grading.locator(".turn").all_inner_texts() == ["user\nأين فاتورتي؟", "assistant\nهنا"]
    grading.keyboard.type("jj")
    assert grading.inner_text(".card .text") == LINES[3].cells[1]
    assert grading.locator(".choice").first.bounding_box()["y"] < 700
    assert grading.evaluate("document.documentElement.scrollWidth") <= 390
    grading.set_viewport_size({"width": 1200, "height": 800})


def labelled(answers):
    """Gold is always bug."""
    return [
        {"id": f"0{place}", "text": f"Ticket {place}", "gold": "bug", "pred": answer}
        for place, answer in enumerate(answers)
    ] + [{"id": "last", "text": "The end", "gold": "docs", "pred": "docs"}]


def test_the_explorer_saves_only_what_was_touched_and_loads_it_again(opened):
    old, new = labelled(["bug", "bug", "bug", "bug"]), labelled(["docs", "docs", "bug", "=bug"])
    report = evalstats.classify({"old": old, "new": new}, labels="bug,docs", **QUICK)
    page = opened(explorer_text(report), "#view=rows")
    page.click(".choice:has-text('docs')")
    page.fill(".tag >> nth=0", "lucky")
    page.keyboard.type("\ntvague\njxjgbug\njnodd j\n")
    page.reload()
    assert page.locator(".reviewed").all_inner_texts() == ["other gold, lucky, vague", "dropped", "note"]
    data = downloaded(page, "#save-sheet")
    assert table_in(data) == [
        ["id", "text", "pred", "system", "gold", "drop", "tags", "note", "drawn"],
        ["[id]00", "Ticket 0", "bug", "old", "docs", "", "lucky", "", "v1 picked"],
        ["[id]00", "Ticket 0", "docs", "new", "docs", "", "vague", "", "v1 picked"],
        ["[id]01", "Ticket 1", "docs", "new", "", "yes", "", "", "v1 picked"],
        ["[id]03", "Ticket 3", "'=bug", "new", "", "", "", "odd j", "v1 picked"],
    ]
    assert "--review reviewed.csv" in page.inner_text("#message")
    page.evaluate("localStorage.clear()")
    page.reload()
    assert "is from a draw by sample" in load(page, data.replace(b"picked", b"random"))
    assert load(page, data) == "Loaded in.csv."
    assert downloaded(page, "#save-sheet") == data


def test_rows_about_other_items_or_replies_are_not_shown_and_not_lost(opened):
    page = opened(explorer_text(evalstats.classify(labelled(["bug", "bug"]), **QUICK)), "#view=rows")
    rows = [["00", "docs", "docs", "", "stale"], ["gone", "bug", "", "yes", ""]]
    assert "2 rows about other items" in load(page, as_csv([["id", "pred", "gold", "drop", "tags"], *rows]))
    assert page.locator(".reviewed").all_inner_texts() == ["other gold"]
    assert saved(page, "id", "pred", "gold", "drop", "tags") == [
        ("[id]00", "bug", "docs", "", ""),
        ("[id]00", "docs", "", "", "stale"),
        ("[id]gone", "bug", "", "yes", ""),
    ]


def test_each_eval_of_a_suite_has_its_own_sheet_and_none_for_the_baseline(opened, tmp_path):
    evals = {name: {"kind": "classify", "input": f"{name}.jsonl"} for name in ("one", "two", "unnamed")}
    (tmp_path / "evals.yaml").write_text(json.dumps({"version": 1, "evals": evals}))
    for name in ("one", "two"):
        write_rows(tmp_path / f"{name}.jsonl", labelled(["bug", "docs"]))
    write_rows(tmp_path / "unnamed.jsonl", [{"gold": "a", "pred": "a"}, {"gold": "b", "pred": "a"}])
    evalstats.run(tmp_path / "evals.yaml", save=tmp_path / "base")
    page = opened(
        explorer_text(evalstats.run(tmp_path / "evals.yaml", baseline=tmp_path / "base")), "#view=rows&eval=one"
    )
    assert page.locator(".card").evaluate_all("cards => cards.map(card => !!card.querySelector('.tag'))") == [
        False,
        True,
    ]
    page.keyboard.type("x")
    assert table_in(downloaded(page, "#save-sheet"))[0][:4] == ["id", "text", "pred", "gold"]
    assert "--review one-reviewed.csv" in page.inner_text("#message")
    page.select_option("#eval", "two")
    page.wait_for_selector(".reviewed", state="detached")
    page.select_option("#eval", "unnamed")
    assert "give the rows ids" in page.inner_text(".needs-ids")
    assert page.locator("#sheet:visible, .review").count() == 0


ODD_IDS = ["007", "1-2", "=a", "tab\there", "é/ü", "12"]
ODD_REPLIES = ['=1+1, "so"', "a\tb\r\nc\x00\u202e", {"2": 1.0, "1": [2**60 + 1, None]}, "", -1.0, "\ud83d half"]


def test_gold_from_the_grading_page_is_scored(opened, tmp_path):
    rows = [{"id": name, "question": f"Ticket {place}?", "output": "bug"} for place, name in enumerate(ODD_IDS)]
    evalstats.sample(rows, labels="bug,docs", output=tmp_path / "review.html")
    page = opened((tmp_path / "review.html").read_text("utf-8"))
    page.keyboard.type("11tvague\n21xd")
    report = evalstats.classify(rows, review=saved_to(page, tmp_path / "review.csv"), **QUICK)
    accuracy = report.metrics["accuracy"]
    assert (accuracy.count, accuracy.n) == (3, 4)
    assert (report.review.dropped, report.review.lapsed, list(report.review.tags)) == (1, 0, ["vague"])


def test_grades_from_the_grading_page_reach_the_system_that_gave_each_reply(opened, tmp_path):
    systems = {
        system: [
            {"id": name, "question": f"Why {place}?", "output": reply, "judge": ("pass", "fail")[place % 2]}
            for place, (name, reply) in enumerate(zip(ODD_IDS, replies, strict=True))
        ]
        for system, replies in {"ancient": ODD_REPLIES, "modern": ["A good reply."] * 6}.items()
    }
    evalstats.sample(systems, output=tmp_path / "review.html")
    text = (tmp_path / "review.html").read_text("utf-8")
    assert not re.search('ancient|modern|"judge"', text)
    page = opened(text)
    for _ in range(12):
        page.keyboard.type("1" if page.inner_text(".card .text") == "A good reply." else "2")
    sheet = saved_to(page, tmp_path / "review.csv")
    for system, passes in (("ancient", 0), ("modern", 6)):
        graded = evalstats.judge(systems[system], review=sheet, **QUICK).metrics["human_pass_rate"]
        assert (graded.count, graded.n) == (passes, 6)


def test_tags_from_the_explorer_stay_with_their_replies(opened, tmp_path):
    rows = [{"id": name, "output": reply, "passed": False} for name, reply in zip(ODD_IDS, ODD_REPLIES, strict=True)]
    page = opened(explorer_text(evalstats.score({"run": rows}, **QUICK)), "#view=rows")
    page.keyboard.type("tx\nj" * 6)
    sheet = saved_to(page, tmp_path / "reviewed.csv")
    assert evalstats.score({"run": rows}, review=sheet, **QUICK).review.tags == {"x": {"run": 6}}
    rows[0]["output"] = "Another reply."
    assert evalstats.score({"run": rows}, review=sheet, **QUICK).review.lapsed == 1


def test_a_tag_on_attempts_in_a_list_is_about_the_whole_list(opened, tmp_path):
    rows = {"run": [{"id": 1, "gold": "a", "pred": ["a", "b"]}, {"id": 2, "gold": "b", "pred": ["b"]}]}
    page = opened(explorer_text(evalstats.classify(rows, repeats=True, **QUICK)), "#view=rows")
    page.keyboard.type("tx\njtx\n")
    sheet = saved_to(page, tmp_path / "reviewed.csv")
    assert evalstats.classify(rows, repeats=True, review=sheet, **QUICK).review.tags == {"x": {"run": 2}}


@pytest.mark.parametrize(("kind", "gold", "clicked"), [("classify", "a", ["b"]), ("tags", ["a"], ["a", "b"])])
def test_gold_and_drops_from_the_explorer_are_scored(opened, tmp_path, kind, gold, clicked):
    wrong = ["b"] if kind == "tags" else "b"
    rows = [{"id": place, "gold": gold, "pred": answer} for place, answer in enumerate([wrong, wrong, gold])]
    command = getattr(evalstats, kind)
    page = opened(explorer_text(command(rows, labels="a,b", **QUICK)), "#view=rows")
    for label in clicked:
        page.click(f".choice:has-text('{label}')")
    page.keyboard.type("jx")
    report = command(rows, labels="a,b", review=saved_to(page, tmp_path / "reviewed.csv"), **QUICK)
    assert (report.review.corrected, report.review.dropped) == (1, 1)
    assert list(report.mistakes()) == []
