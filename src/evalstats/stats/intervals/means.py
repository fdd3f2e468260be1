"""Closed forms for a mean, or any ratio of two sums."""

import math

import numpy as np
from scipy.special import gammaincinv, ndtri

from evalstats.base.arrays import Floats
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread, ratio_influence
from evalstats.stats.core.tally import Tally
from evalstats.stats.intervals.bootstrap import widest


def limits(tally: Tally, bounds: tuple[float, float] | None, settings: Settings, largest: float = math.inf) -> Floats:
    """For the first sum of a two-column tally over its second: the guard, or without bounds Hall's t.

    The guard's pseudo-unit adds at most `largest` to the second sum.
    """
    counts, (numerators, denominators) = tally.counts, tally.columns(0, 1)
    mean, found = float(tally.totals[0] / tally.totals[1]), np.full(2, np.nan)
    # The guard has no degrees of freedom, which a few unequal clusters call for.
    if tally.units > 1 and (bounds is None or tally.design.clustered):
        spread = Spread.of_ratio(counts, numerators, denominators)
        found = spread.hall_limits(mean, settings) if bounds is None else spread.student_limits(mean, settings)
    if bounds is None:
        return found
    size = min(tally.design.typical_size(counts, denominators), largest)
    weights = np.append(counts, 1.0)
    guard = [
        _bayesian_quantile(weights, np.append(numerators, bound * size), np.append(denominators, size), level)
        for bound, level in zip(bounds, (settings.tail, 1 - settings.tail), strict=True)
    ]
    return widest(found, np.array(guard))


def _bayesian_quantile(weights: Floats, numerators: Floats, denominators: Floats, level: float) -> float:
    """Of a ratio under Dirichlet weights, from the gamma distribution that has the same three moments.

    That approximates the bound of Learned-Miller and Thomas (2019), whose coverage they only conjecture.
    """
    mean, n = float(weights @ numerators / (weights @ denominators)), float(weights.sum())
    influence = ratio_influence(weights, numerators, denominators)
    scale = float(np.abs(influence).max())
    if not scale:
        return mean
    influence = influence / scale
    second, third = float(weights @ influence**2), float(weights @ (influence**2 * influence))
    deviation = scale * math.sqrt(second * n / (n + 1))
    skewness = 2 * third / second**1.5 * math.sqrt(n * (n + 1)) / (n + 2)
    if abs(skewness) < 1e-4:
        return mean + deviation * float(ndtri(level))
    shape = 4 / skewness**2
    return float(mean + deviation * skewness / 2 * (gammaincinv(shape, level if skewness > 0 else 1 - level) - shape))
