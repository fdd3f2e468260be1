"""The randomisation test: if two systems are alike, each unit's change is as likely with either sign."""

import math
from collections import defaultdict
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from evalstats.base.arrays import Floats, Ints
from evalstats.stats.intervals.shares import binomial_cdf

# The largest changes are enumerated up to this many sums. What the rest add is as good as normal.
_MOST_SUMS = 4096
# Among this many, so is a change that has under that share of the variance.
_MANY_CHANGES, _SMALL_SHARE = 200, 0.05


@lru_cache(maxsize=256)
def _tosses(count: int) -> tuple[Floats, Floats]:
    """Heads less tails, and the chance of each."""
    return np.arange(-count, count + 1, 2.0), np.diff(binomial_cdf(np.arange(-1, count + 1), count, 0.5))


def swap_p_value(counts: Ints | Floats, changes: Floats) -> float:
    """Two-sided, with the sum that was seen counting half, so that on steps of one size it is mid-p McNemar.

    >>> swap_p_value(np.ones(6), np.array([1, 1, 1, 2, 2, 90.0]))
    0.015625
    """
    changes = changes / (np.abs(changes).max() or 1)
    seen, squares = abs(float(counts @ changes)), changes * changes
    if seen < 1e-9:
        return 1.0
    is_many, variance = np.count_nonzero(changes != 0) > _MANY_CHANGES, float(counts @ squares)
    # The largest change is 1 by now, so none is large.
    if is_many and _SMALL_SHARE * variance > 1:
        return 2 * float(ndtr(-seen / math.sqrt(variance)))
    large = (squares >= _SMALL_SHARE * variance if is_many else changes).nonzero()[0]
    squares[large], times = 0, defaultdict[float, int](int)
    for size, count in zip(np.abs(changes[large]).round(11).tolist(), counts[large].tolist(), strict=True):
        times[size] += int(count)
    (sums, chances), left = _tosses(0), sorted(times.items())
    while left and len(sums) * (left[-1][1] + 1) <= _MOST_SUMS:
        size, count = left.pop()
        steps, of_steps = _tosses(count)
        sums, chances = (sums[:, None] + size * steps).ravel(), (chances[:, None] * of_steps).ravel()
    if rest := math.sqrt(sum(count * size * size for size, count in left) + counts @ squares):
        return min(2 * float(chances @ ndtr((sums - seen) / rest)), 1.0)
    return min(float(chances[sums > seen - 1e-8].sum() + chances[sums > seen + 1e-8].sum()), 1.0)
