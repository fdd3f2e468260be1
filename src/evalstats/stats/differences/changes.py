"""The interval of a paired difference: t on how far each unit moves it, with room for changes that weren't seen."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalstats.base.arrays import Floats, Ints
from evalstats.stats.core.measures import Ratio, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread, ratio_influence
from evalstats.stats.core.tally import Design, Tally, kish_size, rows_that_differ
from evalstats.stats.differences.swapping import swap_p_value
from evalstats.stats.differences.verdicts import UNDEFINED, GapTest, least_p, reach_of_p
from evalstats.stats.intervals import shares
from evalstats.stats.intervals.bootstrap import widest

# The unseen change in a mean is at most this many typical ones, which for steps on a 1-5 scale is the whole
# scale. Without it, the study's rare collapses among steps of one level are covered 88% of the time.
_TIMES_TYPICAL = 4
_HALVINGS = 30


@dataclass(frozen=True)
class Moves:
    """`counts[i]` units each make up `shares[i]` of the sample, and move the difference by `influence[i]`."""

    gap: float
    counts: Ints | Floats
    influence: Floats
    shares: Floats
    # The width of the metric's range, if it has one.
    span: float | None

    @cached_property
    def spread(self) -> Spread:
        return Spread.of(self.counts, self.influence, self.shares)

    def score_limits(self, down: float, up: float, size: float, settings: Settings, at_least: float = 0.0) -> Floats:
        """Rao's, where an unseen unit that is `size` of the sample could move the difference so far each way."""
        lower = reach_down(self.counts, self.influence, self.shares, down, size, settings.z, at_least)
        upper = reach_down(self.counts, -self.influence, self.shares, up, size, settings.z, at_least)
        return np.array([self.gap - lower, self.gap + upper])

    def if_strict(self, found: GapTest, settings: Settings) -> GapTest:
        """Widened for an unseen unit, as large as the largest, that goes from one end of the range to the other."""
        if settings.method != "strict" or self.span is None or math.isnan(self.gap):
            return found
        size = float(self.shares.max())
        limits = self.score_limits(size * (self.span + self.gap), size * (self.span - self.gap), size, settings)
        lower, upper = widest(np.array(found[:2]), limits).tolist()
        return found._replace(lower=lower, upper=upper, method="guarded-rao")

    def limits(self, changed: float, size: float, settings: Settings) -> Floats:
        """Student's, with room for a change like those that were seen, in a unit that is `size` of the sample."""
        whole_range = (self.span or math.inf) * size
        spread = _widened_for_unseen(self.spread, changed, whole_range)
        if self.span is None:
            return spread.hall_limits(self.gap, settings)
        # The largest change could have gone the other way. A very few changes show a size no better than a direction.
        largest = max(float(np.abs(self.influence).max()), whole_range * least_p(changed))
        return self.score_limits(largest, largest, size, settings, at_least=settings.t(spread.degrees) * spread.error)

    def limits_of_metric(self, changed: int, settings: Settings, effective: float = math.inf) -> Floats:
        """For what is no mean, and may rest on a rare label's few items.

        It takes in t with one more change each way, as Bonett and Price (2012) add to paired rates. With weights a few
        heavy items decide, so it has room for one of their `effective` number; without that, precision covers 0.83.
        """
        size = float(self.counts @ self.shares**2)
        step = min(2 * self.spread.error / math.sqrt(max(changed, 1)), (self.span or math.inf) * size)
        unseen = max(math.sqrt(2) * step, (self.span or 0) / (effective + 1))
        return widest(
            self.limits(changed, size, settings), self.spread.widened(unseen).student_limits(self.gap, settings)
        )

    def test(
        self, p_value: float, changed: int, method: str, settings: Settings, limits: Floats | None = None
    ) -> GapTest:
        if math.isnan(self.gap):
            return UNDEFINED._replace(changed=changed)
        limits = self.limits_of_metric(changed, settings) if limits is None else limits
        p_value = max(p_value, least_p(changed))
        lower, upper = limits.tolist()
        if p_value < 2 * settings.tail and lower <= 0 <= upper:
            # The test has the last word on whether the systems could be alike.
            reach = reach_of_p(self.gap, p_value, settings)
            lower, upper = (self.gap - reach, upper) if self.gap > 0 else (lower, self.gap + reach)
        return self.if_strict(GapTest(lower, upper, p_value, method, changed), settings)


def reach_down(
    counts: Ints | Floats,
    influence: Floats,
    shares: Floats,
    unseen: float,
    size: float,
    z: float,
    at_least: float = 0.0,
) -> float:
    """How far below the estimate Rao's score limit is, unless that is less than a reach that is known already.

    `counts[i]` units each make up `shares[i]` of the sample, and move the estimate by `influence[i]`. The unseen unit
    would make up `size` of it, and move the estimate down by `unseen`.

    A value is tested by Pearson's chi-square, against the likeliest distribution that has that mean. That tilts each
    unit's weight to 1 / (1 + λu), where u is the unit's distance from the value, and may put the rest of the mass on
    the unseen unit. The statistic comes to λΣu. On 0 and 1 these are Wilson's limits, and on -1, 0 and 1 Tango's.
    """

    def is_rejected(reach: float) -> bool:
        distances = influence + reach * shares
        tilts = reach + z * z * distances
        return bool(tilts.min() > 0 and counts @ (distances / tilts) > 0)

    # Any nearer, and the unseen outcome alone explains the gap.
    near = max(z * z * unseen / (1 + z * z * size), at_least)
    if not unseen or is_rejected(near * (1 + 1e-9)):
        return near
    far = 2 * near
    while not is_rejected(far):
        near, far = far, 2 * far
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        near, far = (near, middle) if is_rejected(middle) else (middle, far)
    return far


def _widened_for_unseen(spread: Spread, changed: float, most: float) -> Spread:
    """By the rule of three, up to 3 in k + 1 changes are unlike the k seen. None moves the gap by over `most`."""
    if not changed:
        return spread
    unseen = min(_TIMES_TYPICAL * spread.error / math.sqrt(changed), most)
    return spread.widened(unseen * math.sqrt(3 / (changed + 1)))


def student_p_value(gap: float, spread: Spread, changed: int, settings: Settings) -> float:
    """For a metric whose sides can't be swapped one unit at a time."""
    spread = _widened_for_unseen(spread, changed, math.inf)
    return spread.p_value(gap, spread.student_limits(gap, settings), settings)


def of_mean(
    counts: Floats, changes: Floats, sizes: Floats, span: float | None, design: Design, settings: Settings
) -> GapTest:
    """`counts[i]` units of `sizes[i]` items each change their sum by `changes[i]`; a value's range is `span` wide."""
    total, changed = float(counts @ sizes), int(counts @ (changes != 0))
    gap, unit = float(counts @ changes) / total, design.typical_size(counts, sizes)
    # Changes in light items say little about heavy ones.
    telling = min(float(counts @ (sizes * (changes != 0))) / unit, changed) if design.weighted else changed
    moves = Moves(gap, counts, ratio_influence(counts, changes, sizes), sizes / total, span)
    limits = moves.limits(telling, unit / total, settings)
    return moves.test(swap_p_value(counts, changes), changed, "guarded-paired-t", settings, limits)


def of_ratios(
    counts: Ints, sums: Floats, ratio: Ratio, span: float | None, design: Design, settings: Settings
) -> GapTest:
    """Where the sides count different items, as precision does."""
    values, influences = [], []
    for hits, sizes in (sums[:2], sums[2:]):
        value = np.array(counts @ hits / (counts @ sizes))
        values.append(float(ratio.transformed(value)))
        influences.append(ratio.slope(value) * ratio_influence(counts, hits, sizes))
    sizes = sums[1] + sums[3]
    moves = Moves(values[1] - values[0], counts, influences[1] - influences[0], sizes / (counts @ sizes), span)
    changed = int(counts @ (np.abs(sums[:2] - sums[2:]) > 1e-13).any(axis=0))
    if not (ratio.is_share and design.is_plain):
        # What swapping a unit's sides would do, were the two ratios the same.
        pooled = counts @ (sums[0] + sums[2]) / (counts @ sizes)
        swaps = sums[2] - sums[0] - pooled * (sums[3] - sums[1])
        effective = min(kish_size(counts, own) for own in sums[1::2]) if design.weighted else math.inf
        limits = moves.limits_of_metric(changed, settings, effective)
        return moves.test(swap_p_value(counts, swaps), changed, "guarded-delta-t", settings, limits)
    intervals: Floats = np.array([shares.wilson(hits, size, settings) for hits, size in (sums @ counts).reshape(2, 2)])
    sides = ratio.transformed(intervals)
    first, second = (np.abs(limits - value) for limits, value in zip(sides, values, strict=True))
    lower, upper = shares.square_and_add(moves.gap, first, second, _correlation(counts, *influences))
    p_value = max(shares.p_from_limits(moves.gap, lower, upper, settings), least_p(changed))
    return moves.if_strict(GapTest(lower, upper, p_value, "square-and-add", changed), settings)


def _correlation(counts: Ints, first: Floats, second: Floats) -> float:
    """With Newcombe's (1998) correction for continuity, as it comes out for rates of one half."""
    scale = math.sqrt((counts @ first**2) * (counts @ second**2))
    seen = float(counts @ (first * second)) / scale if scale else 0.0
    return min(seen, max(seen - 2 / int(counts.sum()), 0))


def of_statistic(
    pairs: Tally, difference: Statistic, spans: list[float | None], changed: int, settings: Settings
) -> list[GapTest]:
    """By the jackknife, for each of a statistic's metrics."""
    n, found, totals = pairs.units, [], pairs.totals
    effective = n / pairs.design.unevenness if pairs.design.weighted and not pairs.design.clustered else math.inf
    if difference.worst is not None and difference.best is not None:
        # Half a pseudo-item each way (Agresti and Min, 2005), or leaving out a label's one item would jump to 0/0.
        totals = totals + (difference.worst + difference.best).mean(axis=0) / 2
    left_out = difference.jackknife(pairs, totals)
    # Leaving out a unit's sums less their mirror image swaps its sides.
    mirrored = pairs.features[:, np.roll(np.arange(len(totals)), len(totals) // 2)]
    swapped = difference.jackknife(Tally(pairs.counts, pairs.features - mirrored), totals)
    swaps = np.nan_to_num(difference.at(totals)[:, None] - swapped) * rows_that_differ(pairs.features, mirrored)
    for gap, values, own_swaps, span in zip(difference.at(pairs.totals).tolist(), left_out, swaps, spans, strict=True):
        steps = np.nan_to_num(gap - values)
        influence = (steps - steps @ pairs.counts / n) * (1 - 1 / n)
        moves = Moves(gap, pairs.counts, influence, np.full(len(steps), 1 / n), span)
        p_value = swap_p_value(pairs.counts, own_swaps) if gap * (pairs.counts @ own_swaps) > 0 else 1.0
        limits = moves.limits_of_metric(changed, settings, effective)
        found.append(moves.test(p_value, changed, "guarded-jackknife-t", settings, limits))
    return found
