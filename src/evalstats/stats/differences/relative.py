"""A difference as a share of the first system's value, with Fieller's limits."""

import math
from dataclasses import replace

import numpy as np

from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread, ratio_influence
from evalstats.stats.core.tally import Tally


def change_of_mean(difference: Difference, pairs: Tally, mean: Ratio, settings: Settings) -> Difference:
    """On t's variances, which need most items to have changed."""
    starts = (0, pairs.features.shape[1] // 2)
    counts, sums = pairs.touching(*(start + column for start in starts for column in (mean.numerator, mean.size)))
    first, second = (ratio_influence(counts, *side) for side in (sums[:2], sums[2:]))
    spreads = [Spread.of(counts, value, sums[1] / (counts @ sums[1])) for value in (second - first, first, second)]
    reach, before, after = (settings.t(spread.degrees) * spread.error for spread in spreads)
    return _with_limits(difference, _fieller(difference, reach, before, after))


def change_from_limits(difference: Difference, first: MetricResult, second: MetricResult) -> Difference:
    """With the variances recovered from the three intervals, so that it keeps their care."""
    own = [difference.ci_lower, difference.ci_upper, first.ci_lower, first.ci_upper, second.ci_lower, second.ci_upper]
    limits = np.array(own, dtype=float).reshape(3, 2)
    sides = np.ptp(limits[1:], axis=1) / 2
    # Recovered variances are rough, so they may widen what holds for two precise sides, and never narrow it.
    down, up = (
        [*_fieller(difference, reach, *sides), *_fieller(difference, reach, 0, 0, is_clipped=False)]
        for reach in np.abs(limits[0] - (difference.point_estimate or 0))
    )
    return _with_limits(difference, (np.min(down), np.max(up)))


def _fieller(
    difference: Difference, reach: float, first: float, second: float, is_clipped: bool = True
) -> tuple[float, float]:
    """From how far the limits of the difference and of each side reach. NaN where the first value could be 0."""
    base, gap = difference.first or 0.0, difference.point_estimate or 0.0
    covariance = (second**2 - first**2 - reach**2) / 2
    if is_clipped:
        covariance = min(max(covariance, -first * reach), first * reach)
    square, middle = base**2 - first**2, abs(base) * gap - math.copysign(1, base) * covariance
    if not square > 0 or math.isnan(reach + second):
        return math.nan, math.nan
    half = math.sqrt(max(middle**2 - square * (gap**2 - reach**2), 0))
    return (middle - half) / square, (middle + half) / square


def _with_limits(difference: Difference, limits: tuple[float, float]) -> Difference:
    if not difference.first or difference.point_estimate is None:
        return replace(difference, point_estimate=None, ci_lower=None, ci_upper=None)
    change, (lower, upper) = difference.point_estimate / abs(difference.first), map(float, limits)
    return replace(
        difference,
        point_estimate=change,
        ci_lower=None if math.isnan(lower) else min(lower, change),
        ci_upper=None if math.isnan(upper) else max(upper, change),
    )
