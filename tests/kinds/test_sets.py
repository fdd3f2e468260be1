import random
from itertools import permutations

import pandas as pd
import polars as pl
import pytest
from support import FIXTURES, pairs, points

from evalstats import InputError, sets


@pytest.mark.parametrize(
    ("gold", "pred", "options", "matches"),
    [
        ([{"k": 1, "m": None}, {"k": 2, "m": "x"}], [{"m": "x", "k": 2.0}, {"m": None, "k": 1}], {}, True),
        ([[1, 2]], [[2, 1]], {}, False),
        ([[1]], [[True]], {}, False),
        ([[1]], [["1"]], {}, False),
        ([1, 2], "Rows:\n```json\n[[2], [1]]\n```", {}, True),
        ([[None]], [[float("nan")]], {}, True),
        ([[None]], "[[NaN]]", {}, True),
        ([[1]], [[1], [1]], {}, True),
        ([[1]], [[1], [1]], {"duplicates": True}, False),
        ([{"k": 1}], [{"m": 1}], {}, False),
        ([{"k": 1}], '{"columns": ["m"], "data": [[1]]}', {"ignore_names": True}, True),
        ({"columns": ["k", "k"], "data": [[1, 2]]}, {"columns": ["k", "k"], "data": [[3, 2]]}, {}, False),
        ([[0.3]], [[0.1 + 0.2]], {"tolerance": 1e-9}, True),
        ([], [], {}, True),
        ([], None, {}, False),
        ([], "syntax error", {}, False),
        ([], "TypeError: expected list[]", {}, False),
        ([{"k": 1}], pd.DataFrame({"k": [1]}), {}, True),
        ([{"k": 1}], pl.DataFrame({"k": [1]}), {}, True),
    ],
)
def test_when_sets_match(gold, pred, options, matches):
    assert points(sets(pairs([gold], [pred]), **options))["set_match"] == matches


def test_tolerant_matching_equals_brute_force():
    rng = random.Random(0)
    cases = [[[[rng.randrange(4), rng.randrange(4)] for _ in range(4)] for _ in "gp"] for _ in range(300)]

    def is_near(one, other):
        return all(abs(a - b) <= 1 for a, b in zip(one, other, strict=True))

    wrong = [
        n for n, (gold, pred) in enumerate(cases, 1) if not any(all(map(is_near, gold, p)) for p in permutations(pred))
    ]
    report = sets(pairs(*zip(*cases, strict=True)), tolerance=1, duplicates=True)
    assert [entry["line"] for entry in report.mistakes()] == wrong
    assert 0 < len(wrong) < 300


def test_the_fixture_lists_missing_and_extra_rows():
    report = sets(FIXTURES / "queries.jsonl")
    assert points(report)["set_match"] == 0.6
    mistakes = {entry["id"]: (entry["missing"], entry["extra"]) for entry in report.mistakes()}
    assert mistakes["sql-5"] == ([{"city": "Perth"}], [])
    assert mistakes["sql-7"] == ([], [{"city": "Oslo"}])


def test_gold_must_be_a_result_set():
    with pytest.raises(InputError, match="row 1: gold is not a result set"):
        sets(pairs(["SELECT 1"], [[]]))
