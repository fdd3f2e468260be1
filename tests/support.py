"""Helpers that many test modules share. All data here is made up."""

import json
import math
import os
import random
import subprocess
import sys
from pathlib import Path

from forking import forked

import evalstats
from evalstats import MetricRubric, RubricConfig
from evalstats.analysis.evaluate import evaluate
from evalstats.dataset.naming import named_inputs
from evalstats.extend import Formula, Kind, Mean, Rate
from evalstats.kinds.registry import scorer_of
from evalstats.model.shared_options import SharedOptions

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
EVALSTATS = str(Path(sys.executable).with_name("evalstats"))
RUBRIC = RubricConfig({name: MetricRubric("ordinal", [1, 2, 3, 4, 5], None, 4) for name in ("q", "r")})


def run(*arguments, cwd=ROOT, stdin=b"", **environment):
    """A pipe, or an encoding, which Python sets as it starts, takes a whole new process."""
    arguments, whole = [*map(str, arguments)], {**os.environ, "COLUMNS": "80", **environment}
    if stdin or "PYTHONIOENCODING" in environment:
        done = subprocess.run([EVALSTATS, *arguments], input=stdin, capture_output=True, cwd=cwd, env=whole)
        status, out, err = done.returncode, done.stdout, done.stderr
    else:
        status, out, err = forked(arguments, os.path.abspath(cwd), whole)
    return status, out.decode(), err.decode()


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def pairs(gold, pred, names=("gold", "pred")):
    sides = [side.split() if isinstance(side, str) else side for side in (gold, pred)]
    return [dict(zip(names, pair, strict=True)) for pair in zip(*sides, strict=True)]


def checks(values, start=0):
    return [{"id": index, "score": value} for index, value in enumerate(values, start)]


def points(report, system=0):
    return {name: result.point_estimate for name, result in report.systems[system].metrics.items()}


def limits(result):
    return result.ci_lower, result.ci_upper


def codes(report):
    return {note.code for note in report.notes}


def note(report, code):
    return " ".join(note.message for note in report.notes if note.code == code)


# For each kind of data: its command, its options, and a row from a gold choice (0 to 2) and an answer.
def _label(gold, answer):
    return {"gold": "abc"[gold], "pred": "ABC"[answer]}


def _structured(gold, answer):
    return {"gold": {"a": gold, "b": {"c": "x"}}, "pred": json.dumps({"a": answer, "b": {"c": "x"}})}


def _rubric(gold, answer):
    return {"q": 5 if answer == gold else 1 + answer, "r": 5 if answer == gold else 2 + answer}


def _probability(gold, answer):
    return {"gold": gold > 0, "prob": (0.1, 0.7, 0.95)[answer]}


def _text(gold, answer):
    sentences = ["the ferry leaves at noon today", "a ferry left the pier at dawn", "no boat leaves the pier today"]
    return {"gold": sentences[gold], "pred": sentences[answer]}


def _raters(gold, answer):
    return {"rater1": gold, "rater2": answer, "rater3": gold if gold else None}


KINDS = {
    "classify": ("classify", {}, _label),
    "ordinal": ("ordinal", {"rubric": RUBRIC}, _rubric),
    "structured": ("structured", {"schema": {"required": ["a"]}}, _structured),
    "sets": ("sets", {}, lambda gold, answer: {"gold": [[gold], [9]], "pred": [[9], [answer]]}),
    "answers": ("answers", {}, lambda gold, answer: {"gold": [f"Pier {gold}", "x"], "pred": f"the pier {answer}."}),
    "text": ("text", {"metrics": "bleu,chrf,rougeL,wer"}, _text),
    "regress": ("regress", {}, lambda gold, answer: {"gold": gold + 0.5, "pred": answer + 0.5}),
    "checklist": ("checklist", {}, lambda gold, answer: {"checks": {"a": gold == answer, "b": answer <= gold}}),
    "classes": (
        "probs",
        {},
        lambda gold, answer: {"gold": gold, "prob": [[0.8, 0.1, 0.1], [0.2, 0.5, 0.3], [0, 0.1, 0.9]][answer]},
    ),
    "tags": ("tags", {}, lambda gold, answer: {"gold": ["abc"[gold], "z"], "pred": ["Z", "abc"[answer]]}),
    "rank": ("rank", {"at": 2}, lambda gold, answer: {"gold": {f"d{gold}": 2, "x": 1}, "pred": [f"d{answer}", "x"]}),
    "tools": (
        "tools",
        {},
        lambda gold, answer: {"gold": [{"f": {"n": gold}}, {"g": {}}], "pred": f"[g(), f(n={answer})]"},
    ),
    "entries": (
        "structured",
        {"match": "a"},
        lambda gold, answer: {"gold": {"a": [{"n": gold}, {"n": 9}]}, "pred": {"a": [{"n": 9}, {"n": answer}]}},
    ),
    "judge": ("judge", {}, lambda gold, answer: {"human": gold > 0, "judge": "pass" if answer else "fail"}),
    "scale": ("judge", {"scale": "1-5"}, lambda gold, answer: {"human": 1 + 2 * gold, "judge": 1 + 2 * answer}),
    "prefer": ("prefer", {}, lambda gold, answer: {"winner": ("b", "a", "tie")[(answer - gold) % 3]}),
    "probs": ("probs", {}, _probability),
    "grades": (
        "judge",
        {"scale": "0-1", "as_": "number"},
        lambda gold, answer: {"human": gold / 2, "judge": answer / 2},
    ),
    "raters": ("raters", {"level": "nominal"}, _raters),
    "checks": ("score", {}, lambda gold, answer: {"score": gold == answer}),
    "several": (
        "score",
        {"score": ["ok", "fine"]},
        lambda gold, answer: {"ok": gold == answer, "fine": answer <= gold},
    ),
    "numbers": ("score", {"range": (0, 1)}, lambda gold, answer: {"score": 1 - abs(gold - answer) / 2.7}),
}


class Errors(Kind):
    """A ratio of sums, of which less is better, and which has no upper bound."""

    metrics = (Mean("errors", per="size", bounds=(0, math.inf), lower_is_better=True),)

    def statistics(self, gold, pred):
        return {"errors": 2 * abs(gold - pred), "size": 1 + gold}

    def statistics_without_answer(self, gold):
        return {"errors": 1 + gold, "size": 1 + gold}


class Overlap(Kind):
    """A function of sums, from 0 to 100."""

    metrics = (
        Formula("overlap", of=["a", "b", "all"], function=lambda a, b, n: 100 * (a * b) ** 0.5 / n, bounds=(0, 100)),
    )

    def statistics(self, gold, pred):
        return {"a": 1 + 2 * (gold == pred), "b": 3 - abs(gold - pred), "all": 3}


class Faults(Kind):
    """A rate of which less is better, and a function without bounds."""

    metrics = (
        Rate("faulty", lower_is_better=True),
        Formula("rmse", of=["squares", "one"], function=lambda squares, n: (squares / n) ** 0.5, lower_is_better=True),
    )

    def statistics(self, gold, pred):
        return {"faulty": gold != pred, "squares": (gold - pred) ** 2 + gold, "one": 1}


# Easy kinds as a plug-in would write them, for what no built-in kind declares.
OTHER_KINDS = {
    kind.__name__: (kind, {}, lambda gold, answer: {"gold": gold, "pred": answer}) for kind in (Errors, Overlap, Faults)
}
ALL_KINDS = KINDS | OTHER_KINDS


def rows_of(kind, seed=0, size=36, skill=0.6):
    """Gold is the same for every seed, so that runs can be paired."""
    rng = random.Random(seed)
    answers = [index % 3 if rng.random() < skill else rng.randrange(3) for index in range(size)]
    return [
        {
            "id": f"i{index}",
            "topic": "xy"[index % 2],
            "third": f"t{index // 2 % 3}",
            "group": index // 3,
            "w": (1, 2.5, 1, 1.5, 4)[index % 5],
            **ALL_KINDS[kind][2](index % 3, answer),
        }
        for index, answer in enumerate(answers)
    ]


def scored(kind, *data, **options):
    command, own, _ = ALL_KINDS[kind]
    given = {"resamples": 200, **own, **options}
    if kind in KINDS:
        return getattr(evalstats, command)(*data, **given)
    return evaluate(kind, named_inputs(data), scorer_of(command.of(given)), SharedOptions.of(given)).report
