"""Closed forms for shares and their differences."""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import betainc, betaincinv, ndtr

from evalstats.base.arrays import Floats, Ints
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.tally import Design, kish_size

Interval = tuple[float, float]
# With a variance this large, a count is as good as normal.
_NORMAL_FROM = 1e5


def wilson(count: float, n: float, settings: Settings) -> Interval:
    """Wilson (1927)."""
    z = settings.z
    centre = (count + z * z / 2) / (n + z * z)
    half = z * math.sqrt(count * (n - count) / n + z * z / 4) / (n + z * z)
    return (centre - half if count > 0 else 0.0, centre + half if count < n else 1.0)


def clopper_pearson(count: float, n: float, settings: Settings) -> Interval:
    lower = betaincinv(count, n - count + 1, settings.tail) if count > 0 else 0.0
    upper = betaincinv(count + 1, n - count, 1 - settings.tail) if count < n else 1.0
    return float(lower), float(upper)


def effective_size(clusters: Ints, hits: Floats, sizes: Floats, settings: Settings) -> float:
    """Korn and Graubard's (1998) effective n for a share; `clusters[i]` clusters have `hits[i]` of `sizes[i]`.

    It is the smaller of two. The sandwich's follows the largest clusters, which can happen to be clean: alone, it
    covers as little as 0.84. Kish's, from the correlation within clusters, learns from the small ones too.
    """
    groups, n = int(clusters.sum()), float(clusters @ sizes)
    share = float(clusters @ hits) / n
    if not 1e-12 < share < 1 - 1e-12 or groups < 2:
        return min(float(groups), n)
    spread = Spread.of_ratio(clusters, hits, sizes)
    by_sandwich = spread.error**2 * n / (share * (1 - share)) * settings.t(spread.degrees) ** 2
    correlation = max(_correlation(clusters, hits, sizes), 0)
    by_kish = (1 + (float(clusters @ sizes**2) / n - 1) * correlation) * settings.t(groups - 1) ** 2
    return min(n * settings.t(max(n, groups) - 1) ** 2 / max(by_sandwich, by_kish), n)


def effective_size_in(design: Design, counts: Ints, hits: Floats, sizes: Floats, settings: Settings) -> float:
    """The same in any design. With weights it lies between each cluster as one item, and all as independent."""
    counts, hits, sizes = counts[sizes > 0], hits[sizes > 0], sizes[sizes > 0]
    if not design.weighted:
        return effective_size(counts, hits, sizes, settings)
    units, share = kish_size(counts, sizes), float(counts @ hits / (counts @ sizes))
    if not design.clustered or not (spread := Spread.of_ratio(counts, hits, sizes)).error:
        return units
    seen = share * (1 - share) * (settings.z / (settings.t(spread.degrees) * spread.error)) ** 2
    return max(min(seen, units * design.items_per_unit / design.unevenness), units)


def _correlation(clusters: Ints, hits: Floats, sizes: Floats) -> float:
    """Of two items in one cluster: the pairwise estimator in Ridout, Demétrio and Firth (1999)."""
    clusters, hits, sizes = clusters[sizes > 1], hits[sizes > 1], sizes[sizes > 1]
    share = float(clusters @ hits) / max(float(clusters @ sizes), 1)
    if not 1e-12 < share < 1 - 1e-12:
        return 0.0
    differing = float(clusters @ (hits * (sizes - hits) / (sizes - 1))) / (clusters @ sizes)
    return float(1 - differing / (share * (1 - share)))


def korn_graubard(share: float, effective: float, groups: float, settings: Settings) -> Interval:
    """Clopper-Pearson at the effective n, and no surer than if every cluster had passed, or failed."""
    lower, upper = clopper_pearson(share * effective, effective, settings)
    perfect = settings.tail ** (1 / groups)
    return min(lower, perfect), max(upper, 1 - perfect)


def tango(first_only: float, second_only: float, n: float, settings: Settings) -> Interval:
    """Tango's (1998) score limits for the second share minus the first, on the same n items."""
    lower = -_tango_upper(second_only, first_only, n, settings.z) + 0.0
    return lower, _tango_upper(first_only, second_only, n, settings.z)


def _tango_upper(lost: float, gained: float, n: float, z: float) -> float:
    # A leaderboard comes here thousands of times, and Python is far quicker where every number is a float.
    lost, gained, n = float(lost), float(gained), float(n)
    low = (gained - lost) / n
    high = min(low + z / math.sqrt(n), 1.0)
    for _ in range(34):
        gap = (low + high) * 0.5
        # The likeliest share of lost items, if the true difference is this gap.
        linear = (2.0 * n - gained + lost) * gap - gained - lost
        square = linear * linear + 8.0 * n * lost * gap * (1.0 - gap)
        likeliest = ((math.sqrt(square) if square > 0.0 else 0.0) - linear) / (4.0 * n)
        surplus = n * gap - gained + lost
        if surplus * surplus > z * z * n * (2.0 * likeliest + gap * (1.0 - gap)):
            high = gap
        else:
            low = gap
    return high


def square_and_add(gap: float, first: Floats, second: Floats, correlation: float = 0.0) -> Interval:
    """Newcombe's (1998) limits for second minus first, from how far each one's own limits reach down and up."""
    down, up = np.sqrt(np.maximum(first[::-1] ** 2 + second**2 - 2 * correlation * first[::-1] * second, 0))
    return gap - float(down), gap + float(up)


def mid_p_mcnemar(first_only: float, second_only: float) -> float:
    if first_only == second_only:
        return 1.0
    fewer, changed = min(first_only, second_only), first_only + second_only
    # The chance of at most k heads in n tosses is the incomplete beta function of n - k and k + 1.
    return float(sum(betainc(changed - k, k + 1, 0.5) for k in (fewer, fewer - 1) if k >= 0))


def fisher_p_value(first: float, first_n: float, second: float, second_n: float) -> float:
    """Fisher's test of two independent shares, in which the table seen counts 0.6.

    Counting it whole hides real gaps, and counting half (mid-p) tells equal shares apart up to 5.7% of the time.
    """
    hits, n = first + second, first_n + second_n
    centre, variance = hits * first_n / n, hits * (n - hits) * first_n * second_n / (n * n * max(n - 1, 1))
    if variance > _NORMAL_FROM or first == centre:
        return two_sided_p((first - centre) / math.sqrt(variance)) if variance else 1.0
    reach = 40 * math.sqrt(variance) + 40
    counts = np.arange(
        max(0, hits - second_n, math.floor(centre - reach)), min(first_n, hits, math.ceil(centre + reach)) + 1
    )
    # Each chance over the one before it, which needs no factorial of a huge n.
    k = counts[:-1]
    logs = np.append(0, np.cumsum(np.log((first_n - k) * (hits - k) / ((k + 1) * (second_n - hits + k + 1)))))
    chances = np.exp(logs - logs.max())
    beyond = chances[counts < first].sum() if first < centre else chances[counts > first].sum()
    return min(float(2 * (beyond + 0.6 * chances[counts == first].sum()) / chances.sum()), 1.0)


def two_sided_p(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def p_from_limits(gap: float, lower: float, upper: float, settings: Settings) -> float:
    """The p-value of a normal estimate whose interval reaches as far towards 0 as this one does."""
    towards_zero = gap - lower if gap > 0 else upper - gap
    return two_sided_p(settings.z * gap / towards_zero) if towards_zero else float(gap == 0)


def binomial_cdf(counts: Floats | Ints, n: float, rate: float) -> Floats:
    inside = np.clip(counts, 0, n - 1)
    return np.where(counts < 0, 0.0, np.where(counts >= n, 1.0, betainc(n - inside, inside + 1, 1 - rate)))


def binomial_quantile(level: float, n: int, rate: float) -> int:
    """The smallest count whose cumulative probability reaches `level`."""
    return bisect_left(range(n), level, key=lambda count: binomial_cdf(np.array([count]), n, rate)[0])
