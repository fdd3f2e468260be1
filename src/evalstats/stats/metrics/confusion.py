"""Metrics of a confusion matrix, from per-label sums so that no labels-by-labels array is ever resampled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from evalstats.base.arrays import Floats, Ints, Sparse
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Family, Statistic
from evalstats.stats.core.tally import matrix_of, matrix_of_columns

# In place of a label's index: a prediction that is no label, and an item that doesn't count.
NO_LABEL = -1
ITEMS, RIGHT = 0, 1


class LabelTotals(NamedTuple):
    """Sums over the labels, with an entry for each resample. Any metric of all labels is a function of these."""

    labels: Floats
    precision: Floats
    recall: Floats
    f1: Floats
    # Each label's F1 times its gold count.
    weighted_f1: Floats
    right: Floats
    gold: Floats
    predicted: Floats
    gold_squares: Floats
    predicted_squares: Floats
    # Each label's gold count times its predicted count.
    products: Floats


LabelFormula: TypeAlias = Callable[[LabelTotals], Floats]


@dataclass(frozen=True)
class LabelSums:
    """Where each label's sums stand, after ITEMS and RIGHT."""

    labels: int

    @property
    def width(self) -> int:
        return 2 + 4 * self.labels

    def right(self, label: int) -> int:
        return 2 + label

    def gold(self, label: int) -> int:
        return 2 + self.labels + label

    def predicted(self, label: int) -> int:
        return 2 + 2 * self.labels + label

    def either(self, label: int) -> int:
        return 2 + 3 * self.labels + label

    def gold_totals(self, totals: Floats) -> Floats:
        return totals[self.gold(0) : self.predicted(0)]

    def predicted_totals(self, totals: Floats) -> Floats:
        return totals[self.predicted(0) : self.either(0)]

    def occurring(self, totals: Floats) -> Ints:
        return np.flatnonzero(totals[self.either(0) : self.width])

    def features(self, gold: Ints, predicted: Ints) -> Sparse:
        """A row for each pair of label indices."""
        counts = gold != NO_LABEL
        is_right, is_label = counts & (gold == predicted), counts & (predicted != NO_LABEL)
        entries = [
            (counts, np.full(len(gold), ITEMS)),
            (is_right, np.full(len(gold), RIGHT)),
            (is_right, self.right(0) + gold),
            (counts, self.gold(0) + gold),
            (is_label, self.predicted(0) + predicted),
            (counts, self.either(0) + gold),
            (is_label & ~is_right, self.either(0) + predicted),
        ]
        rows = np.concatenate([np.flatnonzero(where) for where, _ in entries])
        return matrix_of(rows, np.concatenate([at[where] for where, at in entries]), 1.0, (len(gold), self.width))

    def has_long_tail(self, totals: Floats) -> bool:
        """Whether macro averages depend on the set's size: a quarter of the labels, and three, have under 5 items."""
        gold = self.gold_totals(totals)[self.occurring(totals)]
        return bool(np.count_nonzero(gold < 5) >= max(3, len(gold) / 4))

    def family(self, formulas: Mapping[Metric, LabelFormula], labels: Ints, depends_on_size: bool = False) -> Family:
        """Metrics of these labels' right, gold and predicted sums; the pseudo-item is spread over the labels."""
        columns = np.concatenate([start + labels for start in (self.right(0), self.gold(0), self.predicted(0))])

        def values(totals: LabelTotals) -> Floats:
            return np.stack([formula(totals) for formula in formulas.values()])

        statistic = Statistic(
            lambda sums: values(_label_totals(sums)),
            *_pseudo_items(len(labels)),
            depends_on_size=depends_on_size,
            left_out=lambda features, totals: values(_label_totals_left_out(features, totals)),
        )
        return Family(list(formulas), columns, statistic, ITEMS)


@lru_cache(maxsize=32)
def _pseudo_items(count: int) -> tuple[Sparse, Sparse]:
    """The right, gold and predicted sums of a wrong answer for each of so many labels, and those of a right one."""
    sums, labels = LabelSums(count), np.arange(count)
    mistaken = np.roll(labels, 1) if count > 1 else np.full(count, NO_LABEL)
    columns = slice(sums.right(0), sums.either(0))
    return sums.features(labels, mistaken)[:, columns], sums.features(labels, labels)[:, columns]


def _label_terms(right: Floats, gold: Floats, predicted: Floats) -> LabelTotals:
    """What each label adds to the totals. 0/0 is 0."""
    tiny = np.finfo(float).tiny
    f1 = 2 * right / (gold + predicted + tiny)
    return LabelTotals(
        # A label that vanishes from a resample leaves its average.
        labels=(gold + predicted > 0).astype(float),
        precision=right / (predicted + tiny),
        recall=right / (gold + tiny),
        f1=f1,
        weighted_f1=f1 * gold,
        right=right,
        gold=gold,
        predicted=predicted,
        gold_squares=gold * gold,
        predicted_squares=predicted * predicted,
        products=gold * predicted,
    )


def _label_totals(sums: Floats) -> LabelTotals:
    return LabelTotals._make(term.sum(axis=0) for term in _label_terms(*np.split(sums, 3)))


def _label_totals_left_out(features: Sparse, totals: Floats) -> LabelTotals:
    """A unit touches a label or two, so only those labels' terms are worked out again."""
    labels, entries, whole = len(totals) // 3, features.tocoo(), totals.reshape(3, -1)
    which, label = np.divmod(entries.col, labels)
    cells, cell = np.unique(entries.row.astype(np.int64) * labels + label, return_inverse=True)
    outcome, label = np.divmod(cells, labels)
    rest = whole[:, label]
    rest[which, cell] -= entries.data
    # Means over attempts leave crumbs where a label has gone.
    rest[rest < 1e-9] = 0
    terms = zip(_label_terms(*whole), _label_terms(*rest), strict=True)
    return LabelTotals._make(
        old.sum() + np.bincount(outcome, new - old[label], features.shape[0]) for old, new in terms
    )


def macro_f1(totals: LabelTotals) -> Floats:
    return totals.f1 / totals.labels


def weighted_f1(totals: LabelTotals) -> Floats:
    return totals.weighted_f1 / totals.gold


def mcc(totals: LabelTotals) -> Floats:
    """Matthews' correlation coefficient; 0 where either side never varies."""
    items = totals.gold
    gold_spread = items**2 - totals.gold_squares
    # Answers that are no label share a column of their own.
    predicted_spread = items**2 - totals.predicted_squares - (items - totals.predicted) ** 2
    varies = np.minimum(gold_spread, predicted_spread) > 1e-14 * items**2
    return np.where(varies, (totals.right * items - totals.products) / np.sqrt(gold_spread * predicted_spread), 0.0)


def kappa(totals: LabelTotals) -> Floats:
    """Cohen's kappa; undefined when both sides always give the same one label."""
    by_chance = totals.products / totals.gold**2
    return np.where(by_chance < 1 - 1e-14, (totals.right / totals.gold - by_chance) / (1 - by_chance), np.nan)


def f1_of_jaccard(share: Floats) -> Floats:
    """F1 from the share TP / (TP + FP + FN)."""
    return 2 * share / (1 + share)


def distance_features(first: Ints, second: Ints, counts: Ints) -> Sparse:
    """The sums that quadratic kappa needs, from two raters' places on a scale."""
    parts = (np.ones(len(first)), first, second, first**2 + second**2, (first - second) ** 2)
    return matrix_of_columns(*(part * counts for part in parts))


def quadratic_kappa_family(metric: Metric, columns: Ints, levels: int) -> Family:
    def evaluate(sums: Floats) -> Floats:
        items, first, second, squares, distance = sums
        by_chance = squares - 2 * first * second / items
        return np.where(by_chance > 1e-12 * squares, 1 - distance / by_chance, np.nan)[None]

    ends = np.array([0, levels - 1])
    worst, best = (distance_features(ends, other, np.ones(2, dtype=int)) for other in (ends[::-1], ends))
    return Family([metric], columns, Statistic(evaluate, worst, best), int(columns[0]))
