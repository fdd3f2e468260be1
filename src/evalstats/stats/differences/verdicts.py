"""The one rule for a verdict, under which an interval and its p-value never contradict each other."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from evalstats.base.arrays import Floats
from evalstats.model.metric import Metric
from evalstats.model.results import Difference, Verdict
from evalstats.stats.core.settings import Settings
from evalstats.stats.intervals.estimate import defined, finished
from evalstats.stats.intervals.shares import p_from_limits


class GapTest(NamedTuple):
    """What a method found for one difference."""

    lower: float
    upper: float
    p_value: float
    method: str
    # On how many units the two systems differ; None for separate samples.
    changed: int | None = None


UNDEFINED = GapTest(math.nan, math.nan, math.nan, "undefined")


def least_p(changed: float) -> float:
    """The chance that this many changes all go one way, when each is the toss of a coin."""
    return min(2.0 ** (1 - changed), 1.0)


def reach_of_p(gap: float, p_value: float, settings: Settings) -> float:
    """How far the interval of a normal estimate with this p-value would reach: Miettinen's test-based limit."""
    return abs(gap) * settings.z / min(max(-float(ndtri(p_value / 2)), 0.1), 38.0)


def difference_bounds(bounds: tuple[float, float] | None) -> tuple[float, float] | None:
    return None if bounds is None else (bounds[0] - bounds[1], bounds[1] - bounds[0])


@lru_cache(maxsize=64)
def _of_difference(bounds: tuple[float, float] | None, is_stepwise: bool) -> Metric:
    return Metric("", bounds=bounds, is_stepwise=is_stepwise)


def difference_of(
    metric: Metric, first: float | None, second: float | None, n: int, found: GapTest, settings: Settings
) -> Difference:
    gap = None if first is None or second is None else second - first
    if gap is not None and abs(gap) <= 1e-13 * abs(first or 0):
        gap = 0.0
    lower, upper, p_value = _reconciled(gap or 0.0, found, settings)
    p, level = None if gap is None else defined(p_value), settings.confidence_level
    bare = Difference(
        gap,
        None,
        None,
        n,
        confidence_level=level,
        p_value=p,
        verdict=_verdict(gap, p, metric, level),
        first=first,
        second=second,
        changed=found.changed,
    )
    bounds = None if math.isinf(lower) or math.isinf(upper) else difference_bounds(metric.bounds)
    return finished(bare, (lower, upper), found.method, _of_difference(bounds, metric.is_stepwise), settings)


def _reconciled(gap: float, found: GapTest, settings: Settings) -> tuple[float, float, float]:
    """The limits and the p-value. Where they disagree about 0, the surer of the two gives way."""
    lower, upper, p_value, level = min(found.lower, gap), max(found.upper, gap), found.p_value, 2 * settings.tail
    if math.isnan(lower) or math.isnan(upper):
        return math.nan, math.nan, math.nan
    if lower <= 0 <= upper:
        if p_value < level:
            p_value = max(p_from_limits(gap, lower, upper, settings), level * (1 + 1e-9))
        return lower, upper, p_value
    reach = reach_of_p(gap, p_value, settings)
    if upper - lower <= 1e-9 * abs(gap) and settings.is_guarded:
        # Every item moved by the same amount, so only their number says how sure that is.
        return gap - reach, gap + reach, p_value
    if p_value >= level:
        lower, upper = (gap - reach, upper) if gap > 0 else (lower, gap + reach)
    return lower, upper, p_value


def _verdict(gap: float | None, p_value: float | None, metric: Metric, confidence: float) -> Verdict | None:
    if not metric.direction:
        return None
    if not gap or p_value is None or p_value >= 1 - confidence:
        return "inconclusive"
    if metric.is_direction_assumed:
        return "higher" if gap > 0 else "lower"
    return "better" if gap * metric.direction > 0 else "worse"


def collapses_to_undo(gap: float, span: float, units: int, confidence: float) -> int | None:
    """How many units would undo a gap between means by crossing the whole range; None if the set would show so many."""
    share = min(abs(gap) / span, 1.0)
    return math.ceil(round(share * units, 6)) if (1 - share) ** units > (1 - confidence) / 2 else None


def adjusted(tests: Sequence[tuple[Difference, Metric]]) -> list[Difference]:
    """Holm's adjustment, after which the chance of any false verdict among the tests is that of one.

    A test with so few changes that it could never be clear doesn't count against the others. Tarone's (1990) rule
    leaves out more, so this one is more conservative.
    """
    if len(tests) < 2:
        return [result for result, _ in tests]
    p_values = [result.p_value for result, _ in tests]
    places = [place for place, (result, metric) in enumerate(tests) if metric.direction and could_be_clear(result)]
    for place, p_value in zip(places, holm([p_values[place] or 0.0 for place in places]).tolist(), strict=True):
        p_values[place] = p_value
    return [
        replace(
            result,
            p_value=p,
            p_unadjusted=result.p_value,
            verdict=_verdict(result.point_estimate, p, metric, result.confidence_level),
        )
        for (result, metric), p in zip(tests, p_values, strict=True)
    ]


def could_be_clear(result: Difference) -> bool:
    # A mid-p value can be half of the least exact one.
    return result.p_value is not None and (
        result.changed is None or least_p(result.changed) / 2 < 1 - result.confidence_level
    )


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's step-down adjustment for the number of tests."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
