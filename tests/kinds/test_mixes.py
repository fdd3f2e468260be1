"""Seeded mixes of kinds, options and degenerate data.

`PYTHONPATH=tests python tests/kinds/test_mixes.py FIRST LAST` runs more of them.
"""

import csv
import io
import json
import pickle
import random
import sys
import traceback
from xml.etree import ElementTree

import pytest
from report_support import FORMATS, VALIDATOR
from support import KINDS, scored

from evalstats import InputError
from evalstats.api.stored import report_from
from evalstats.model.results import each_slice
from evalstats.render.formats import rendered

ODD_CELLS = (None, "", "???", [], {}, 0, -1, 1e9, "<think>", True)
NUMBERS = (
    lambda rng: 0.19,
    lambda rng: 0,
    lambda rng: rng.choice([0, 0, 0, 250]),
    lambda rng: rng.gauss(0, 1),
    lambda rng: rng.lognormvariate(5, 2),
    lambda rng: 1e12 + rng.random(),
    lambda rng: rng.random() * 1e-9,
)
SOMETIMES = {
    "by": (0.35, ["topic", "third", ["topic", "third"], "id"]),
    "cluster": (0.25, ["group", "topic", "id"]),
    "average_over": (0.2, ["topic", "third", "group"]),
    "count": (0.1, ["weight"]),
    "invalid": (0.2, ["skip"]),
    "method": (0.25, ["strict", "bca", "percentile"]),
    "confidence": (0.15, [0.6, 0.8, 0.999]),
    "where": (0.1, ["topic=x"]),
    "allow_partial": (0.3, [True]),
}


def one_run(rng, kind, size, attempts, number):
    skill, damage, loss = rng.choice([0, 0.5, 0.9, 1]), rng.choice([0, 0, 0, 0.1, 0.6]), rng.choice([0, 0, 0, 0, 0.2])
    rows = []
    for index in [*range(size)] * attempts:
        answer = index % 3 if rng.random() < skill else rng.randrange(3)
        cells = KINDS[kind][2](index % 3, answer) | ({"ms": number(rng)} if number else {})
        if rng.random() < damage:
            cells[rng.choice([name for name in cells if name not in ("gold", "human")])] = rng.choice(ODD_CELLS)
        groups = {"topic": "xy"[index % 2], "third": f"t{index // 2 % 3}", "group": index // 3, "weight": 1 + index % 4}
        if rng.random() >= loss or not rows:
            rows.append({"id": f"i{index}", **groups, **cells})
    return rows


def mix(seed):
    """A report, or None if the mix was refused."""
    rng = random.Random(seed)
    kind, systems = rng.choice([*KINDS, "several", "several"]), rng.choice([1, 2, 2, 2, 3])
    size, attempts = rng.choice([1, 2, 3, 5, 8, 14, 30]), rng.choice([1, 1, 1, 2, 3])
    options = {name: rng.choice(values) for name, (chance, values) in SOMETIMES.items() if rng.random() < chance}
    options |= {"resamples": 100, "repeats": attempts > 1, "unpaired": systems > 1 and rng.random() < 0.2}
    number = rng.choice(NUMBERS) if kind == "several" else None
    if number:
        options |= {"score": rng.choice([["ok", "ms"], "ms"]), "percentiles": rng.choice([None, "50,95"])}
        options |= rng.choice([{}, {"lower": "ms"}, {"higher_is_better": True}])
    runs = [one_run(rng, kind, size, attempts, number) for _ in range(systems)]
    if rng.random() < 0.1:
        runs[-1] = runs[0]
    try:
        first = scored(kind, *runs, **options)
    except InputError:
        return None
    name = rng.choice(list(first.systems[0].metrics))
    gate = (rng.choice(["", "diff.", "change."]) if systems == 2 else "") + name
    gate += rng.choice(["", "{*}"] if "by" in options else [""]) + rng.choice(["", ".ci_lower", ".ci_upper"])
    options |= {"require": gate + rng.choice([">=0.5", "<=0.1", ">=-2%"]), "headline": rng.choice([None, name])}
    try:
        return scored(kind, *runs, no_regression=systems == 2 and rng.random() < 0.5, **options)
    except InputError:
        return first


def every_result(holders):
    for holder in holders:
        for results in [holder.metrics, *dict(each_slice(holder.slices_by)).values()]:
            yield from results.items()


def check_numbers(report):
    for name, result in every_result([*report.systems, *report.comparisons]):
        known = [it for it in (result.ci_lower, result.point_estimate, result.ci_upper) if it is not None]
        assert known == sorted(known), f"outside its interval: {name} {result}"
    for name, result in every_result(report.comparisons):
        direction, level = report._metrics[name].direction, 1 - result.confidence_level
        rose = result.ci_lower is not None and result.ci_lower > 0
        fell = result.ci_upper is not None and result.ci_upper < 0
        if result.verdict in ("better", "worse"):
            assert rose if (result.verdict == "better") == (direction > 0) else fell, f"holds 0: {name} {result}"
            assert result.p_value < level, f"a verdict despite p: {name} {result}"
        elif result.verdict and not result.method.endswith("degenerate"):
            assert result.p_value is None or result.p_value >= level, f"no verdict despite p: {name} {result}"
            assert result.is_held_back == (rose or fell), f"no verdict despite the interval: {name} {result}"


def check_formats(report):
    texts = {form: rendered(report, form) for form in FORMATS}
    stored = json.loads(texts["json"])
    VALIDATOR.validate(stored)
    # No digit is cut, so very large or small numbers can overrun.
    is_unbounded = any(metric.bounds is None for metric in report._metrics.values())
    assert is_unbounded or max(map(len, texts["table"].splitlines())) <= 80
    assert not {"nan", "inf", "None"} & {word.strip("+-−%.,;()") for word in texts["table"].split()}, texts["table"]
    in_csv = [row["point_estimate"] for row in csv.DictReader(io.StringIO(texts["csv"]))]
    results = every_result([*report.systems, *report.comparisons])
    assert [float(text) if text else None for text in in_csv] == [result.point_estimate for _, result in results]
    failed = sum(not gate.passed for gate in report.gates)
    assert int(ElementTree.fromstring(texts["junit"]).get("failures")) == failed
    assert texts["table"].count("\nFAIL ") == texts["markdown"].count("FAIL") == failed
    shown = report_from(stored)
    for form in ("json", "table", "markdown", "csv"):
        # A stored report has no rows to show.
        assert rendered(shown, form) == rendered(pickle.loads(pickle.dumps(report)), form), f"{form} differs after show"
    assert pickle.loads(pickle.dumps(report)) == report


def check(seed):
    if (report := mix(seed)) is not None:
        check_numbers(report)
        check_formats(report)
        list(report.mistakes())


@pytest.mark.parametrize("seed", [*range(20), 243, 1540, 1559])
def test_a_mix_is_refused_or_gives_one_consistent_report(seed):
    check(seed)


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            check(seed)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(seed, f"{place.filename}:{place.lineno}", repr(error)[:400], flush=True)
