"""Lists of entries, and values compared by their meaning. All data here is made up."""

import random

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linear_sum_assignment
from support import FIXTURES, codes, note, pairs, points

from evalstats import InputError, sets, structured
from evalstats.matching.values.equality import Matching

A, B = {"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}


def one(gold, pred, **options):
    return structured(pairs([gold], [pred]), **options)


@pytest.mark.parametrize(
    ("gold", "pred", "way", "is_right"),
    [
        (1250, "1.250,00 €", "number", True),
        (-1250, "-$1,250", "number", True),
        (1250, "-1,250", "number", False),
        (12, "1 2", "number", False),
        (1, True, "number", False),
        ("12345678901234567890", "12345678901234567891", "number", False),
        ("2024-03-01", "1st Mar 2024", "date", True),
        ("2024-03-25", "25/03/2024", "date", True),
        ("2024-03-01", "01/03/2024", "date", False),
        ("2024-01-03", "01/03/2024", "date", False),
        ("2024-03-01", "01/03/2024", "dmy", True),
        ("2024-03-01", "March 2024", "date", False),
        ("2024-03-01T10:00Z", "2024-03-01 11:00+01:00", "date", True),
        ("2024-03-01T10:00", "2024-03-01 11:00", "date", False),
        (["Acme Ltd"], ["ACME  Ltd."], "text", True),
        ("2.5", "25", "text", False),
    ],
)
def test_by_meaning(gold, pred, way, is_right):
    assert points(one({"x": gold}, {"x": pred}, compare={"x": way}))["exact_match"] == is_right


@pytest.mark.parametrize(
    ("gold", "pred", "options", "composite"),
    [
        ({"a": None, "b": [{"c": None}]}, {"b": [{}]}, {"null_is_absent": True}, 1),
        ({"a": None}, {"a": 5}, {"null_is_absent": True}, 0),
        ({"a": None}, [1], {"null_is_absent": True}, 0),
        ({"a": 1}, {"a": 1, "b": None}, {"no_extra": True}, 0.5),
        ({"a": 1}, {"a": 1, "b": None}, {"no_extra": True, "null_is_absent": True}, 1),
        ([A, B], [B, A | {"qty": 7}], {"match": "$"}, 0.75),
        ([A, B], [B, A, A], {"match": "$=sku"}, 0.8),
        ([A, B], [], {"match": "$"}, 0),
        ({"k": []}, {"k": []}, {"match": "k"}, 1),
        ({"k": []}, {"k": [A]}, {"match": "k"}, 0),
        ({"k": [A, B]}, {"k": [B, A | {"qty": 7}]}, {"match": "k", "fields": "k.*.sku"}, 1),
        ([{"k": [A, B]}, {"k": [A]}], [{"k": [A]}, {"k": [B, A]}], {"match": ["$", "*.k"]}, 1),
    ],
)
def test_fields_that_count(gold, pred, options, composite):
    found = points(one(gold, pred, **options))
    assert (found["composite_accuracy"], found["exact_match"]) == (approx(composite), composite == 1)


def test_the_fixture_and_its_notes():
    plain = structured(FIXTURES / "invoices.jsonl")
    assert "2 answers failed only in form" in note(plain, "differs_in_form")
    assert "--compare day=date --compare total=number --ignore-order" in note(plain, "differs_in_form")
    report = structured(FIXTURES / "invoices.jsonl", match="items=sku", compare=["day=date", "total=number"])
    found = points(report)
    assert (found["precision[items]"], found["recall[items]"], found["f1[items]"]) == approx((0.8, 8 / 9, 16 / 19))
    assert found["field[items.*.qty]"] == approx(8 / 9)
    assert "05/06/2024" in note(report, "ambiguous_dates")
    wrong = next(iter(report.mistakes()))
    assert (wrong["missing"], wrong["extra"]) == ([{"sku": "nut", "qty": 5}], [{"sku": "nut", "qty": 3}])


def test_a_key_named_like_the_whole_value_keeps_its_path():
    assert points(one({"$": {"a": 1}, "a": 2}, {"$": {"a": 1}}))["field[$.a]"] == 1


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        ({"k": 1}, {"match": "k"}, "row 1: gold at k is not a list"),
        ({"k": [A]}, {"match": "k=id"}, "row 1: an entry of gold at k has no id"),
        ({"k": [A]}, {"match": "m"}, "no gold value has the list m"),
        ({"k": [A]}, {"compare": "k.qty=number"}, "no gold value has the field k.qty"),
        ({"k": [A]}, {"compare": "k=money"}, "unknown"),
        ({"k": [A] * 501}, {"match": "k"}, "past the limit of 500"),
    ],
)
def test_refusals(gold, options, message):
    with pytest.raises(InputError, match=message):
        one(gold, {"k": [B] * 501}, **options)


@pytest.mark.parametrize("ignore_order", [False, True])
def test_long_tolerant_matching_equals_comparing_each_with_each(ignore_order):
    rng, matching = random.Random(0), Matching(tolerance=0.1, ignore_order=ignore_order)
    for _ in range(40):
        tenths = [np.array([[rng.randrange(9), rng.randrange(9)] for _ in range(rng.randrange(9, 30))]) for _ in "gp"]
        gold, pred = ((side / 10).tolist() for side in tenths)
        gold_tenths, pred_tenths = map(np.sort, tenths) if ignore_order else tenths
        near = (abs(gold_tenths[:, None] - pred_tenths) <= 1).all(axis=2)
        paired = near[linear_sum_assignment(near, maximize=True)].sum()
        assert [*map(len, matching.leftovers(gold, pred, True))] == [len(gold) - paired, len(pred) - paired]
        assert [*map(len, matching.leftovers(gold, pred, False))] == [(~near.any(axis=side)).sum() for side in (1, 0)]


@pytest.mark.parametrize(
    ("pred", "options", "matches"),
    [
        ([1, 2], {}, True),
        ([2, 1], {}, False),
        ([1, 1, 2], {}, True),
        ([1, 2, 1], {}, False),
        ([1, 1, 2], {"duplicates": True}, False),
    ],
)
def test_ordered_sets(pred, options, matches):
    assert points(sets(pairs([[1, 2]], [pred]), ordered=True, **options))["set_match"] == matches


def test_a_set_in_another_order_fails_for_that_reason():
    ordered = sets(pairs([[1, 2], [], []], [[2, 1], [], []]), ordered=True)
    assert ordered.systems[0].details["failures"]["order"] == 1


@pytest.mark.parametrize(
    ("gold", "pred", "is_form"),
    [("¥1", "$1", False), ("5 EUR", "£5", False), ("A$5", "5 usd", False), ("$5", "5.00 USD", True), (5, "€5", True)],
)
def test_another_currency_is_no_matter_of_form(gold, pred, is_form):
    assert ("differs_in_form" in codes(one({"total": gold}, {"total": pred}))) == is_form


def test_an_answer_with_an_invented_key_is_not_called_exact():
    assert "1 of 1 have all of gold's fields right" in str(one({"a": 1}, {"a": 1, "b": 2}))


def test_gold_that_could_be_the_answers_day_is_refused():
    with pytest.raises(InputError, match=r"row 1: .*--compare day=dmy.*--compare day=mdy"):
        one({"day": "01/03/2024"}, {"day": "March 1, 2024"}, compare="day=date")


@pytest.mark.parametrize(
    ("pred", "way", "expected"), [("March 1, 2024", "dmy", 1), ("March 1, 2024", "mdy", 0), ("2024-07-07", "date", 0)]
)
def test_gold_is_scored_when_its_order_is_known_or_idle(pred, way, expected):
    assert points(one({"day": "01/03/2024"}, {"day": pred}, compare=f"day={way}"))["exact_match"] == expected
