"""--split: an item stays in its half, and the test half gives numbers only. All data here is made up."""

import hashlib
import json
from pathlib import Path

import pytest
from suite_support import CHECK, suite
from support import KINDS, checks, rows_of, scored

from evalstats import InputError, classify, history, score
from evalstats.render.formats import rendered

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def in_dev(rows, **options):
    return {entry["id"] for entry in score(rows, split="dev", **options).mistakes()}


def test_the_half_is_that_of_the_documented_hash():
    expected = {str(n) for n in range(400) if hashlib.sha256(str(n).encode()).digest()[0] % 2 == 0}
    assert in_dev(checks([False] * 400)) == expected
    assert in_dev([{"id": str(n), "score": False} for n in range(399, 99, -1)]) == expected - set(map(str, range(100)))
    rows = score(checks([False] * 400), split="test").systems[0].rows
    assert (rows.read, rows.scored, rows.skipped) == (400, 400 - len(expected), len(expected))


def test_a_cluster_is_in_one_half():
    rows = [{"id": n, "doc": n // 5, "score": False} for n in range(200)]
    dev = set(map(int, in_dev(rows, cluster="doc")))
    assert 0 < len(dev) < 200
    assert dev == {n for n in range(200) if n // 5 * 5 in dev}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"score": 1}] * 4, {}, "goes by each item's id"),
        ([{"id": 1, "score": 1}, {"score": 0}], {}, "row 2: the row has no id"),
        ([{"id": "q2", "score": 1}], {}, "no item is in the test half"),
        (checks([0, 1] * 9), {"why": True}, "numbers only"),
        (checks([0, 1] * 9), {"by": "id"}, "--by id would show them"),
        (checks([0, 1] * 9), {"mistakes": "m.jsonl"}, "numbers only"),
        (checks([0, 1] * 9), {"explore": "rows.html"}, "numbers only"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(InputError, match=message):
        score(rows, split="test", **options)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("systems", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_no_report_on_the_test_half_points_to_an_item(kind, systems):
    def rows(seed):
        found = [row | {"id": f"SECRET{row['id']}", "question": f"SECRET {row['id']}"} for row in rows_of(kind, seed)]
        answer = next(name for name in reversed(rows_of(kind)[0]))
        # To raters any text is a label.
        faults = [None, None if kind == "raters" else "SECRET reply"]
        return [row | {answer: faults[n % 2]} if n % 9 < 2 else row for n, row in enumerate(found)]

    try:
        report = scored(kind, *map(rows, range(systems)), split="test", no_detect=True)
    except InputError:
        # Some kinds refuse such a reply, and an error must say where it is.
        report = scored(kind, *(rows_of(kind, seed) for seed in range(systems)), split="test")
    for form in ("json", "html", "markdown", "table"):
        assert "secret" not in rendered(report, form).lower()
    assert all(not places["mistakes"] for places in report.to_dict()["places"])
    assert not [note for note in report.notes if "(row" in note.message]


def test_a_suite_on_the_test_half_names_no_item():
    evals = {"e": CHECK | {"split": "test"}}
    rows = [{"id": f"SECRET{n}", "score": True} for n in range(80)]
    suite(rows, evals, save="base", history="runs")
    for _ in range(2):
        rows = [row | {"score": not row["score"]} for row in rows]
        report = suite(rows, evals, baseline="base", history="runs")
        assert "SECRET" not in json.dumps(report.to_dict()) + report.to_markdown()
    assert "SECRET" not in json.dumps(history("runs").to_dict())


def test_halving_a_saved_eval_needs_an_accept():
    suite(checks([True] * 40), {"e": CHECK}, save="base")
    (gate,) = suite(evals={"e": CHECK | {"split": "dev"}}, baseline="base").evals["e"].gates
    assert "now leaves out" in gate.reason


def test_tags_are_findings():
    review = [{"id": n, "tags": "vague"} for n in range(20)]
    assert score(checks([0] * 20), split="dev", review=review).review.tags
    assert not score(checks([0] * 20), split="test", review=review).review.tags


@pytest.mark.parametrize("half", ["dev", "test"])
def test_gold_without_an_answer_or_a_known_cluster_is_missing_in_both_halves(half):
    answers, gold = [{"id": n, "doc": n, "pred": "a"} for n in range(20)], [{"id": n, "gold": "a"} for n in range(21)]
    assert classify(answers, gold_file=gold, cluster="doc", split=half).systems[0].rows.missing == 1
