"""Items that repeat one input under new ids. All data is made up."""

import json
import random

import pytest
from support import FIXTURES, codes, limits, run, write_rows

import evalstats


def asked(passes, questions=10, copies=20, **more):
    return [
        {"id": item, "question": f"What is in parcel {item % questions}?", "score": passes(item), **more}
        for item in range(questions * copies)
    ]


def by_question(passing, **more):
    return asked(lambda item: item % 10 < passing, **more)


@pytest.mark.parametrize("passing", [8, 10])
def test_repeats_that_agree_are_clusters(passing):
    report, by_hand = evalstats.score(by_question(passing)), evalstats.score(by_question(passing), cluster="question")
    assert limits(report.metrics["pass_rate"]) == limits(by_hand.metrics["pass_rate"])
    assert "--cluster question was applied" in report.notes[0].message
    assert report.settings["columns"]["cluster"] == "question"


@pytest.mark.parametrize("options", [{"no_detect": True}, {"item_input": "none"}])
def test_it_can_be_turned_off(options):
    assert evalstats.score(by_question(8), **options).metrics["pass_rate"].method == "wilson"


def test_repeats_that_vary_freely_stay_items():
    report = evalstats.score(FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl")
    assert report.comparisons[0].metrics["pass_rate"].method == "tango"


def test_a_perfect_run_does_not_blunt_its_comparison():
    luck = random.Random(0)
    report = evalstats.score(by_question(10), asked(lambda item: luck.random() < 0.9))
    assert "detected" not in codes(report)


def test_a_few_copies_change_nothing():
    rows = [{"id": item, "question": f"Parcel {item % 97}?", "score": item % 97 < 60} for item in range(100)]
    assert "detected" not in codes(evalstats.score(rows))


def test_items_without_an_input_are_each_alone():
    rows = by_question(8) + [{"id": f"x{item}", "question": None, "score": True} for item in range(7)]
    assert evalstats.score(rows).systems[0].details["clusters"] == 17


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("unpaired", [False, True])
def test_one_side_that_calls_for_clusters_gives_them_to_both(order, unpaired):
    luck = random.Random(0)
    runs = [by_question(6), asked(lambda item: luck.random() < 0.8)[::-1]][::order]
    report = evalstats.score(*runs, unpaired=unpaired)
    assert [system.details["clusters"] for system in report.systems] == [10, 10]
    assert report.comparisons[0].metrics["pass_rate"].verdict == "inconclusive"


def test_clusters_that_would_blind_a_gate_are_not_assumed():
    old, new = (asked(lambda item, passing=passing: item % 4 < passing, questions=4) for passing in (3, 1))
    with pytest.raises(evalstats.InputError, match="could never fail"):
        evalstats.score(old, new, no_regression=True)
    assert not evalstats.score(old, new, no_regression=True, item_input="none").gates[0].passed


def test_why_finds_no_cause_in_one_repeated_question():
    rows = [row | {"topic": "far" if row["id"] % 10 == 9 else "near"} for row in by_question(9)]
    assert evalstats.score(rows, why=True, no_detect=True).why.findings
    assert not evalstats.score(rows, why=True).why.findings


def test_repeated_battles_are_clusters():
    rows = [
        {"input": f"Write poem {item % 8}.", "model_a": "old", "model_b": "new", "winner": "ab"[item % 8 < 6]}
        for item in range(80)
    ]
    assert evalstats.prefer(rows).systems[0].details["clusters"] == 8


def test_a_baseline_is_read_as_todays_run_is(tmp_path):
    (tmp_path / "suite.yaml").write_text("evals:\n  parcels:\n    kind: score\n    input: rows.jsonl\n")
    write_rows(tmp_path / "rows.jsonl", by_question(8))
    assert run("run", "suite.yaml", "--save", "saved", cwd=tmp_path)[0] == 0
    write_rows(tmp_path / "rows.jsonl", by_question(7))
    status, out, _ = run("run", "suite.yaml", "--baseline", "saved", "--format", "json", cwd=tmp_path)
    assert status == 0
    assert json.dumps(json.loads(out)).count('"clusters": 10') == 2


@pytest.mark.parametrize("other", [{"image": "{}.png"}, {"image_id": "{}"}, {"snippet": "Parcel {} is blue."}])
def test_one_question_about_many_things_is_many_items(other):
    def rows(passes):
        return [
            row | {name: cell.format(row["id"]) for name, cell in other.items()} for row in asked(passes, questions=6)
        ]

    report = evalstats.score(rows(lambda item: True), rows(lambda item: item % 6 > 3), no_regression=True)
    assert report.comparisons[0].metrics["pass_rate"].method == "tango"
    assert not report.passed


def test_one_question_with_different_gold_is_different_items():
    rows = [row | {"gold": str(row["id"]), "pred": str(row["id"]) if row["score"] else "no"} for row in by_question(8)]
    assert "cluster" not in evalstats.answers(rows).settings["columns"]


def test_repeats_with_replies_and_times_of_their_own_are_still_repeats():
    rows = [
        row | {"output": f"It is {row['id']}", "took": row["id"], "trace": f"t{row['id']}"} for row in by_question(8)
    ]
    assert evalstats.score(rows, score="score").settings["columns"]["cluster"] == "question"


def test_a_suite_says_that_it_took_repeats_for_clusters(tmp_path):
    write_rows(tmp_path / "run.jsonl", by_question(8))
    (tmp_path / "evals.yaml").write_text("evals: {e: {kind: score, input: run.jsonl}}")
    assert "cluster: question was applied" in " ".join(repr(evalstats.run(tmp_path / "evals.yaml")).split())
