"""Lines up two runs item by item, and refuses whatever would misalign them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from evalstats.analysis.units.context import Context
from evalstats.analysis.units.items import Items
from evalstats.analysis.units.ledger import per_entry
from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, quoted
from evalstats.dataset.encode.runs import Run
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.tally import Design, distinct_rows, side_by_side
from evalstats.stats.differences.difference import RatioPairs

_OUT_OF_ORDER = "Are the rows in the same order? Give them ids, or use --unpaired for runs on different items."
# Where so many of the items differ on one side, there is little to merge.
_NEARLY_ALL = 0.9
# For each of a run's arrays on which paired rows must agree: its name in an error, and the remedy.
_MUST_AGREE = {
    "gold": ("gold", "Score both against one gold, or use --unpaired for runs on different items."),
    "cluster": ("cluster", "An item must be in the same --cluster on both sides."),
    "stratum": ("the --average-over value", "An item must have the same --average-over value on both sides."),
    "weights": (
        "the weight",
        "An item must have the same --weight on both sides; use --unpaired for separate samples.",
    ),
    "counts": ("the count", "Paired rows must stand for the same items; use --unpaired for separate samples."),
}


class Side:
    """A run's items, ready to be paired with any other's."""

    def __init__(self, run: Run, context: Context, items: Items | None = None) -> None:
        items = items or context.item_maker.items(run)
        # In an order of the values' own, which keeps the rows' order out of the last bit of a sum.
        features, places = distinct_rows(items.features)
        self.items = replace(items, features=features, outcomes=places[items.outcomes])
        self.run, self.context = run, context

    def rows(self, items: Ints) -> Ints:
        return items if self.items.rows is None else self.items.rows[items]

    @cached_property
    def outcome_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.items.outcomes)))

    @cached_property
    def ids(self) -> Ints:
        assert self.run.ids is not None
        return self.run.ids if self.items.rows is None else self.run.ids[self.items.rows]

    @cached_property
    def by_id(self) -> tuple[Ints, Ints]:
        """The ids in order, and the item that each belongs to."""
        order = np.argsort(self.ids)
        return self.ids[order], order

    @cached_property
    def counted(self) -> Bools:
        """For each outcome and part, whether it counts."""
        return np.column_stack([self.items.column(part.counted) > 0 for part in self.context.ledger.parts])

    @cached_property
    def item_score(self) -> Floats:
        records = self.context.ledger
        own = records.own_item_scores(self.run)
        items = self.items if own is None else self.context.item_maker.items(self.run, own)
        item_score = np.zeros((self.items.features.shape[0], len(records.parts)))
        for place, part in enumerate(records.parts):
            credit = items.column(part.partial_credit or part.item_score)
            item_score[self.items.outcomes, place] = part.metric.direction * credit[items.outcomes]
        return item_score

    @cached_property
    def column(self) -> Callable[[int], Floats]:
        """One sum's value for each outcome, kept for the next pair."""
        return cache(self.items.column)

    def size(self, items: Ints) -> int:
        return len(items) if self.items.counts is None else int(self.items.counts[items].sum())


class Pairing:
    """The items that two sides share."""

    def __init__(self, first: Side, second: Side) -> None:
        self.first, self.second = first, second
        (first_ids, first_order), (second_ids, second_order) = first.by_id, second.by_id
        self.first_items, self.second_items = first_order, second_order
        if not np.array_equal(first_ids, second_ids):
            places = np.minimum(np.searchsorted(second_ids, first_ids), len(second_ids) - 1)
            is_shared = second_ids[places] == first_ids
            self.first_items, self.second_items = first_order[is_shared], second_order[places[is_shared]]
        self._check_agreement()

        # The distinct pairs of outcomes, as each side's outcome; and which of them each pair of items has.
        self._sides, self._outcomes = _joint_outcomes(first, self.first_items, second, self.second_items)
        counts = first.items.counts
        self._counts = np.bincount(self._outcomes, None if counts is None else counts[self.first_items])
        # An answer left out on one side takes its partner out of the difference.
        first_counts, second_counts = (side.counted.take(rows, axis=0) for side, rows in self._each_side())
        self._on_both, self._on_one = first_counts & second_counts, first_counts ^ second_counts

    def _each_side(self) -> Iterator[tuple[Side, Ints]]:
        return zip((self.first, self.second), self._sides, strict=True)

    @cached_property
    def _changes(self) -> tuple[Bools, Bools]:
        """Which joint outcomes were fixed, and which broke, in the deciding parts. Slices never ask for it."""
        before, after = (side.item_score.take(rows, axis=0) for side, rows in self._each_side())
        change = ((after - before) * self._on_both).take(self.first.context.deciding_parts, axis=1)
        has_risen, is_broken = np.asarray((change > 1e-12).any(axis=1)), np.asarray((change < -1e-12).any(axis=1))
        return has_risen & ~is_broken, is_broken

    def joint_items(self) -> Items:
        """Each pair as one item, with the first side's features and then the second's."""
        halves = [side.items.features[rows] for side, rows in self._each_side()]
        if self._on_one.any():
            for half in halves:
                half.data *= per_entry(~self._on_one, half, self.first.context.item_maker.part_of_sum)
        items = self.first.items
        counts, cluster, stratum = (
            None if column is None else column[self.first_items]
            for column in (items.counts, items.cluster, items.stratum)
        )
        return Items(
            side_by_side(*halves), self._outcomes, counts, cluster, stratum, items.is_averaged, None, self._weights()
        )

    def _weights(self) -> Floats | None:
        """The sides agree on them but for their scale, so the lesser of each pair is the same if the runs swap."""
        one, other = self.first.items.weights, self.second.items.weights
        if one is None or other is None:
            return None
        return np.fmin(*(over_median(own) for own in (one[self.first_items], other[self.second_items])))

    def ratio_pairs(self, ratio: Ratio) -> RatioPairs | None:
        """One ratio's sums, without the joint items that all metrics need. None unless they are plain."""
        items, part = self.first.items, self.first.context.ledger.part_of(ratio.metric)
        if items.cluster is not None or items.stratum is not None or items.weights is not None:
            return None
        columns = (ratio.numerator, ratio.size)
        sums = np.array([side.column(column).take(rows) for side, rows in self._each_side() for column in columns])
        counts, is_kept = self._counts.astype(np.int64), (sums != 0).any(axis=0) & ~self._on_one[:, part]
        if not is_kept.all():
            counts, sums = counts[is_kept], sums[:, is_kept]
        return RatioPairs(counts, sums, Design(items.is_averaged))

    def _count(self, joint_outcomes: ArrayLike) -> int:
        return int(np.dot(self._counts, joint_outcomes))

    @property
    def fixed(self) -> Ints:
        return np.flatnonzero(self._changes[0][self._outcomes])

    @property
    def broke(self) -> Ints:
        return np.flatnonzero(self._changes[1][self._outcomes])

    @property
    def change_counts(self) -> tuple[int, int]:
        """How many items were fixed, and how many broke."""
        return self._count(self._changes[0]), self._count(self._changes[1])

    @property
    def compared_count(self) -> int:
        return self._count(self._on_both.any(axis=1))

    @cached_property
    def half_scored_count(self) -> int:
        return self._count(self._on_one.any(axis=1)) if self._on_one.any() else 0

    def ids(self, pairs: Ints) -> list[str]:
        """In an order of their own, which puts numbers in theirs."""
        return sorted(sorted(self.second.run.id_texts(self.second.rows(self.second_items[pairs]))), key=len)

    @property
    def has_every_item(self) -> bool:
        """Whether both sides have the same items, and each counts on both or on neither."""
        return len(self.first_items) == len(self.first.ids) == len(self.second.ids) and not self.half_scored_count

    def _check_agreement(self) -> None:
        one, other = self.first.run, self.second.run
        rows = self.first.rows(self.first_items), self.second.rows(self.second_items)
        for column, (what, remedy) in _MUST_AGREE.items():
            left, right = getattr(one, column), getattr(other, column)
            if left is None or right is None or (column == "counts" and self.first.items.is_averaged):
                continue
            left, right = left[rows[0]], right[rows[1]]
            differs = weights_differ(left, right) if column == "weights" else left != right
            differing = np.flatnonzero(differs & ((left != 0) & (right != 0) | (column != "gold")))
            if len(differing):
                at = differing[np.argmin(rows[0][differing])][None]
                here, there = (_place(run, side[at]) for run, side in zip((one, other), rows, strict=True))
                which = "" if one.is_positional else f"the id {quoted(one.id_texts(rows[0][at])[0])}, "
                if column == "gold" and one.is_positional:
                    remedy = _OUT_OF_ORDER
                cause = f"{what} differs on {counted(len(differing), 'item')}, first on {which}{here} and {there}"
                raise InputError(cause, remedy)


def over_median(weights: Floats) -> Floats:
    """Unlike their sum, it doesn't move when a few of them do."""
    known = weights[~np.isnan(weights)]
    return weights / np.median(known) if len(known) else weights


def weights_differ(one: Floats, other: Floats) -> Bools:
    """Beyond their scale, and the digits that a file may have dropped."""
    return np.asarray(np.abs(over_median(one / other) - 1) > 1e-5)


def _joint_outcomes(first: Side, first_items: Ints, second: Side, second_items: Ints) -> tuple[list[Ints], Ints]:
    """The pairs of outcomes that occur, and each item's place among them."""
    one, other = first.items.outcomes[first_items], second.items.outcomes[second_items]
    n, stride = len(one), second.items.features.shape[0]
    codes, possible = one.astype(np.int64) * stride + other, first.items.features.shape[0] * stride
    if max(first.outcome_count, second.outcome_count) > _NEARLY_ALL * n and possible * n < 2**63:
        # Too few pairs are alike to be worth merging. They are still sorted, or sums would follow the ids' hashes.
        # Sorting each code with its place packed in takes a fraction of argsort's time.
        order, places = np.sort(codes * n + np.arange(n)) % n, np.empty(n, dtype=np.int64)
        places[order] = np.arange(n)
        return [one.take(order), other.take(order)], places
    if possible > n:
        joint, places = np.unique(codes, return_inverse=True)
    else:
        occurs = np.bincount(codes, minlength=possible) > 0
        joint, places = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[codes]
    return list(np.divmod(joint, stride)), places


def _place(run: Run, row: Ints) -> str:
    return f"{run.origin.name} {run.origin.unit} {run.lines(row)[0]}"
