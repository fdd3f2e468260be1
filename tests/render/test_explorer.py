"""--explore: what the page holds."""

import html
import json
import re
from urllib.parse import parse_qsl

import pytest
from support import ALL_KINDS, FIXTURES, checks, rows_of, run, scored, write_rows

import evalstats
from evalstats import InputError, classify, score
from evalstats.base import limits
from evalstats.render.explorer import explorer_text

HELP = [FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl"]


def data_in(text):
    return json.loads(re.search(r'(?s)id="data">(.*?)</script>', text)[1])


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_every_kind_has_all_its_rows_as_the_report_counts_them(kind):
    old, new = rows_of(kind, 0), rows_of(kind, 1)
    alone, pair = scored(kind, new, resamples=20), scored(kind, old, new[::-1], resamples=20)
    (data,) = data_in(explorer_text(alone))
    wrong = {item["id"] for item in data["items"] if item["answers"][0][0]["outcome"] not in ("right", "skipped")}
    assert len(data["items"]) == len(new)
    assert wrong == {entry["id"] for entry in alone.mistakes()}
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
    assert data["leftOut"] == 93 - len(data["items"]) > 70
    assert not data["leftOutOfInterest"]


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
    assert entry["row"] == new[0]
    assert entry["before"]["row"] == {"output": old[0]["output"], "score": True}


def links_of_gates(report):
    """The views that the report's failed gates open."""
    addresses = re.findall(r'class="to-rows" href="#([^"]*)"', explorer_text(report))
    return [dict(parse_qsl(html.unescape(address))) for address in addresses]


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ("accuracy{*}>=0.9", {"by": "lang", "slice": "es: mx"}),
        ("accuracy{plan=*}>=0.9", {"by": "plan", "slice": "free"}),
        ("accuracy{es}>=0.9", {"by": "lang", "slice": "es"}),
        ("accuracy{lang=es}>=0.9", {"by": "lang", "slice": "es"}),
        ("recall[*]>=0.9", {"gold": "a"}),
        ("recall[*]{lang=*}>=0.9", {"gold": "a", "by": "lang", "slice": "es: mx"}),
        ("accuracy>=0.9", {}),
    ],
)
def test_a_failed_gate_opens_the_rows_that_came_off_worst(gate, expected):
    wrong = {"en": 0, "es": 2, "es: mx": 4}
    rows = [
        {"lang": lang, "plan": "free" if place < 6 else "pro", "gold": gold, "pred": "b" if place < count else gold}
        for lang, count in wrong.items()
        for place, gold in enumerate("aaaaabab")
    ]
    report = classify(rows, by=["lang", "plan"], require=gate, resamples=20)
    assert links_of_gates(report) == [{"view": "rows", "show": "wrong", **expected}]


@pytest.mark.parametrize(
    ("command", "row", "options", "replies", "has_gold"),
    [
        (
            "classify",
            {"gold": "a", "pred": "a", "response": "It is a.", "reason": "x"},
            {"pred": "pred"},
            ["pred", "response"],
            True,
        ),
        ("classify", {"answer": "a", "guess": "a"}, {"gold": "answer", "pred": "guess"}, ["guess"], True),
        ("tags", {"gold": ["a"], "tags": ["a"]}, {"pred": "tags"}, [], True),
        ("score", {"passed": True, "output": "Yes.", "expected_output": "Yes."}, {}, ["output"], False),
        ("score", {"passed": True}, {}, ["passed"], False),
        ("judge", {"human": "pass", "judge": "pass", "reply": "Yes."}, {}, ["reply"], False),
    ],
)
def test_a_sheet_has_the_reply_and_no_score_beside_it(command, row, options, replies, has_gold):
    report = getattr(evalstats, command)([{"id": place} | row for place in range(3)], resamples=20, **options)
    (data,) = data_in(explorer_text(report))
    assert (data["review"]["replies"], data["review"]["hasGold"]) == (replies, has_gold)


def test_rows_that_are_named_by_line_or_matched_by_text_get_no_sheet():
    old, new = ([{"question": f"Is {n} odd?", "score": n % 2 == odd} for n in range(9)] for odd in (0, 1))
    for report in (score(new), score(old, new[::-1])):
        assert data_in(explorer_text(report))[0]["review"] is None


def test_a_review_is_kept_for_the_same_rows_under_other_options():
    def checksum(rows, **options):
        return data_in(explorer_text(scored("classify", rows, **options)))[0]["review"]["checksum"]

    assert checksum(rows_of("classify")) == checksum(rows_of("classify"), by="topic", headline="f1_macro")
    assert checksum(rows_of("classify")) != checksum(rows_of("classify", seed=1))


def test_the_test_half_gives_no_rows(tmp_path):
    evals = {half: {"kind": "score", "input": "rows.jsonl", "split": half, "fail-under": 1} for half in ("dev", "test")}
    (tmp_path / "evals.yaml").write_text(json.dumps({"version": 1, "evals": evals}))
    write_rows(tmp_path / "rows.jsonl", checks([1, 0] * 20))
    suite = evalstats.run(tmp_path / "evals.yaml")
    text = explorer_text(suite)
    assert [data["name"] for data in data_in(text)] == ["dev"]
    assert "test is not here: it scores the test half" in text
    assert set(re.findall(r"eval=(\w+)", text)) == {"dev"}
    with pytest.raises(InputError, match="test"):
        explorer_text(suite.evals["test"])
