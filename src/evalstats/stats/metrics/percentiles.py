"""Percentiles, with limits from the order statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalstats.base.arrays import Floats, Ints, Sparse
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult
from evalstats.stats.core.measures import Family, Ordered, OrderedSample, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally, fingerprints, matrix_from, matrix_of, side_by_side
from evalstats.stats.intervals import shares
from evalstats.stats.intervals.bootstrap import Resampled, method_name, widest
from evalstats.stats.intervals.estimate import finished, size_of

# A resampled percentile stays within this many standard errors, and is read off at most this many steps.
_REACH, _STEPS = 6, 512
# A difference needs this many items beyond the percentile, on average, for resampling to see its tail.
_ITEMS_BEYOND = 2.5


def order_statistic_ranks(n: int, share: float, settings: Settings) -> tuple[int, int]:
    """The ranks of the values that enclose a percentile; 0 and n + 1 stand for no limit.

    In a tail the next value can be far off, so the outer rank moves in by one where the interval still holds.

    >>> order_statistic_ranks(100, 0.95, Settings()), order_statistic_ranks(100, 0.5, Settings())
    ((90, 99), (40, 61))
    """
    if share < 0.5:
        lower, upper = order_statistic_ranks(n, 1 - share, settings)
        return n + 1 - upper, n + 1 - lower
    lower, from_the_top = (shares.binomial_quantile(settings.tail, n, side) for side in (share, 1 - share))
    below, within = shares.binomial_cdf(np.array([lower - 1, n - from_the_top - 1]), n, share)
    has_slack = share > 0.5 and from_the_top > 0 and within - below >= settings.confidence_level
    return lower, n + 1 - from_the_top - int(has_slack)


def items_for_limits(share: float, settings: Settings) -> int:
    """The fewest independent items whose smallest and largest enclose the percentile.

    >>> items_for_limits(0.95, Settings())
    72
    """
    return math.floor(math.log(settings.tail) / math.log(max(share, 1 - share))) + 1


def _places(totals: Floats, levels: Floats | float) -> Ints:
    """For each share, where the smallest value is that has that share at or below it."""
    running = np.cumsum(totals)
    return np.asarray(np.minimum(np.searchsorted(running, running[-1] * levels * (1 - 1e-12)), len(totals) - 1))


@dataclass(frozen=True)
class Percentile(Ordered):
    share: float

    def value(self, sample: OrderedSample) -> float:
        return float(sample.values[int(_places(sample.totals, self.share))])

    def estimate(self, sample: OrderedSample, settings: Settings) -> MetricResult:
        result = MetricResult(
            None, None, None, size_of(sample.totals.sum()), None, "undefined", settings.confidence_level
        )
        if not result.n:
            return result
        effective = self._effective_size(sample, settings)
        lower, upper = order_statistic_ranks(effective, self.share, settings)
        limits = sample.values[_places(sample.totals, np.array([lower, upper]) / effective)]
        limits = np.where([lower == 0, upper > effective], [-np.inf, np.inf], limits)
        result = replace(
            result, point_estimate=self.value(sample), effective_n=effective if sample.design.clustered else None
        )
        # A limit that the sample can't support stays open, whatever the bounds.
        return finished(result, limits, "order-statistics", replace(self.metric, bounds=None), settings)

    def _effective_size(self, sample: OrderedSample, settings: Settings) -> int:
        """Woodruff (1952): as many independent items as would tell as much about the share below the percentile."""
        sizes, units = sample.sizes, sample.counted_units
        if not (sample.design.clustered or sample.design.weighted) or units < 2:
            return units
        # A tail holds too few items to show how alike a cluster's are, so the middle has a say too.
        places = _places(sample.totals, np.array([self.share, 0.5]))
        below = (sample.by_unit(np.arange(len(sample.values)) <= place) for place in places)
        return max(
            int(min(shares.effective_size_in(sample.design, sample.counts, hits, sizes, settings) for hits in below)), 1
        )

    def compare(self, first: OrderedSample, second: OrderedSample, settings: Settings) -> tuple[Floats, str]:
        sides = (first, second)
        effective = min(self._effective_size(side, settings) for side in sides)
        needed = max(_ITEMS_BEYOND / min(self.share, 1 - self.share), items_for_limits(0.5, settings))
        if effective < min(needed - 1e-9, items_for_limits(self.share, settings)):
            return np.full(3, np.nan), "undefined"
        windows = [self._window(side, effective) for side in sides]
        # The sides take an order of their own, so that swapping runs mirrors the result exactly.
        keys = [(values.tobytes(), np.sort(fingerprints(weights)).tobytes()) for values, weights in windows]
        sign = 1 if keys[0] <= keys[1] else -1
        (one, one_weights), (other, other_weights) = windows[::sign]

        def evaluate(sums: Floats) -> Floats:
            return (_read_off(other, sums[len(one) :], self.share) - _read_off(one, sums[: len(one)], self.share))[None]

        tally = Tally.of(side_by_side(one_weights, other_weights), first.counts)
        resampled = Resampled(tally, Statistic(evaluate, None, None, is_stepwise=True), settings)
        limits = np.sort(sign * resampled.percentile()[0]) + 0.0
        return np.append(limits, resampled.p_values()[0]), "paired-percentile"

    def _window(self, sample: OrderedSample, effective: int) -> tuple[Floats, Sparse]:
        """The sample with the values that can't be a resample's percentile pooled, so that its size stops mattering."""
        reach = _REACH * math.sqrt(self.share * (1 - self.share) / effective) + _REACH / effective
        levels = np.append(np.linspace(self.share - reach, self.share + reach, _STEPS).clip(0, 1), self.share)
        steps = np.unique(_places(sample.totals, levels))
        places = np.arange(len(sample.values))
        step_of = np.minimum(np.searchsorted(steps, places), len(steps) - 1)
        weights = sample.features @ matrix_of(places, step_of, 1.0, (len(places), len(steps)))
        return sample.values[steps], weights


def _read_off(values: Floats, sums: Floats, share: float) -> Floats:
    """The percentile of each column of counts."""
    running = np.cumsum(sums, axis=0)
    found = values[np.argmax(running >= running[-1] * share * (1 - 1e-12), axis=0)]
    return np.where(running[-1] > 0, found, np.nan)


def median_family(metric: Metric, scale: Sequence[float], columns: Ints, size: int) -> Family:
    """The lower middle score on a scale with known ends, from the sums in `columns`, which count each level."""
    levels = np.asarray(scale, dtype=float)

    def own_limits(tally: Tally, statistic: Statistic, settings: Settings) -> tuple[Floats, str] | None:
        """In a plain sample the order statistics give the guard's limits exactly."""
        if not tally.design.is_plain:
            return None
        ranks = order_statistic_ranks(round(tally.totals.sum()), 0.5, settings)
        guard = levels[np.minimum(np.searchsorted(np.cumsum(tally.totals), ranks), len(levels) - 1)]
        resampled = Resampled(tally, statistic, settings).percentile()[0]
        return widest(resampled, guard), method_name(statistic, settings)

    worst, best = (matrix_from([{end: 1}], len(levels)) for end in (0, len(levels) - 1))
    statistic = Statistic(lambda sums: _read_off(levels, sums, 0.5)[None], worst, best, is_stepwise=True)
    return Family([metric], columns, statistic, size, own_limits)
