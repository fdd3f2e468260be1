"""Averages over strata, such as a benchmark's tasks: each metric is found within each, and they weigh the same."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from evalstats.base.arrays import Floats, Ints
from evalstats.model.metric import Metric
from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core.measures import Estimator, Family, Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally, rows_that_differ
from evalstats.stats.differences.changes import Moves
from evalstats.stats.differences.difference import paired_differences
from evalstats.stats.differences.swapping import swap_p_value
from evalstats.stats.differences.verdicts import UNDEFINED, GapTest, difference_bounds, difference_of, least_p
from evalstats.stats.intervals.estimate import defined, estimate, finished, size_of
from evalstats.stats.intervals.shares import p_from_limits


@dataclass(frozen=True, kw_only=True)
class Strata(Tally):
    """`counts[i]` units each add `features[i]` to the sums of the stratum `stratum[i]`.

    With clusters a row is what one cluster has in one stratum, since a cluster may reach into several.
    """

    stratum: Ints
    cluster: Ints | None = None

    @cached_property
    def size(self) -> int:
        return int(self.stratum.max(initial=0)) + 1

    @cached_property
    def units(self) -> int:
        return int(self.counts.sum()) if self.cluster is None else len(np.unique(self.cluster))

    @property
    def overlap(self) -> float:
        """How many strata a unit reaches into, on average."""
        return float(self.counts.sum()) / max(self.units, 1)

    def summed(self, values: Floats) -> Floats:
        """For each stratum, the total of its units' values."""
        return np.bincount(self.stratum, self.counts * values, self.size).astype(float)

    def tallies(self) -> Iterator[Tally]:
        for rows in self.rows:
            yield Tally.of(self.features[rows], self.counts[rows], self.design)

    @cached_property
    def rows(self) -> list[Ints]:
        order = np.argsort(self.stratum, kind="stable")
        return np.split(order, np.searchsorted(self.stratum[order], np.arange(1, self.size)))


@dataclass(frozen=True)
class _Average:
    """A metric in each stratum (NaN where undefined), and how far each row of the strata moves its average."""

    values: Floats
    # Scaled so that the squares of a stratum's add up to its share of the variance.
    influence: Floats
    units: Floats

    @classmethod
    def of(cls, values: Floats, influence: Floats, units: Floats) -> "_Average":
        """From influences on the strata's own values."""
        strata = max(int(np.isfinite(values).sum()), 1)
        return cls(values, np.nan_to_num(influence, posinf=0, neginf=0) / strata, units)

    @property
    def point(self) -> float:
        return float(np.nanmean(self.values)) if np.isfinite(self.values).any() else math.nan

    def minus(self, other: "_Average") -> "_Average":
        values = np.nan_to_num(self.values) - np.nan_to_num(other.values)
        values[np.isnan(self.values) & np.isnan(other.values)] = np.nan
        units = np.maximum(self.units, other.units)
        return _Average(values, self.influence - other.influence, units)


def _averages(strata: Strata, measure: Ratio | Family, offset: int = 0) -> list[_Average]:
    sizes = strata.column(offset + measure.size)
    units = strata.summed((sizes > 0).astype(float))
    with np.errstate(divide="ignore", invalid="ignore"):
        if strata.design.weighted:
            units = np.nan_to_num(strata.summed(sizes) ** 2 / strata.summed(sizes**2))
        if isinstance(measure, Family):
            return _jackknifed(strata, measure, offset, units)
        hits, totals = strata.column(offset + measure.numerator), strata.summed(sizes)
        ratios, own_total = strata.summed(hits) / totals, totals[strata.stratum]
        # Bell and McCaffrey's residuals, whose squares add up to s²/n where units are single items.
        influence = (hits - ratios[strata.stratum] * sizes) / own_total / np.sqrt(1 - sizes / own_total)
        influence[np.abs(hits - ratios[strata.stratum] * sizes) <= 1e-13 * np.abs(hits)] = 0
        if measure.transform:
            influence *= measure.slope(ratios)[strata.stratum]
        return [_Average.of(measure.transformed(ratios), influence, units)]


def _jackknifed(strata: Strata, family: Family, offset: int, units: Floats) -> list[_Average]:
    features, metrics = strata.by_column[:, offset + family.columns].tocsr(), len(family.metrics)
    values = np.full((metrics, strata.size), np.nan)
    influence = np.zeros((metrics, len(strata.counts)))
    for index in np.flatnonzero(units).tolist():
        rows = strata.rows[index]
        tally = Tally(strata.counts[rows], features[rows])
        values[:, index] = family.statistic.at(tally.totals)
        if units[index] > 1:
            left_out = family.statistic.jackknife(tally)
            moves = np.nan_to_num(values[:, [index]] - left_out)
            mean_move = moves @ tally.counts / tally.units
            influence[:, rows] = (moves - mean_move[:, None]) * math.sqrt(1 - 1 / tally.units)
    return [_Average.of(own, moves, units) for own, moves in zip(values, influence, strict=True)]


def _limits(
    strata: Strata,
    average: _Average,
    point: float,
    bounds: tuple[float, float] | None,
    pseudo: float,
    settings: Settings,
) -> Floats:
    """The lower limit, upper limit and p-value. `pseudo` units at each bound are spread over the strata."""
    used = np.isfinite(average.values)
    values, units, size = average.values[used], average.units[used], int(used.sum())
    if not size or strata.units < 2:
        return np.full(3, np.nan)
    variances = strata.summed(average.influence**2)[used]
    by_unit = average.influence if strata.cluster is None else np.bincount(strata.cluster, average.influence)
    variance = float(variances.sum() if strata.cluster is None else by_unit @ by_unit)
    # A stratum of one unit shows no spread of its own, so its distance from the others stands in.
    is_lone = units < 2
    lone = float(((values - values.mean())[is_lone] ** 2).sum()) / (size * max(size - 1, 1))
    noise = (variances**2 / np.maximum(units - 1, 1)).sum() + lone**2 / max(is_lone.sum() - 1, 1)
    noise *= (variance / variances.sum()) ** 2 if variances.any() else 1
    variance, shift = variance + lone, 0.0
    if bounds is not None and settings.is_guarded:
        weight, spread = pseudo * strata.overlap / size, variances * size**2 * (units - 1)
        centres = (units * values + weight * sum(bounds)) / (units + 2 * weight)
        squares = units * (spread + (values - centres) ** 2) + weight * sum((end - centres) ** 2 for end in bounds)
        guarded = float((squares / (units + 2 * weight) ** 2).sum()) / size**2
        variance += max(guarded - variances.sum(), 0) * strata.overlap
        shift = float((centres - values).mean())
    if not variance:
        return np.array([point, point, float(point == 0)])
    # Satterthwaite's degrees of freedom.
    degrees = max(min(variance**2 / noise, strata.units - 1), 1) if noise else math.inf
    error = math.sqrt(variance)
    centre, half = point + shift, settings.t(degrees) * error
    return np.array([centre - half, centre + half, 2 * stdtr(degrees, -abs(centre) / error)])


def _needs_tallies(measure: Measure) -> bool:
    """A jackknife says nothing of a metric that moves in steps."""
    return isinstance(measure, Estimator) or measure.metrics[0].is_stepwise


def _joined(results: Sequence[MetricResult], overlap: float) -> tuple[float | None, Floats]:
    """The mean of the strata's results, and its limits by squaring and adding theirs."""
    rows = [(r.point_estimate, r.ci_lower, r.ci_upper) for r in results if r.point_estimate is not None]
    if not rows:
        return None, np.full(2, np.nan)
    found = np.array(rows, dtype=float)
    # Clusters that reach into several strata may move them all together.
    reach = np.linalg.norm(found[:, 1:] - found[:, :1], ord=2 if overlap == 1 else 1, axis=0) / len(rows)
    point = float(found[:, 0].mean())
    return point, point + np.array([-1, 1]) * np.where(np.isnan(reach), np.inf, reach)


def averaged(strata: Strata, measures: Iterable[Measure], settings: Settings) -> dict[str, MetricResult]:
    results = {}

    def add(metric: Metric, point: float | None, n: int, limits: Floats, method: str) -> None:
        bare = MetricResult(point, None, None, n, confidence_level=settings.confidence_level)
        open_ended = replace(metric, bounds=None) if np.isinf(limits).any() else metric
        results[metric.name] = finished(bare, limits, method if n else "undefined", open_ended, settings)

    for measure in measures:
        if _needs_tallies(measure):
            within = [estimate(tally, [measure], settings) for tally in strata.tallies()]
            for metric in measure.metrics:
                point, limits = _joined([found[metric.name] for found in within], strata.overlap)
                add(metric, point, sum(found[metric.name].n for found in within), limits, "square-and-add")
            continue
        assert isinstance(measure, Ratio | Family)
        is_plain_share = isinstance(measure, Ratio) and measure.is_share and strata.design.is_plain
        n = size_of(strata.totals[measure.size])
        for metric, average in zip(measure.metrics, _averages(strata, measure), strict=True):
            if isinstance(measure, Ratio) and not n:
                add(metric, measure.value(strata.totals), n, np.array([0.0, 1.0]), "undefined")
                continue
            limits = _limits(strata, average, average.point, metric.bounds, 2 if is_plain_share else 1, settings)
            add(metric, defined(average.point), n, limits, "guarded-stratified-t")
    return results


def averaged_differences(pairs: Strata, measures: Iterable[Measure], settings: Settings) -> dict[str, Difference]:
    """Second minus first, from strata whose features are the first system's and then the second's."""
    results, width = {}, pairs.features.shape[1] // 2
    for measure in measures:
        if _needs_tallies(measure):
            within = [paired_differences(tally, [measure], settings) for tally in pairs.tallies()]
            for metric in measure.metrics:
                results[metric.name] = _joined_difference(
                    metric, [tally[metric.name] for tally in within], pairs, settings
                )
            continue
        assert isinstance(measure, Ratio | Family)
        n = size_of(max(pairs.totals[measure.size], pairs.totals[width + measure.size]))
        columns = measure.columns if isinstance(measure, Family) else np.array([measure.numerator, measure.size])
        differs = rows_that_differ(pairs.by_column[:, columns], pairs.by_column[:, width + columns])
        changed = int(pairs.counts @ differs) if pairs.cluster is None else len(np.unique(pairs.cluster[differs]))
        is_plain_share = isinstance(measure, Ratio) and measure.is_share and pairs.design.is_plain
        pseudo = 1 if is_plain_share else 2 / (2 + changed)
        sides = (_averages(pairs, measure, offset) for offset in (0, width))
        for metric, first, second in zip(measure.metrics, *sides, strict=True):
            gap, bounds = second.point - first.point, difference_bounds(metric.bounds)
            change = second.minus(first)
            lower, upper, p_value = _limits(pairs, change, gap, bounds, pseudo, settings).tolist()
            found = GapTest(lower, upper, max(p_value, least_p(changed)), "guarded-stratified-t", changed)
            if not math.isnan(lower):
                moves = _moves(pairs, change, measure.size, gap, bounds[1] if bounds else None)
                if isinstance(measure, Ratio) and not measure.transform and settings.is_guarded:
                    p_value = _swap_p_value(pairs, measure)
                    found = moves.test(p_value, changed, found.method, settings, np.array([lower, upper]))
                else:
                    found = moves.if_strict(found, settings)
            results[metric.name] = difference_of(
                metric, defined(first.point), defined(second.point), n, found, settings
            )
    return results


def _swap_p_value(pairs: Strata, ratio: Ratio) -> float:
    """From what swapping each unit's sides would do to the average, were each stratum's two ratios the same."""
    starts = (0, pairs.features.shape[1] // 2)
    hits, sizes = (np.array([pairs.column(at + own) for at in starts]) for own in (ratio.numerator, ratio.size))
    totals = np.maximum(pairs.summed(sizes.sum(axis=0)), 1e-300)[pairs.stratum]
    pooled = pairs.summed(hits.sum(axis=0))[pairs.stratum] / totals
    swaps = (hits[1] - hits[0] - pooled * (sizes[1] - sizes[0])) / totals
    if pairs.cluster is None:
        return swap_p_value(pairs.counts, swaps)
    by_cluster = np.bincount(pairs.cluster, swaps).astype(float)
    return swap_p_value(np.ones(len(by_cluster)), by_cluster)


def _moves(pairs: Strata, change: _Average, size: int, gap: float, span: float | None) -> Moves:
    sizes = pairs.column(size) + pairs.column(pairs.features.shape[1] // 2 + size)
    totals = pairs.summed(sizes)
    shares = sizes / np.where(totals > 0, totals, 1)[pairs.stratum] / np.count_nonzero(totals)
    if pairs.cluster is None:
        return Moves(gap, pairs.counts, change.influence, shares, span)
    influence, shares = (np.bincount(pairs.cluster, by_row).astype(float) for by_row in (change.influence, shares))
    return Moves(gap, np.ones(len(shares)), influence, shares, span)


def _joined_difference(metric: Metric, within: list[Difference], pairs: Strata, settings: Settings) -> Difference:
    within = [result for result in within if result.point_estimate is not None]
    gap, limits = _joined(within, pairs.overlap)
    if gap is None:
        return difference_of(metric, None, None, 0, UNDEFINED, settings)
    first, second = np.array([(result.first, result.second) for result in within], dtype=float).mean(axis=0).tolist()
    changed, (lower, upper) = sum(result.changed or 0 for result in within), limits.tolist()
    p_value = max(p_from_limits(gap, lower, upper, settings), least_p(changed))
    found = GapTest(lower, upper, p_value, "square-and-add", changed)
    n = sum(result.n for result in within)
    return difference_of(metric, first, second, n, found, settings)
