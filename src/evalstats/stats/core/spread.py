"""How much an estimate varies from sample to sample, and the t limits that follow from that."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from evalstats.base.arrays import Floats, Ints
from evalstats.stats.core.settings import Settings

# Ignoring a smaller one leaves a 95% interval over 92% coverage.
_TELLING_DESIGN_EFFECT = 1.2


@dataclass(frozen=True)
class Spread:
    error: float
    degrees: float
    # Of the estimate, so that of one unit over the root of their number.
    skewness: float = 0.0

    @classmethod
    def of(cls, counts: Ints | Floats, influence: Floats, shares: Floats) -> "Spread":
        """`counts[i]` units each make up `shares[i]` of the sample, and move the estimate by `influence[i]`.

        Bell and McCaffrey's (2002) CR2 with Satterthwaite's degrees of freedom; for equal units, s²/n with n − 1.
        """
        rest = np.maximum(1 - shares, 1e-12)
        levers = shares**2 / rest
        inverse = float(counts @ shares**2 + (counts @ levers) ** 2 - counts @ levers**2)
        # Where one unit is the whole sample, there are none.
        degrees = 1 / inverse if inverse > 0 else math.nan
        scale = float(np.abs(influence).max())
        if not scale:
            return cls(0.0, degrees)
        influence = influence / scale
        squares = influence * influence
        skewness = float(counts @ (squares * influence)) / float(counts @ squares) ** 1.5
        return cls(scale * math.sqrt(counts @ (squares / rest)), degrees, skewness)

    @classmethod
    def of_ratio(cls, counts: Ints | Floats, numerators: Floats, denominators: Floats) -> "Spread":
        return cls.of(counts, ratio_influence(counts, numerators, denominators), denominators / (counts @ denominators))

    def widened(self, by: float) -> "Spread":
        """With an independent error of that size added."""
        return Spread(math.hypot(self.error, by), self.degrees, self.skewness)

    def student_limits(self, centre: float, settings: Settings) -> Floats:
        half = settings.t(self.degrees) * self.error
        return np.array([centre - half, centre + half])

    def hall_limits(self, centre: float, settings: Settings) -> Floats:
        """Student's limits, with the one on the side of the tail moved out by Hall's transformation."""
        t, skew = settings.t(self.degrees), max(abs(self.skewness), 1e-7)
        far = max(t, -3 / skew * (math.cbrt(1 - skew * (t + skew / 6)) - 1))
        down, up = (t, far) if self.skewness > 0 else (far, t)
        return np.array([centre - down * self.error, centre + up * self.error])

    def p_value(self, gap: float, limits: Floats, settings: Settings) -> float:
        """That of a t estimate whose interval reaches as far towards 0 as these limits do."""
        reach = float(gap - limits[0] if gap > 0 else limits[1] - gap)
        return (
            float(2 * stdtr(self.degrees, -settings.t(self.degrees) * abs(gap) / reach)) if reach else float(gap == 0)
        )


def ratio_influence(counts: Ints | Floats, numerators: Floats, denominators: Floats) -> Floats:
    """How far each unit moves a ratio of sums."""
    total = float(counts @ denominators)
    residuals = numerators - float(counts @ numerators) / total * denominators
    is_rounding = np.abs(residuals).max() <= 1e-13 * np.abs(numerators).max()
    return np.zeros(len(residuals)) if is_rounding else np.asarray(residuals / total)


def go_together(groups: Ints, values: Floats, level: float) -> bool:
    """Whether values in a group are alike by an F test at this level, and enough to matter to an interval."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    n, count, means = len(values), len(sizes), np.bincount(groups, values) / sizes
    if not 1 < count < n:
        return False
    between = float(sizes @ (means - values.mean()) ** 2) / (count - 1)
    within = float(((values - means[groups]) ** 2).sum()) / (n - count)
    # The mean size of an item's group.
    size, correlation = float(sizes @ sizes) / n, 1.0
    if np.ptp(values) and within:
        if fdtrc(count - 1, n - count, between / within) >= level:
            return False
        correlation = (between - within) / (between + ((n - size) / (count - 1) - 1) * within)
    return 1 + (size - 1) * correlation >= _TELLING_DESIGN_EFFECT
