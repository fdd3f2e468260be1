"""Pass rates, result sets, JSON and judges, from Python sequences."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evalstats.api.sequences import estimates, scored_items
from evalstats.base.arrays import Ints
from evalstats.base.errors import InputError
from evalstats.base.wording import quoted
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.scorer import Scorecard
from evalstats.kinds.judge import Judge
from evalstats.kinds.judge.scoring import GradeScorer
from evalstats.kinds.registry import scorer_of
from evalstats.kinds.score import Score
from evalstats.kinds.sets import Sets
from evalstats.kinds.structured import Structured
from evalstats.model.options import several
from evalstats.model.results import MetricResult
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import UNMATCHED
from evalstats.stats.core.settings import Settings


def pass_rate(results: Iterable[Any], confidence_level: float = 0.95) -> MetricResult:
    """The share of checks that passed, with Wilson's interval.

    A result is true or false, 1 or 0, or a word such as "pass" or "fail". None fails.

    >>> result = pass_rate([True] * 16 + [False] * 4)
    >>> result.point_estimate, round(result.ci_lower, 3), round(result.ci_upper, 3)
    (0.8, 0.584, 0.919)
    """
    settings = Settings(confidence_level=confidence_level)
    scored, counts = scored_items(scorer_of(Score(as_="verdict")), (Role(Purpose.ANSWER, "results"), results))
    if (is_stray := scored.parts[0].status == UNMATCHED).any():
        stray = scored.parts[0].text_of(int(np.argmax(is_stray)))
        raise InputError(f"{quoted(stray)} is not a verdict", "Give true or false, 1 or 0, or pass or fail.")
    return estimates(scored, counts, settings)["pass_rate"]


def result_set_match(
    actual_sets: Iterable[Any], expected_sets: Iterable[Any], confidence_level: float = 0.95
) -> MetricResult:
    """The share of result sets that hold the expected rows, whatever the order of rows and keys or any duplicates.

    >>> result_set_match(actual_sets=[[{"a": 2}, {"a": 1}], []], expected_sets=[[{"a": 1}, {"a": 2}], [{"a": 3}]]).count
    1
    """
    settings = Settings(confidence_level=confidence_level)
    return estimates(*scored_items(scorer_of(Sets()), (GOLD, expected_sets), (PRED, actual_sets)), settings)[
        "set_match"
    ]


def judge_agreement(
    human: Iterable[Any],
    judge: Iterable[Any],
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> dict[str, MetricResult]:
    """How well a judge agrees with a human, with pass as the positive class.

    Verdicts give `agreement`, `tpr`, `tnr`, `kappa`, both pass rates and `baseline_agreement`; other labels
    give agreement, kappa and the baseline. Items that either side didn't grade are left out, with a warning.

    >>> metrics = judge_agreement(human=[True, True, False, False], judge=[True, True, True, False], seed=0)
    >>> metrics["tpr"].point_estimate, metrics["tnr"].point_estimate, metrics["kappa"].point_estimate
    (1.0, 0.5, 0.5)
    """
    settings = Settings(n_resamples, confidence_level, seed, method)
    sides = (Role(Purpose.GOLD, "human"), human), (Role(Purpose.ANSWER, "judge"), judge)
    return estimates(*scored_items(GradeScorer(Judge(), takes_labels_as_they_are=True), *sides), settings)


def schema_compliance(outputs: Iterable[Any], schema: Any, confidence_level: float = 0.95) -> MetricResult:
    """The share of outputs that parse and satisfy a JSON Schema (a dict, a path, or a Pydantic class).

    >>> schema_compliance([{"age": 3}, '{"age": "3"}'], {"properties": {"age": {"type": "integer"}}}).count
    1
    """
    if schema is None:
        raise InputError("the schema is None", "Give a dict, a path or a Pydantic class.")
    scorer, settings = scorer_of(Structured(schema=schema)), Settings(confidence_level=confidence_level)
    return estimates(*scored_items(scorer, (PRED, outputs)), settings)["schema_compliance"]


def field_level_accuracy(
    outputs: Iterable[Any], expected: Iterable[Any], fields: Iterable[str] | None = None, confidence_level: float = 0.95
) -> dict[str, MetricResult]:
    """For each field, sorted by its dotted path, the share of outputs that match where gold has it.

    >>> accuracy = field_level_accuracy(outputs=[{"a": 1, "b": {"c": 2}}], expected=[{"a": 1.0, "b": {"c": 3}}])
    >>> {field: result.point_estimate for field, result in accuracy.items()}
    {'a': 1.0, 'b.c': 0.0}
    """
    settings = Settings(confidence_level=confidence_level)
    results = estimates(*_against_gold(outputs, expected, fields), settings, lambda metric: metric.is_detail)
    return {name[len("field[") : -1]: result for name, result in results.items()}


def composite_accuracy(
    outputs: Iterable[Any],
    expected: Iterable[Any],
    fields: Iterable[str] | None = None,
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> MetricResult:
    """The mean share of an item's fields that match.

    >>> composite_accuracy(outputs=[{"a": 1, "b": 0}], expected=[{"a": 1, "b": 2}], seed=0).point_estimate
    0.5
    """
    settings, name = Settings(n_resamples, confidence_level, seed, method), "composite_accuracy"
    return estimates(*_against_gold(outputs, expected, fields), settings, lambda metric: metric.name == name)[name]


def exact_match(
    outputs: Iterable[Any], expected: Iterable[Any], fields: Iterable[str] | None = None, confidence_level: float = 0.95
) -> MetricResult:
    """The share of items whose fields all match. Keys that gold lacks don't count against an output.

    >>> exact_match(outputs=['{"a": 1}', "not JSON"], expected=[{"a": 1}, {"a": 2}]).point_estimate
    0.5
    """
    settings, name = Settings(confidence_level=confidence_level), "exact_match"
    return estimates(*_against_gold(outputs, expected, fields), settings, lambda metric: metric.name == name)[name]


def _against_gold(
    outputs: Iterable[Any], expected: Iterable[Any], fields: Iterable[str] | None
) -> tuple[Scorecard, Ints]:
    kind = Structured(fields=None if fields is None else tuple(map(str, several(fields))))
    return scored_items(scorer_of(kind), (GOLD, expected), (PRED, outputs))
