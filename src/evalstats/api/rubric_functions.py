"""The rubric statistics of a Python sequence of scores."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from evalstats.api.sequences import as_list, check_lengths, estimates, scored_items
from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import plain, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.kinds.ordinal import Ordinal
from evalstats.kinds.ordinal.scoring import RubricCard, Scale
from evalstats.kinds.registry import scorer_of
from evalstats.model.results import MetricResult
from evalstats.model.roles import Purpose, Role
from evalstats.model.rubric import MetricRubric, RubricConfig
from evalstats.model.statuses import ANSWERED
from evalstats.stats.core.measures import Ratio, picked
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.intervals.estimate import estimate


@dataclass(frozen=True)
class OrdinalLevel:
    """One level of a scale: how many items are at it, with Wilson's limits for their share.

    >>> ordinal_distribution([0, 1, 1, 1], MetricRubric("binary")).levels[1].proportion
    0.75
    """

    value: float
    label: str
    count: int
    proportion: float
    ci_lower: float
    ci_upper: float
    is_passing: bool


@dataclass(frozen=True)
class OrdinalDistribution:
    """What `ordinal_distribution` returns; `cumulative` is the share at or above each level.

    >>> ordinal_distribution([0, 1, 1, 1], MetricRubric("binary"), "safe").metric_name
    'safe'
    """

    metric_name: str
    n: int
    pass_rate: float
    pass_rate_ci_lower: float
    pass_rate_ci_upper: float
    pass_threshold: float
    levels: list[OrdinalLevel]
    median: int
    median_ci_lower: int
    median_ci_upper: int
    mean: MetricResult
    cumulative: dict[float, MetricResult]


def ordinal_distribution(
    scores: Iterable[Any],
    rubric: MetricRubric | None = None,
    metric_name: str = "score",
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> OrdinalDistribution:
    """The pass rate, each level's share, the median and the mean.

    Without a rubric, or where it leaves out its scale or threshold, that part is inferred, with a warning.

    >>> rubric = MetricRubric("ordinal", scale=[1, 2, 3, 4, 5], pass_threshold=4)
    >>> found = ordinal_distribution([2, 3, 4, 4, 5], rubric, seed=0)
    >>> found.pass_rate, found.median
    (0.6, 4)
    """
    scored, counts = _on_scale(scores, rubric, metric_name)
    scale = scored.scales[0]
    for note in scored.notes:
        warnings.warn(note.message, UserWarning, stacklevel=2)
    results: dict[str, Any] = estimates(scored, counts, Settings(n_resamples, confidence_level, seed, method))
    passing = results[f"pass_rate[{metric_name}]"]
    levels = []
    for level in scale.levels:
        share = results[f"share[{metric_name}:{text_of(level)}]"]
        numbers = (share.count, share.point_estimate, share.ci_lower, share.ci_upper)
        levels.append(OrdinalLevel(level, scale.label(level), *numbers, level >= scale.threshold))
    return OrdinalDistribution(
        metric_name,
        passing.n,
        passing.point_estimate,
        passing.ci_lower,
        passing.ci_upper,
        scale.threshold,
        levels,
        *_as_levels(results[f"median[{metric_name}]"], scale),
        results[f"mean[{metric_name}]"],
        {level: results[f"at_least[{metric_name}:{text_of(level)}]"] for level in scale.levels},
    )


def binarize(scores: Iterable[float], threshold: float) -> Floats:
    """1.0 where a score is at or above the threshold, else 0.0.

    >>> binarize([2, 4, 5], threshold=4).tolist()
    [0.0, 1.0, 1.0]
    """
    return (np.array(_numbers(scores)) >= threshold).astype(float)


def median_ci(
    scores: Iterable[int],
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> tuple[int, int, int]:
    """The lower middle score, and its lower and upper limits. Below 6 items those are the lowest and highest score.

    >>> median_ci([2, 3, 3, 4, 4, 4, 4, 4, 5, 5, 5], seed=0)
    (4, 3, 5)
    """
    numbers = _numbers(scores)
    if stray := next((number for number in numbers if not number.is_integer()), None):
        raise InputError(f"the score {stray} is not a whole number", "Nothing is rounded; give levels.")
    if len(set(numbers)) > limits.LEVELS:
        raise InputError(f"there are more than {limits.LEVELS:,} different scores, which is the limit for a scale")
    scored, counts = _on_scale(numbers, MetricRubric("ordinal", sorted(set(numbers))))
    settings, name = Settings(n_resamples, confidence_level, seed, method), "median[score]"
    return _as_levels(estimates(scored, counts, settings, lambda metric: metric.name == name)[name], scored.scales[0])


def cumulative_proportions(
    scores: Iterable[Any],
    scale: Sequence[float],
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> dict[float, MetricResult]:
    """For each level, the share of scores at or above it, with its interval.

    >>> cumulative_proportions([1, 2, 3, 3], scale=[1, 2, 3], seed=0)[2].point_estimate
    0.75
    """
    scored, counts = _on_scale(scores, MetricRubric("ordinal", scale))
    tally, levels = Tally.of(scored.sums.features, counts), scored.scales[0].levels
    measures = picked(scored.measures(tally.totals), [f"at_least[score:{text_of(level)}]" for level in levels])
    ratios = [replace(cast(Ratio, measure), rule="exact") for measure in measures]
    results = estimate(tally, ratios, Settings(n_resamples, confidence_level, seed, method))
    return dict(zip(levels, results.values(), strict=True))


def _numbers(scores: Iterable[Any]) -> list[float]:
    values, numbers = as_list(scores, "scores"), []
    check_lengths(scores=len(values))
    for value in map(plain, values):
        number = float(value) if isinstance(value, bool) else number_of(value)
        if number is None:
            raise InputError(f"the score {value!r} is not a number", "Leave it out, or give it a level.")
        numbers.append(number)
    return numbers


def _on_scale(scores: Iterable[Any], rubric: MetricRubric | None, name: str = "score") -> tuple[RubricCard, Ints]:
    """These functions' policy: a score that `ordinal` would count as missing or unmatched is an error."""
    scorer = scorer_of(Ordinal(rubric=RubricConfig({name: rubric or MetricRubric("ordinal")})))
    scored, counts = scored_items(scorer, (Role(Purpose.ANSWER, "score"), as_list(scores, "scores")))
    assert isinstance(scored, RubricCard)
    for record in np.flatnonzero(scored.parts[0].status != ANSWERED).tolist():
        cause = f"the score {scored.parts[0].text_of(record) or None} is off the scale"
        raise InputError(cause, f"Use one of {scored.scales[0].levels}.")
    return scored, counts


def _as_levels(median: MetricResult, scale: Scale) -> tuple[int, int, int]:
    # Equal to the float, but of the scale's own type.
    level: dict[Any, Any] = {level: level for level in scale.levels}
    return level[median.point_estimate], level[median.ci_lower], level[median.ci_upper]
