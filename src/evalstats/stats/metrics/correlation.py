"""Pearson's, Spearman's and Kendall's correlation, with limits on Fisher's z."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evalstats.base.arrays import Floats, Ints, Sparse
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult
from evalstats.stats.core.measures import Family, Ordered, OrderedSample, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.tally import Tally, matrix_of_columns
from evalstats.stats.differences.changes import Moves, student_p_value
from evalstats.stats.intervals.estimate import finished, size_of

_FEWEST_UNITS = 5
_METHOD = "guarded-fisher-z"
_ANY = np.array([-1.0, 1.0])


def _fisher_z(value: Floats | float) -> Floats:
    return np.asarray(np.arctanh(np.clip(value, -1 + 1e-12, 1 - 1e-12)))


def _limits(value: float, on_z: Spread, normal_error: float, settings: Settings) -> Floats:
    """The wider of the sample's own spread and that of normal data."""
    half = max(settings.t(on_z.degrees) * on_z.error, settings.z * normal_error)
    return np.asarray(np.tanh(_fisher_z(value) + half * _ANY))


def _difference(
    values: Sequence[float], influences: Sequence[Floats], counts: Ints, shares: Floats, settings: Settings
) -> tuple[Floats, str]:
    """Of two correlations on the same units. It is tested on Fisher's z, where a gap near 1 is as plain as any."""
    moves = Moves(values[1] - values[0], counts, influences[1] - influences[0], shares, 2.0)
    gap, spread, changed = moves.gap, moves.spread, int(counts @ (moves.influence != 0))
    if all(abs(value) < 1 for value in values):
        first, second = (influence / (1 - value**2) for value, influence in zip(values, influences, strict=True))
        gap, spread = float(_fisher_z(values[1]) - _fisher_z(values[0])), Spread.of(counts, second - first, shares)
    found = moves.test(student_p_value(gap, spread, changed, settings), changed, "guarded-delta-t", settings)
    return np.array(found[:3]), found.method


def near_zero(values: Floats) -> Floats:
    """Shifted where they are so far from 0 that sums of their squares would lose their spread to rounding."""
    return values - values.min() if len(values) and abs(values.min()) > 100 * np.ptp(values) else values


def pearson_features(x: Floats, y: Floats) -> Sparse:
    x, y = near_zero(x), near_zero(y)
    return matrix_of_columns(np.ones(len(x)), x, y, x * x, y * y, x * y)


def pearson_family(metric: Metric, columns: Ints) -> Family:
    statistic = Statistic(_pearson, None, None)
    return Family([metric], columns, statistic, int(columns[0]), _pearson_limits, _compare_pearson)


def _pearson(sums: Floats) -> Floats:
    n, x, y, xx, yy, xy = sums
    x_spread, y_spread = xx - x * x / n, yy - y * y / n
    varies = (x_spread > 1e-11 * xx) & (y_spread > 1e-11 * yy)
    value = np.round((xy - x * y / n) / (np.sqrt(x_spread) * np.sqrt(y_spread)), 13)
    return np.where(varies, value.clip(-1, 1), np.nan)[None]


def _pearson_limits(tally: Tally, statistic: Statistic, settings: Settings) -> tuple[Floats, str]:
    value, items = float(statistic.at(tally.totals)[0]), tally.totals[0]
    if min(tally.units, round(items)) < _FEWEST_UNITS or math.isnan(value):
        return _ANY, _METHOD
    spread = Spread.of(tally.counts, _pearson_influence(tally, statistic, value), tally.column(0) / items)
    return _limits(value, spread, 1 / math.sqrt(items - 3), settings), _METHOD


def _compare_pearson(first: Tally, second: Tally, statistic: Statistic, settings: Settings) -> tuple[Floats, str]:
    one, other = (float(statistic.at(side.totals)[0]) for side in (first, second))
    sides = ((first, one), (second, other))
    influences = [_pearson_influence(side, statistic, value) * (1 - value**2) for side, value in sides]
    sizes = first.column(0) + second.column(0)
    return _difference((one, other), influences, first.counts, sizes / (first.counts @ sizes), settings)


def _pearson_influence(tally: Tally, statistic: Statistic, value: float) -> Floats:
    """How far each unit moves Fisher's z, by the jackknife."""
    # Where one unit holds all of a side's spread, the others show no correlation.
    steps = (_fisher_z(value) - _fisher_z(np.nan_to_num(statistic.jackknife(tally)[0]))) * (abs(value) < 1)
    shares = tally.column(0) / tally.totals[0]
    return np.asarray((steps - tally.counts @ steps / tally.units) * (1 - shares))


@dataclass(frozen=True)
class RankCorrelation(Ordered):
    """`values` number the distinct pairs (x, y), which are sorted by x and then by y."""

    x: Floats
    y: Floats
    # The variance of Fisher's z on normal data, times n − 4.
    normal_variance: ClassVar[float]

    @staticmethod
    @abstractmethod
    def with_gradient(x: Ints, y: Ints, shares: Floats) -> tuple[float, Floats]:
        """From dense ranks: the value, and its slope in each pair's share of the items, up to a constant."""

    @staticmethod
    def shrinkage(truth: Floats, items: float) -> Floats:
        """How much nearer to 0 a sample's value is, on average."""
        return np.zeros_like(truth)

    def with_influence(self, sample: OrderedSample) -> tuple[float | None, Floats]:
        """The value, and how far each outcome moves it."""
        pairs, items = sample.values.astype(int), sample.totals.sum()
        x, y = (np.unique(side[pairs], return_inverse=True)[1] for side in (self.x, self.y))
        if not (x.any() and y.any()):
            return None, np.zeros(len(sample.counts))
        shares = sample.totals / items
        value, gradient = self.with_gradient(x, y, shares)
        return round(value, 13), sample.by_unit(gradient - shares @ gradient) / items

    def value(self, sample: OrderedSample) -> float | None:
        return self.with_influence(sample)[0]

    def estimate(self, sample: OrderedSample, settings: Settings) -> MetricResult:
        (value, influence), items = self.with_influence(sample), float(sample.totals.sum())
        result = MetricResult(value, None, None, size_of(items), None, "undefined", settings.confidence_level)
        if value is None or sample.counted_units < 1 + sample.design.clustered:
            return result
        limits = _ANY
        if min(sample.counted_units, round(items)) >= _FEWEST_UNITS:
            shares = sample.sizes / items
            spread = Spread.of(sample.counts, _left_out(influence, shares), shares)
            on_z = replace(spread, error=spread.error / (1 - value**2) if abs(value) < 1 else 0.0)
            limits = _limits(value, on_z, math.sqrt(self.normal_variance / (items - 4)), settings)
            moved = limits + self.shrinkage(limits, items)
            limits = np.array([min(limits[0], moved[0]), max(limits[1], moved[1])])
        return finished(result, limits, _METHOD, self.metric, settings)

    def compare(self, first: OrderedSample, second: OrderedSample, settings: Settings) -> tuple[Floats, str]:
        (one, one_influence), (other, other_influence) = map(self.with_influence, (first, second))
        if one is None or other is None or first.counted_units < 2:
            return np.full(3, np.nan), "undefined"
        shares = first.sizes / first.totals.sum()
        influences = [_left_out(influence, shares) for influence in (one_influence, other_influence)]
        return _difference((one, other), influences, first.counts, shares, settings)


def _left_out(influence: Floats, shares: Floats) -> Floats:
    """Leaving a unit out moves the value further than its slope says."""
    return np.asarray(influence / np.maximum(1 - shares, 0.5))


def _below(ranks: Ints, weights: Floats) -> Floats:
    """For each entry, the weight of those that rank lower, and half of that of those that tie."""
    totals = np.bincount(ranks, weights)
    return np.asarray((np.cumsum(totals) - totals / 2)[ranks])


class Spearman(RankCorrelation):
    normal_variance = 1.06

    @staticmethod
    def shrinkage(truth: Floats, items: float) -> Floats:
        """For normal data. Near 1 it is larger than the sample's spread."""
        kendalls = 2 / np.pi * np.arcsin(np.clip(2 * np.sin(np.pi / 6 * truth), -1, 1))
        return np.asarray(3 * (truth - kendalls) / (items + 1))

    @staticmethod
    def with_gradient(x: Ints, y: Ints, shares: Floats) -> tuple[float, Floats]:
        u, v = _below(x, shares) - 0.5, _below(y, shares) - 0.5
        uu, vv = shares @ u**2, shares @ v**2
        value = float(shares @ (u * v)) / math.sqrt(uu * vv)
        # An item adds its own product, and also moves the ranks of all the others.
        of_uv = u * v - _below(x, shares * v) - _below(y, shares * u)
        of_uu, of_vv = u**2 - 2 * _below(x, shares * u), v**2 - 2 * _below(y, shares * v)
        return value, of_uv / math.sqrt(uu * vv) - value / 2 * (of_uu / uu + of_vv / vv)


class Kendall(RankCorrelation):
    """Tau-b."""

    normal_variance = 0.437

    @staticmethod
    def with_gradient(x: Ints, y: Ints, shares: Floats) -> tuple[float, Floats]:
        x_ties, y_ties = np.bincount(x, shares)[x], np.bincount(y, shares)[y]
        # Earlier pairs with the same x have a lower y and later ones a higher; none of them counts.
        earlier = _net_lower_before(y, shares)
        later = 2 * _below(y, shares) - 1 - earlier
        concordance = earlier - later - (x_ties - shares)
        x_untied, y_untied = 1 - shares @ x_ties, 1 - shares @ y_ties
        scale = math.sqrt(x_untied * y_untied)
        value = float(shares @ concordance) / scale
        return value, 2 * concordance / scale + value * (x_ties / x_untied + y_ties / y_untied)


def _net_lower_before(ranks: Ints, weights: Floats) -> Floats:
    """For each entry, the weight of the earlier ones that rank lower, less that of those that rank higher.

    Two ranks are settled at the highest bit in which they differ, so this takes a linear pass for each bit.

    >>> _net_lower_before(np.array([1, 2, 0, 2]), np.ones(4)).tolist()
    [0.0, 1.0, -2.0, 2.0]
    """
    net, order = np.zeros(len(ranks)), np.arange(len(ranks))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        # Entries with the same higher bits stand together, in their first order.
        group, is_high = ranks[order] >> (bit + 1), (ranks[order] >> bit) & 1 == 1
        start = np.maximum.accumulate(np.where(np.diff(group, prepend=-1) != 0, np.arange(len(ranks)), 0))
        low, high = (np.cumsum(part) - part for part in (weights[order] * ~is_high, weights[order] * is_high))
        net[order] += np.where(is_high, low - low[start], high[start] - high)
        order = np.concatenate([order[~is_high], order[is_high]])
    return net
