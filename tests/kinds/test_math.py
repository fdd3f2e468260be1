"""answers --math."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
from support import note, pairs, points

from evalstats import answers
from evalstats.base import limits
from evalstats.kinds.answers.meaning import judged


@pytest.mark.parametrize(
    ("gold", "answer", "fate"),
    [
        (r"\frac14", r"First \boxed{3}; no, \boxed{0.25}.", "right"),
        ("2(x+1)", "$2x+2$", "right"),
        (r"\frac{\sqrt{2}}{2}", r"\boxed{\dfrac{1}{\sqrt2}}", "right"),
        ("[1, 2]", r"\boxed{\left[1,2\right]}", "right"),
        (0.00001, r"\boxed{10^{-5}}", "right"),
        ("1e3", "1000.0", "right"),
        ("['1/2', '3']", "3", "right"),
        (1e-7, "0.0000002", "wrong"),
        ("[1, 2]", "1", "wrong"),
        ("2(x+1)", "2x+1", "wrong"),
        ("[0,1)", "(0,1]", "wrong"),
        ("12", "13", "wrong"),
        ("5", "It could be 5, or perhaps not", "unmatched"),
        ("5", r"So \boxed{5", "unmatched"),
    ],
)
def test_meaning(gold, answer, fate):
    report = answers(pairs([gold], [answer]), math=True)
    assert (points(report)["exact_match"], report.systems[0].rows.unmatched) == (fate == "right", fate == "unmatched")


def listed_cases():
    sections = Path(__file__).with_name("math_cases.txt").read_text(encoding="utf-8").split("\n\n")[1:]
    for heading, *lines in map(str.splitlines, sections):
        for line in lines:
            yield *line.replace("⏎", "\n").split(" ¦ "), heading.strip("[]")


@pytest.mark.parametrize(("gold", "reply", "fate"), list(listed_cases()))
def test_listed_replies(gold, reply, fate):
    assert {True: "right", False: "wrong", None: "unmatched"}[judged(gold, reply).is_same] == fate


# From three different numbers: gold, an answer that means the same, and one that doesn't.
FAMILIES = {
    "fractions": lambda a, b, c: (rf"\frac{{{a}}}{{{b}}}", f"{a * c}/{b * c}", f"{a * c + 1}/{b * c}"),
    "decimals": lambda a, b, c: (rf"\frac{{{a}}}{{8}}", f"{a / 8}", f"{b / 8}"),
    "roots": lambda a, b, c: (rf"{a}\sqrt{{{b}}}", rf"\sqrt{{{a * a * b}}}", rf"\sqrt{{{a * a * b + 1}}}"),
    "squares": lambda a, b, c: (f"(x+{a})^2", f"x^2+{2 * a}x+{a * a}", f"x^2+{a * a}"),
    "quotients": lambda a, b, c: (f"x+{a}", rf"\frac{{x^2-{a * a}}}{{x-{a}}}", rf"\frac{{x^2-{a * a}}}{{x+{a}}}"),
    "logarithms": lambda a, b, c: (rf"\ln {a * b}", rf"\ln {a} + \ln {b}", rf"\ln {a} - \ln {b}"),
    "sets": lambda a, b, c: (f"{a}, {b}, {c}", f"{c}, {a}, {b}", f"{a}, {b}"),
    "triples": lambda a, b, c: (f"({a}, {b}, {c})", f"({2 * a}/2, {b}, {c})", f"({b}, {a}, {c})"),
    "intervals": lambda a, b, c: (rf"x \ge {a}", rf"[{a}, \infty)", rf"({a}, \infty)"),
    "equations": lambda a, b, c: (f"y = {a}x + {b}", f"y = {b} + {a}x", f"y = {b}x + {a}"),
    "degrees": lambda a, b, c: (rf"{a * 10}^\circ", f"{a * 10}", f"{b * 10}"),
    "small numbers": lambda a, b, c: (rf"{a}\times10^{{-29}}", rf"{a}0\times10^{{-30}}", rf"{b}\times10^{{-29}}"),
    "units": lambda a, b, c: (rf"{a}\text{{ cm}}", rf"{a}\text{{ centimeters}}", rf"{a}\text{{ m}}"),
    "products": lambda a, b, c: (f"{(a + 1) * (b + 1)}", f"{a + 1}({b + 1})", f"{(a + 1) * (b + 1) - 1}(1)"),
    "plain pi": lambda a, b, c: (rf"\frac{{\pi}}{{{a}}}", f"pi/{a}", f"pi/{b}"),
    "imaginary numbers": lambda a, b, c: (f"{a * a - 1}+{2 * a}i", f"({a}+i)^2", f"({a}-i)^2"),
}
# The answers on which math-verify errs, by family and by whether they are right.
THEIR_ERRORS = {
    ("small numbers", False): "it drops a difference under about 1e-15",
    ("units", False): "it drops every unit",
    ("products", True): "it reads 2(3) as the mixed fraction 2 + 3",
    ("products", False): "the same",
    ("plain pi", True): "it reads pi as p times i",
    ("imaginary numbers", True): "its i is a variable",
}


@pytest.mark.parametrize("family", FAMILIES)
def test_against_math_verify(family):
    """256 pairs in all. Ours are right by construction, and every disagreement is a known error of theirs."""
    from math_verify import parse, verify

    chance = random.Random(family)
    for _ in range(8):
        gold, *replies = (rf"\boxed{{{text}}}" for text in FAMILIES[family](*chance.sample(range(2, 30), 3)))
        for reply, is_right in zip(replies, (True, False), strict=True):
            theirs = verify(*(parse(text, parsing_timeout=None) for text in (gold, reply)), timeout_seconds=None)
            assert judged(gold, reply).is_same is is_right, (gold, reply)
            assert (theirs != is_right) == ((family, is_right) in THEIR_ERRORS), (gold, reply)


def test_an_error_in_a_comparison_is_unmatched():
    report = answers(pairs(["2", r"2\text{ m}"], ["2", r"(1, 2)\text{ cm}"]), math=True)
    assert "can't be compared" in note(report, "unmatched_answers")


def test_small_numbers_vote_apart():
    rows = [{"gold": "3e-19", "pred": ["3e-19", "3e-19", "1e-19", r"2\times10^{-19}", "4e-19"]}]
    assert points(answers(rows, math=True, repeats=True, vote=True))["majority"] == 1


def test_equal_meanings_vote_together():
    rows = [{"gold": "3", "pred": ["3", "3", "0.5", r"\frac12", "1/2"]}]
    rows += [{"gold": "7", "pred": [*it, "7"]} for it in (["x=3", "3"], [r"\frac{1}{3}", "0.333333"])]
    assert points(answers(rows, math=True, repeats=True, vote=True))["majority"] == 0


def test_an_answer_is_never_run(tmp_path):
    canary = tmp_path / "canary"
    code = f"open('{canary}','w')"
    forms = [
        code,
        rf"\text{{{code}}}",
        rf"\variable{{{code}}}",
        rf"\begin{{pmatrix}}{code}\end{{pmatrix}}",
        f"1+{code}",
    ]
    assert points(answers(pairs(["x"] * 5, [rf"\boxed{{{it}}}" for it in forms]), math=True))["exact_match"] == 0
    assert not canary.exists()


def test_a_comparison_that_runs_out_is_unmatched_with_its_row(monkeypatch):
    monkeypatch.setattr(limits, "MATH_SECONDS", 0.3)
    report = answers(pairs(["1", "2"], ["1", r"\boxed{9^{9^{9^{9}}}}"]), math=True)
    assert (points(report)["exact_match"], report.systems[0].rows.unmatched) == (0.5, 1)
    assert all(words in note(report, "unmatched_answers") for words in ("out of time", "row 2"))


def test_plain_equality_loads_nothing():
    program = r"""
import evalstats, sys
evalstats.answers([{"gold": "x^2", "pred": "\\boxed{x^2}"}, {"gold": "4", "pred": "5"}], math=True)
assert not {"sympy", "evalstats.base.bounded"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
