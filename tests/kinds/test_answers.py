"""Short answers: what is the same answer, what is not, and SQuAD's definitions."""

import json

import pytest
from pytest import approx
from support import FIXTURES, pairs, points, write_rows

from evalstats import InputError, answers
from evalstats.base import limits
from evalstats.base.numbers import amount_in
from evalstats.kinds.answers import Answers


def scores(gold, pred, **options):
    """Exact match, contains and token F1."""
    found = Answers.of(options).outcome(gold, pred).statistics
    return tuple(found.get(name, 0) for name in ("exact_match", "contains", "token_f1"))


SAME = [
    ("the Nile", "Nile."), ("U.S.A.", "usa"), ("Spider-Man", "spider man"), ("don't", "Don’t"), ("A", "(a)"),
    ("a dog", "**Dog**"), ("5 km", "5km"), ("1,000 men", "1000 men"), ("COVID-19", "covid 19"), ("?", "?"),
    ("1,2,3", "1, 2, 3"), ("北京", "北京。"), ("1990–1995", "1990-1995"), (True, "True"), ("{1, 2}", "{1,2}"),
    ("31", "$31.00"), (45000, "45,000"), (0.5, ".5"), ("0.5", "1/2"), (1.5, "1½"), (1 / 3, "1/3"), ("-3", "−3"),
    (0.5, r"$\boxed{\frac{1}{2}}$"), ("50%", "50"), ("025", 25), (1e21, "1e21"), (["x", "y"], "Y"), ("['x', 'y']", "y"),
    ({"text": ["x"], "answer_start": [3]}, "x"), ([{"text": "x"}], "x"), ("$5 million", "5 million"),
    ("x^2", "x^{2}"), (r"\frac{\pi}{2}", r"$\dfrac{\pi}{2}$."), (r"\left(3, \pi\right)", r"(3,\pi)"),
    ("Paris", "Paris!"),
    ("90", r"90^\circ"), ("Paris, France", "Paris (France)"), ("HIV/AIDS", "hiv aids"), ("B", "'B'"),
    ("2(x+1)", "2 (x + 1)"),
    ("the Beatles' song", "Beatles song"), ("Paris", "* Paris"), ("new york", "New_York"), ("x-1", "x - 1"),
    ("Jay-Z", "jay z"), ("1990s", "1990's"),
    ("Up 2009", "Up (2009)"), ("4 million", 4000000), ("5 cm", r"5\text{ cm}"), ("wait", "wait..."), ("5-3i", "5 - 3i"),
]  # fmt: skip
DIFFERENT = [
    ("2.5", "25"), ("A", "the"), ("5", ".5"), ("-3", "3"), ("3", "- 3"), ("C++", "C"), ("C#", "C"), ("A-", "A"),
    ("vitamin A", "vitamin"), ("A C", "C"), ("A, B", "B"), ("10²", "102"), ("5.5", "1½"), ("3-4", "34"), ("?", "!"),
    ("3/4 cup", "3-4 cup"), ("v2.5", "v25"), ("2.5 km", "25 km"), ("-5 C", "5 C"), ("$5", "€5"), ("5%", "$5"),
    ("x+1", "x-1"), ("x<1", "x>1"), ("3:30", "330"), ("35", "3,5"), (10**20, str(10**20 + 1)), ("0.5", "50%"),
    ("5", "5 million"), ("The Who", "The The"), ("1e-20", "0"), ("A1", "1"), ("theory", "ory"),
    ("2(x+1)", "2x+1"), ("2^{n-1}", "2^n-1"), (r"\sqrt{x+1}", r"\sqrt{x}+1"), ("5!", "5"), ("n!", "n"),
    ("f'(x)", "f(x)"),
    ("[0,1)", r"\boxed{(0,1]}"), ("[0,1]", r"$\boxed{(0,1)}$"), ("(2x)^2", "2x^2"), ("1/(2x)", "1/2x"), ("A*", "A"),
    (r"(3, \pi)", r"3\pi"), ("a_n", "an"), ("ab-c", "abc"), ("ab/c", "abc"), ("x-1", "x1"), ("3-4", "3, 4"),
    ("a:b", "ab"),
    (r"\{1,2\}", "(1,2)"), ("0.3...", "0.3"), ("A†", "A"), ("5‰", "5"), ("a&b", "ab"), ("2·3", "2 3"), ("x, -y", "x-y"),
    ("⌊x⌋", "x"), ("⟨1,2⟩", "1,2"), ("f''", "f'"), (r"\frac{ab}{c}", r"\frac{a}{bc}"), ("-(x+1)", "-x+1"),
    ("5!!", "5!"), ("x-10", "x10"), ("2(abc - def)", "2abc - def"), ("x, y", "xy"), (r"\{1,2,3\}", "(1,2,3)"),
    (r"\Gamma", r"\gamma"),
]  # fmt: skip


@pytest.mark.parametrize(("gold", "pred"), SAME)
def test_the_same_answer(gold, pred):
    assert scores(gold, pred) == (1, 1, 1)


@pytest.mark.parametrize(("gold", "pred"), DIFFERENT)
def test_another_answer(gold, pred):
    assert not scores(gold, pred)[0]


@pytest.mark.parametrize(
    ("gold", "pred", "contains", "f1"),
    [
        (["the Nile", "Nile River"], "river Nile, Egypt", True, 0.8),
        ("Bora Bora", "Bora", False, 2 / 3),
        ("art", "a party", False, 0),
        ("New York", "York, New Jersey", False, 0.8),
        ("北京大学", "在北京", False, 4 / 7),
        ("2008年", "在2008年", True, 0.8),
        ("31", "about $31.00 each", True, 0.5),
        ("5", "it is 2.5", False, 0),
        ("2", "1/2", False, 0),
    ],
)
def test_partial_credit(gold, pred, contains, f1):
    assert scores(gold, pred) == (False, contains, approx(f1))


@pytest.mark.parametrize(
    ("gold", "pred", "match", "f1"),
    [
        ("2.5", "25", 1, 1),
        ("A", "the", 1, 0),
        ("*", "", 1, 0),
        ("0.5", "1/2", 0, 0),
        ("Spider-Man", "spider man", 0, 0),
        ("“Go”", "go", 0, 0),
        (["an old oak tree", "oak"], "The old tree!", 0, 0.8),
    ],
)
def test_squad_keeps_its_quirks(gold, pred, match, f1):
    assert scores(gold, pred, squad=True)[::2] == (match, approx(f1))


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("-$1,250.50", -1250.5), ("$-5", -5), ("12,50 €", 12.5), ("1.250,5", 1250.5), ("1,00,000", 100000),
        ("45 000", 45000), ("1 1/2", 1.5), (r"-\frac{1}{4}", -0.25), ("1.250", 1.25), (1e-7, 1e-7), ("1/0", None),
        ("--5", None), ("1,23,4", None), ("1e999", None), ("10²", 100), ("5!", None), ("1.5 million", 1500000),
        (True, None), (None, None), ("1/2/3", None),
        ("1.250 €", 1250), ("$1.250", 1.25), ("0.125 €", 0.125), ("$1.250.000", 1250000), ("1.250.000", None),
    ],
)  # fmt: skip
def test_amounts(cell, amount):
    assert amount_in(cell) == amount


@pytest.mark.parametrize(
    ("gold", "pred", "tolerance", "match"),
    [(1, 1.1, 0.1, 1), (1, 1.11, "0.1", 0), (-200, -202, "1%", 1), (200, 202.01, "1%", 0), (0, 0.001, "50%", 0)],
)
def test_tolerance(gold, pred, tolerance, match):
    assert scores(gold, pred, tolerance=tolerance)[0] == match


@pytest.mark.parametrize(
    "options", [{"tolerance": -1}, {"tolerance": "nan"}, {"tolerance": "x%"}, {"tolerance": 1, "squad": True}]
)
def test_a_bad_tolerance_is_refused(options):
    with pytest.raises(InputError, match="--tolerance"):
        answers(pairs([1], [1]), **options)


def test_numbers_in_prose():
    rows = pairs(["So #### 1200", "#### 7", "#### 3"], ["3 boxes of 400 make 1,200.", "7, or rather 8", "no idea"])
    plain, found = (answers(rows, extract_gold="#### (.*)", **options) for options in ({"no_detect": True}, {}))
    assert points(plain)["exact_match"] == 0
    assert found.metrics["exact_match"].count == found.systems[0].rows.unmatched == 1
    assert [(entry["missing"], entry["extra"]) for entry in found.mistakes()] == [(["7"], ["8"]), (["3"], [])]


def test_rows_without_an_answer():
    report = answers(pairs([[], [], [], None, [""], "x"], ["", "x", None, "x", "x", ["x"]]))
    rows = report.systems[0].rows
    assert (rows.skipped, rows.missing, rows.unmatched, points(report)["exact_match"]) == (2, 1, 1, 0.25)


@pytest.mark.parametrize(
    ("gold", "cause"), [({"a": 1}, "not a short"), ([["x"]], "not a short"), ([1] * (limits.LIST_ENTRIES + 1), "limit")]
)
def test_bad_gold_names_its_line(tmp_path, gold, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        answers(write_rows(tmp_path / "a.jsonl", pairs(["x", gold], ["x", "x"])))


def test_pairs_agree_on_gold_by_its_meaning():
    old = [{"id": 1, "answers": ["Nile", "1/2"], "prediction_text": "x"}]
    new = [{"id": 1, "answers": json.dumps([0.5, "the nile"]), "prediction_text": "nile"}]
    assert answers(old, new).comparisons[0].fixed == ["1"]
    with pytest.raises(InputError, match="gold differs"):
        answers(old, [{**new[0], "answers": ["Nile"]}])


def test_the_fixture():
    report = answers(FIXTURES / "trivia.jsonl")
    assert (report.metrics["exact_match"].count, report.metrics["contains"].count) == (7, 9)
    assert {entry["id"]: (entry["missing"], entry["extra"]) for entry in report.mistakes()}["t9"] == (
        ["kettle"],
        ["pot"],
    )


@pytest.mark.parametrize(
    ("gold", "pred", "is_right"),
    [
        ("-x", "x", False),
        (r"-\frac{\pi}{2}", r"\frac{\pi}{2}", False),
        (r"(1, -\sqrt{2})", r"(1, \sqrt{2})", False),
        ("x/2", "x*2", False),
        ("x - y", "xy", False),
        ("[0,1)", "(0,1]", False),
        ("(100,200)", "100200", False),
        ("x-y", "x - y", True),
        ("(1,2)", "1, 2", True),
        ("[1, 2]", "[1,2]", True),
        ("F-16", "F16", True),
        ("X-ray", "x ray", True),
        ("Paris", "-Paris", True),
        ("vitamin B", "vitamin **B**", True),
    ],
)
def test_signs_and_brackets_that_carry_the_answer_count(gold, pred, is_right):
    assert answers([{"gold": gold, "pred": pred}]).metrics["exact_match"].count == is_right
