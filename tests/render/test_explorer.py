"""--explore: what the page holds."""

import json
import re

import pytest
from support import ALL_KINDS, FIXTURES, checks, rows_of, run, scored

from evalstats import InputError, score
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
