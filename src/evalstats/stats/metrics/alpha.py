"""Krippendorff's alpha: one less the disagreement within items over that between any two ratings."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Family, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import Tally, matrix_of, matrix_of_columns, side_by_side
from evalstats.stats.intervals.bootstrap import jackknife_limits
from evalstats.stats.metrics.correlation import near_zero

# Past this many distinct items resampling is slow, and the jackknife gives the same limits.
_MOST_RESAMPLED = 2_000


class Ratings:
    """Rating i gives the item `items[i]` the value `values[i]`, which is a number or a label's index."""

    def __init__(self, items: Ints, values: Floats, size: int) -> None:
        self.items, self.values, self.size = items, values, size
        self.distinct, self.places = np.unique(values, return_inverse=True)
        self.per_item = self.summed(np.ones(len(items)))

    def summed(self, by_rating: Floats | Bools) -> Floats:
        return np.bincount(self.items, by_rating, self.size).astype(float)

    def mean(self, by_rating: Floats | Bools) -> Floats:
        return self.summed(by_rating) / np.maximum(self.per_item, 1)

    def mean_over_pairs(self, by_rating: Floats) -> Floats:
        """For each item, from each rating's total over the item's other ratings."""
        return self.mean(by_rating) / np.maximum(self.per_item - 1, 1)

    @cached_property
    def counts(self) -> Sparse:
        """How often each item has each value."""
        return matrix_of(self.items, self.places, 1.0, (self.size, len(self.distinct) or 1))

    @cached_property
    def agreeing(self) -> Floats:
        """For each rating, how many others of its item are the same."""
        cells = self.items * len(self.distinct) + self.places
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return np.asarray(counts[cell] - 1.0)

    @cached_property
    def mean_distance(self) -> Floats:
        """For each item, how far apart two of its ratings are on average."""
        order = np.lexsort((self.values, self.items))
        items, values = self.items[order], self.values[order]
        # A step between neighbours lies between every rating below it and every one above.
        below = np.arange(len(items)) - np.searchsorted(items, items)
        spanned = np.diff(values, prepend=0) * below * (self.per_item[items] - below)
        return np.bincount(items, 2 * spanned, self.size) / np.maximum(self.per_item * (self.per_item - 1), 1)


class Alpha:
    """Adds alpha's sums at one level: nominal, ordinal or interval. An item with one rating adds nothing."""

    def __init__(self, metric: Metric, ratings: Ratings, level: str, sums: Sums) -> None:
        self._metric, self._level, self._values = metric, level, near_zero(ratings.distinct)
        is_pairable = ratings.per_item > 1
        counts = ratings.counts.multiply(is_pairable[:, None]).tocsr()
        counts.eliminate_zeros()
        self.items = sums.add(is_pairable)
        self._counts = sums.add_several(counts)
        self._own = sums.add_several(self._own_features(counts))

    def _own_features(self, counts: Sparse) -> Sparse:
        """What each item adds beside its count of each value. Its ordered pairs weigh 1 / (ratings − 1)."""
        rows, width = counts.shape
        ratings, item = counts.sum(axis=1), np.repeat(np.arange(rows), np.diff(counts.indptr))
        others = np.maximum(ratings - 1, 1)
        if self._level == "nominal":
            return matrix_of_columns((ratings**2 - counts.power(2).sum(axis=1)) / others)
        if self._level == "interval":
            values = self._values[counts.indices]
            total, squares = (np.bincount(item, counts.data * values**power, rows) for power in (1, 2))
            within = np.bincount(item, counts.data * (values - total[item] / ratings[item]) ** 2, rows)
            return matrix_of_columns(2 * ratings * within / others, ratings, total, squares)
        # An ordinal distance depends on the whole sample, so each pair of values has a sum: entries `gap` apart.
        features = matrix_of([], [], 0.0, (rows, width**2))
        for gap in range(1, int(np.diff(counts.indptr).max())):
            low = np.flatnonzero(item[:-gap] == item[gap:])
            weights = 2 * counts.data[low] * counts.data[low + gap] / others[item[low]]
            pair = counts.indices[low] * width + counts.indices[low + gap]
            features += matrix_of(item[low], pair, weights, features.shape)
        return features

    def family(self, totals: Floats) -> Family:
        width = len(self._counts)
        evaluate: Callable[[Floats], Floats] = _interval
        seen = np.flatnonzero(totals[self._counts]) if totals[self.items] else np.zeros(1, dtype=int)
        # The guard's pseudo-item has two of these values.
        extremes, counted, own = seen[[0, -1]], seen[:0], np.arange(len(self._own))
        if self._level == "nominal":
            extremes, counted, evaluate = seen, seen, _nominal
        elif self._level == "ordinal":
            own = np.union1d(np.flatnonzero(totals[self._own]), [seen[0] * width + seen[-1]])
            counted, evaluate = seen, _ordinal(*np.searchsorted(seen, np.divmod(own, width)))

        def outcomes(partners: Ints) -> Sparse:
            rows = np.tile(np.arange(len(extremes)), 2)
            counts = matrix_of(rows, np.append(extremes, partners), 1.0, (len(extremes), width))
            return side_by_side(counts[:, counted], self._own_features(counts)[:, own])

        statistic = Statistic(evaluate, outcomes(np.roll(extremes, 1)), outcomes(extremes))
        columns = np.append(self._counts[counted], self._own[own])
        return Family([self._metric], columns, statistic, self.items, own_limits=_limits_of_many)


def _alpha(within: Floats, between: Floats, ratings: Floats, varies: Bools) -> Floats:
    return np.where(varies, 1 - (ratings - 1) * within / between, np.nan)[None]


def _nominal(sums: Floats) -> Floats:
    counts, ratings = sums[:-1], sums[:-1].sum(axis=0)
    between = ratings**2 - (counts**2).sum(axis=0)
    return _alpha(sums[-1], between, ratings, between > 1e-13 * ratings**2)


def _interval(sums: Floats) -> Floats:
    within, ratings, total, squares = sums
    between = 2 * (ratings * squares - total**2)
    return _alpha(within, between, ratings, between > 1e-11 * ratings * squares)


def _ordinal(low: Ints, high: Ints) -> Callable[[Floats], Floats]:
    """The interval level on mid-ranks, where the last sums are those of these pairs of values."""

    def evaluate(sums: Floats) -> Floats:
        counts, pairs = sums[: -len(low)], sums[-len(low) :]
        ranks = np.cumsum(counts, axis=0) - counts / 2
        within = (pairs * (ranks[high] - ranks[low]) ** 2).sum(axis=0)
        return _interval(np.stack([within, *((counts * ranks**power).sum(axis=0) for power in range(3))]))

    return evaluate


def _limits_of_many(tally: Tally, statistic: Statistic, settings: Settings) -> tuple[Floats, str] | None:
    if len(tally.counts) <= _MOST_RESAMPLED or math.isnan(statistic.at(tally.totals)[0]):
        return None
    return jackknife_limits(tally, statistic, settings)[0], "guarded-jackknife"
