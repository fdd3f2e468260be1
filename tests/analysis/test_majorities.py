"""Majorities and abstentions."""

import pytest
from pytest import approx
from support import pairs, points

from evalstats import InputError, answers, classify, score


@pytest.mark.parametrize("command", [answers, classify])
@pytest.mark.parametrize(
    ("tries", "credit"),
    [
        (["a", "A.", "b"], 1),
        (["a", "b", "B"], 0),
        (["a", "b", "c"], 1 / 3),
        (["a", None, None], 1),
        (["a", "pass", "pass"], 1),
        ([None, None], 0),
    ],
)
def test_a_majority(command, tries, credit):
    rows = [{"id": 1, "gold": "a", "pred": tries}, *({"id": it, "gold": it, "pred": [it]} for it in "bc")]
    long = [{**row, "pred": pred} for row in rows for pred in row["pred"]]
    for data in (rows, long):
        assert points(command(data, repeats=True, vote=True, abstain="pass"))["majority"] == approx((credit + 2) / 3)


def test_a_vote_needs_attempts_and_a_list_needs_repeats():
    with pytest.raises(InputError, match="--repeats"):
        answers(pairs("a", "a"), vote=True)
    assert answers(pairs(["a", "b"], [["a", "a"], "b"])).systems[0].rows.unmatched == 1


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        (answers, pairs("a a b b a b", ["a", "a", "b", "a", "I don’t know.", "Skip"])),
        (classify, pairs("a a b b a b", ["a", "a", "b", "a", "I don't know", "skip"])),
        (score, [{"score": it} for it in (1, 1, 1, 0, "skip", "skip")]),
    ],
)
def test_an_abstention_is_neither_right_nor_unmatched(command, rows):
    report = command(rows, abstain=["i don't know", "skip"], fail_under=0.5)
    found, counts = points(report), report.systems[0].rows
    names = (report.headline[0], "attempted", "attempted_accuracy", "attempted_f1")
    assert [found[name] for name in names] == approx([3 / 6, 4 / 6, 3 / 4, 2 / (6 / 3 + 4 / 3)])
    assert (counts.unmatched, counts.missing, report.passed) == (0, 0, True)


def test_a_missing_answer_is_no_abstention():
    assert points(answers(pairs("a b", ["a", None]), abstain="skip"))["attempted_accuracy"] == 0.5


def test_an_abstention_that_is_renamed_is_refused():
    with pytest.raises(InputError, match="--map renames it"):
        answers(pairs("A", "E"), map={"E": "idk"}, abstain="E")
