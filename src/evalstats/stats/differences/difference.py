"""The difference between two systems: on the same items (paired), or on separate samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.special import betaln

from evalstats.base.arrays import Floats, Ints, Sparse
from evalstats.model.metric import Metric
from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core.measures import Estimator, Family, Measure, Ratio, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Design, Tally, fingerprints, matrix_of_columns, rows_that_differ, side_by_side
from evalstats.stats.differences import changes
from evalstats.stats.differences.swapping import swap_p_value
from evalstats.stats.differences.verdicts import UNDEFINED, GapTest, difference_bounds, difference_of, least_p
from evalstats.stats.intervals import bootstrap, shares
from evalstats.stats.intervals.estimate import defined, mean_limits, mean_statistic, size_of

# A metric of the first system, and of the second.
_Values = tuple[float | None, float | None]


@dataclass(frozen=True)
class RatioPairs:
    """`counts[i]` units each add `sums[:, i]`: to the first system's numerator and denominator, then the second's."""

    counts: Ints
    sums: Floats
    design: Design

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.sums @ self.counts)

    @cached_property
    def units(self) -> int:
        return int(self.counts.sum())

    def tally(self) -> Tally:
        return Tally.of(matrix_of_columns(*self.sums), self.counts, self.design)


def paired_differences(pairs: Tally, measures: Iterable[Measure], settings: Settings) -> dict[str, Difference]:
    """Second minus first, from a tally whose features are the first system's and then the second's."""
    results, sides = {}, pairs.totals.reshape(2, -1)
    for measure in measures:
        if isinstance(measure, Ratio):
            columns = [start + column for start in (0, sides.shape[1]) for column in (measure.numerator, measure.size)]
            results[measure.metric.name] = ratio_difference(
                RatioPairs(*pairs.touching(*columns), pairs.design), measure, settings
            )
            continue
        if isinstance(measure, Estimator):
            samples = measure.sample(pairs), measure.sample(pairs, sides.shape[1])
            if own := measure.own_difference(*samples, settings):
                results[measure.metric.name] = own
                continue
            values, found = _by_its_own_method(pairs, measure, samples, settings)
        else:
            points = (map(defined, measure.statistic.at(totals[measure.columns])) for totals in sides)
            values, found = list(zip(*points, strict=True)), _family(pairs, measure, settings)
        n = size_of(sides[:, measure.size].max())
        for metric, (first, second), comparing in zip(measure.metrics, values, found, strict=True):
            results[metric.name] = difference_of(metric, first, second, n, comparing, settings)
    return results


def _span(bounds: tuple[float, float] | None) -> float | None:
    return None if bounds is None else bounds[1] - bounds[0]


def _by_its_own_method(
    pairs: Tally, measure: Estimator[Any], samples: tuple[Tally, Tally], settings: Settings
) -> tuple[list[_Values], list[GapTest]]:
    first, second = samples
    if not (first.features.nnz and second.features.nnz):
        return [(None, None)], [UNDEFINED]
    changed = _changed_units(on_both_sides(pairs, np.array(measure.columns)))
    (lower, upper, p_value), method = measure.compare(first, second, settings)
    found = GapTest(lower, upper, max(p_value, least_p(changed)), method, changed)
    return [(measure.value(first), measure.value(second))], [found]


def _family(pairs: Tally, family: Family, settings: Settings) -> list[GapTest]:
    pairs = on_both_sides(pairs, family.columns)
    if pairs.units < 1 + pairs.design.clustered:
        return [UNDEFINED] * len(family.metrics)
    if pairs.units < 2 or family.statistic.is_stepwise or not settings.is_guarded:
        return _resampled_differences(pairs, family.statistic, settings)
    width, changed = len(family.columns), _changed_units(pairs)
    if family.own_comparison:
        first, second = (pairs.part(range(width), offset) for offset in (0, width))
        (lower, upper, p_value), method = family.own_comparison(first, second, family.statistic, settings)
        return [GapTest(lower, upper, max(p_value, least_p(changed)), method, changed)]
    difference = difference_statistic(family.statistic, width)
    spans = [_span(metric.bounds) for metric in family.metrics]
    return changes.of_statistic(pairs, difference, spans, changed, settings)


def ratio_difference(pairs: RatioPairs, ratio: Ratio, settings: Settings) -> Difference:
    first_total, first_size, second_total, second_size = pairs.totals.tolist()
    # An item that adds ten entities is a cluster of them.
    if not (pairs.design.clustered or pairs.design.weighted) and pairs.sums[1::2].max(initial=0) > 1 + 1e-9:
        pairs = replace(pairs, design=replace(pairs.design, clustered=True, items_per_unit=1.0))
    if pairs.units < 1 + pairs.design.clustered or not (first_size and second_size):
        found = UNDEFINED
    elif not ratio.transform and (np.abs(pairs.sums[1] - pairs.sums[3]) <= 1e-12 * pairs.sums[1]).all():
        found = _mean_change(pairs, ratio, settings)
    else:
        found = _unlike_ratios(pairs, ratio, settings)
    first, second = ratio.of(first_total, first_size), ratio.of(second_total, second_size)
    return difference_of(ratio.metric, first, second, size_of(max(first_size, second_size)), found, settings)


def _mean_change(pairs: RatioPairs, ratio: Ratio, settings: Settings) -> GapTest:
    first, sizes, second, _ = pairs.sums
    if ratio.is_share and pairs.design.is_plain and ratio.has_closed_form(settings):
        return _paired_shares(
            int(pairs.counts @ (second < first)), int(pairs.counts @ (second > first)), pairs.units, settings
        )
    moves = np.where(np.abs(second - first) <= 1e-13 * np.abs(first), 0.0, second - first)
    if settings.is_guarded and pairs.units > 1:
        return changes.of_mean(pairs.counts.astype(float), moves, sizes, _span(ratio.bounds), pairs.design, settings)
    bounds, changed = ratio.bounds, int(pairs.counts @ (moves != 0))
    if settings.is_guarded:
        return UNDEFINED._replace(changed=changed)
    sign = 1 if _is_in_order(pairs.tally()) else -1
    tally = Tally.of(matrix_of_columns(sign * moves, sizes), pairs.counts, pairs.design)
    limits, method = mean_limits(tally, difference_bounds(bounds), settings)
    lower, upper = (np.sort(sign * limits) + 0.0).tolist()
    return GapTest(lower, upper, max(swap_p_value(pairs.counts, moves), least_p(changed)), method, changed)


# Rare labels mostly share a few patterns.
@lru_cache(maxsize=4096)
def _paired_shares(lost: int, gained: int, n: int, settings: Settings) -> GapTest:
    lower, upper = shares.tango(lost, gained, n, settings)
    return GapTest(lower, upper, shares.mid_p_mcnemar(lost, gained), "tango", lost + gained)


def _unlike_ratios(pairs: RatioPairs, ratio: Ratio, settings: Settings) -> GapTest:
    if settings.is_guarded and pairs.units > 1:
        return changes.of_ratios(pairs.counts, pairs.sums, ratio, _span(ratio.bounds), pairs.design, settings)
    tally = pairs.tally()
    plain = mean_statistic(tally, ratio.bounds, denominator=1 if tally.totals[1] >= tally.totals[3] else 3)
    statistic = replace(plain, evaluate=lambda sums: ratio.transformed(plain.evaluate(sums)))
    return _resampled_differences(tally, statistic, settings)[0]


def least_unpaired_p(first_n: int, second_n: int) -> float:
    """The chance that one sample lies wholly above or below the other, when both come from one population."""
    return min(2 * math.exp(math.log(first_n + second_n + 1) + betaln(first_n + 1, second_n + 1)), 1.0)


def unpaired_difference(
    metric: Metric, first: MetricResult, second: MetricResult, settings: Settings, is_plain_share: bool = False
) -> Difference:
    """Square and add the two intervals; on Wilson's intervals that is Newcombe's method."""
    n, one, other = min(first.n, second.n), first.point_estimate, second.point_estimate
    intervals = [(result.ci_lower, result.ci_upper) for result in (first, second)]
    if not n or one is None or other is None or None in (*intervals[0], *intervals[1]):
        return difference_of(metric, one, other, n, UNDEFINED, settings)
    method, p_value = "square-and-add", None
    if is_plain_share and first.count is not None and second.count is not None:
        intervals = [shares.wilson(first.count, first.n, settings), shares.wilson(second.count, second.n, settings)]
        method, p_value = "newcombe", shares.fisher_p_value(first.count, first.n, second.count, second.n)
    gap = other - one
    lower, upper = shares.square_and_add(gap, *np.abs(np.array(intervals, dtype=float) - [[one], [other]]))
    if p_value is None:
        p_value = shares.p_from_limits(gap, lower, upper, settings)
    found = GapTest(lower, upper, max(p_value, least_unpaired_p(first.n, second.n)), method)
    return difference_of(metric, one, other, n, found, settings)


def _changed_units(pairs: Tally) -> int:
    width = pairs.features.shape[1] // 2
    return int(pairs.counts @ rows_that_differ(pairs.features[:, :width], pairs.features[:, width:]))


def on_both_sides(pairs: Tally, columns: Ints) -> Tally:
    return pairs.narrow(np.concatenate([columns, columns + pairs.features.shape[1] // 2]))


def _pattern(tally: Tally) -> tuple[bytes, bytes]:
    return fingerprints(tally.features).tobytes(), tally.counts.tobytes()


def _swapped(pairs: Tally) -> Tally:
    return pairs.narrow(np.roll(np.arange(pairs.features.shape[1]), pairs.features.shape[1] // 2))


def _is_in_order(pairs: Tally) -> bool:
    """The sides have an order of their own, so that swapping runs mirrors a resampled result exactly."""
    return _pattern(pairs) <= _pattern(_swapped(pairs))


def difference_statistic(statistic: Statistic, width: int) -> Statistic:
    """The statistic of the second `width` sums minus that of the first."""
    is_bounded, left_out = statistic.worst is not None, statistic.left_out

    def left_out_of_both(features: Sparse, totals: Floats) -> Floats:
        assert left_out is not None
        return left_out(features[:, width:], totals[width:]) - left_out(features[:, :width], totals[:width])

    return replace(
        statistic,
        left_out=left_out and left_out_of_both,
        evaluate=lambda sums: statistic.evaluate(sums[width:]) - statistic.evaluate(sums[:width]),
        worst=side_by_side(statistic.best, statistic.worst) if is_bounded else None,
        best=side_by_side(statistic.worst, statistic.best) if is_bounded else None,
    )


def _resampled_differences(pairs: Tally, statistic: Statistic, settings: Settings) -> list[GapTest]:
    pairs, sign = (pairs, 1) if _is_in_order(pairs) else (_swapped(pairs), -1)
    difference = difference_statistic(statistic, pairs.features.shape[1] // 2)
    limits = np.sort(sign * bootstrap.limits(pairs, difference, settings)) + 0.0
    p_values = bootstrap.swap_p_values(pairs, difference, settings)
    method, changed = bootstrap.method_name(difference, settings), _changed_units(pairs)
    return [
        GapTest(lower, upper, p, method, changed)
        for (lower, upper), p in zip(limits.tolist(), p_values.tolist(), strict=True)
    ]
