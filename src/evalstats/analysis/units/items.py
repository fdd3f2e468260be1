"""From rows to independent units: attempts are averaged into items, and items summed into clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from evalstats.analysis.units.ledger import Ledger, per_entry
from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.base.errors import InputError
from evalstats.dataset.columns.codes import Codebook
from evalstats.dataset.encode.runs import Run, counts_by_code
from evalstats.kinds.contract.scorer import Part
from evalstats.model.metric import Metric, name_of
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.tally import (
    Design,
    Tally,
    dense_column,
    distinct_rows,
    matrix_of,
    matrix_of_columns,
    side_by_side,
)
from evalstats.stats.metrics import attempts
from evalstats.stats.strata import Strata

_ESTIMATORS = {"@": attempts.any_of_k, "^": attempts.all_of_k}
_MAJORITY = Metric("majority", "The share of items whose commonest answer is right; a tie shares the credit.")
_MEANINGS = {
    "@": "The chance that at least one of {} attempts passes.",
    "^": "The chance that all of {} attempts pass.",
}


@dataclass(frozen=True)
class Items:
    """Each item's outcome, as a row of `features`."""

    features: Sparse
    outcomes: Ints
    counts: Ints | None
    cluster: Ints | None
    stratum: Ints | None
    is_averaged: bool
    # Each item's first row in its run; None when rows are items.
    rows: Ints | None = None
    weights: Floats | None = None

    def sample(self) -> Tally:
        if self.weights is None:
            return self._unweighted()
        weights, unevenness = self._scaled(self.weights)
        if np.allclose(weights, 1, rtol=1e-12, atol=0):
            return self._unweighted()
        values, places = np.unique(weights, return_inverse=True)
        cells, outcomes = np.unique(self.outcomes.astype(np.int64) * len(values) + places, return_inverse=True)
        features = self.features[cells // len(values)].multiply(values[cells % len(values), None]).tocsr()
        sample = replace(self, features=features, outcomes=outcomes)._unweighted()
        row_totals = self.features.T @ counts_by_code(self.outcomes, self.counts, self.features.shape[0])
        return replace(
            sample, design=replace(sample.design, weighted=True, unevenness=unevenness), row_totals=row_totals
        )

    @property
    def is_counted(self) -> Bools:
        """For each outcome, whether it adds to any sum."""
        return np.asarray(np.diff(self.features.indptr) > 0)

    def _scaled(self, weights: Floats) -> tuple[Floats, float]:
        """So that each stratum's add up to its effective n; and how many items there are to each effective one."""
        items = np.flatnonzero(self.is_counted[self.outcomes])
        if np.isnan(weights[items]).any():
            cause = "rows that the gold file lacks have no weight"
            raise InputError(cause, "Put the --weight column in the file of answers.")
        # In the weights' own order, which keeps that of the rows out of the last bit of a sum.
        items = items[np.argsort(weights[items])]
        own, counts = weights[items] / weights[items].max(initial=0), 1 if self.counts is None else self.counts[items]
        groups = np.zeros(len(items), dtype=int) if self.stratum is None else self.stratum[items]
        sizes, totals, squares = (np.bincount(groups, counts * own**power) for power in range(3))
        scaled = np.ones(len(weights))
        scaled[items] = own * totals[groups] / squares[groups]
        return scaled, float(sizes.sum() / (np.sum(counts * scaled[items]) or 1))

    def _unweighted(self) -> Tally:
        if self.stratum is None:
            return self._tally()
        items = np.flatnonzero(self.is_counted[self.outcomes])
        values, stratum = np.unique(self.stratum[items], return_inverse=True)
        if len(values) < 2:
            return self._tally()
        counts = np.ones(len(items), dtype=np.int64) if self.counts is None else self.counts[items]
        if self.cluster is None:
            distinct, position = distinct_rows(self.features)
            cells, cell_of_item = np.unique(position[self.outcomes[items]] * len(values) + stratum, return_inverse=True)
            sizes = np.bincount(cell_of_item, counts).astype(np.int64)
            return Strata(sizes, distinct[cells // len(values)], Design(self.is_averaged), stratum=cells % len(values))
        cells, cell_of_item = np.unique(
            self.cluster[items].astype(np.int64) * len(values) + stratum, return_inverse=True
        )
        sums = _summed(self.features, self.outcomes[items], counts, cell_of_item, len(cells))
        design = Design(self.is_averaged, True, float(counts.sum()) / len(cells))
        return Strata(
            np.ones(len(cells), dtype=np.int64), sums, design, stratum=cells % len(values), cluster=cells // len(values)
        )

    def _tally(self) -> Tally:
        counts = counts_by_code(self.outcomes, self.counts, self.features.shape[0])
        if self.cluster is None:
            return Tally.of(self.features, counts, Design(self.is_averaged))
        clusters, groups = np.unique(self.cluster, return_inverse=True)
        sums = _summed(self.features, self.outcomes, self.counts, groups, len(clusters))
        tally = Tally.of(sums, np.ones(len(clusters)))
        size = float(counts @ self.is_counted)
        return replace(tally, design=Design(self.is_averaged, True, size / max(tally.units, 1)))

    def column(self, column: int) -> Floats:
        """One feature, for each row of `features`."""
        return dense_column(self.features, column)


def _summed(features: Sparse, outcomes: Ints, counts: Ints | None, groups: Ints, size: int) -> Sparse:
    # Adding in an order of the values' own keeps the rows' order out of the last bit of a sum.
    distinct, position = distinct_rows(features)
    members = matrix_of(groups, position[outcomes], 1.0 if counts is None else counts, (size, distinct.shape[0]))
    return members @ distinct


class ItemMaker:
    """Makes any run's items, and says which measures they have."""

    def __init__(self, ledger: Ledger, has_attempts: bool, ks: Sequence[int] = ()) -> None:
        self._card, self.parts, self.has_attempts = ledger.card, ledger.parts, has_attempts
        self._features = ledger.features
        checks = [place for place, part in enumerate(self.parts) if part.is_pass_fail]
        # Each adds two sums to the kind's own: the chance, and whether the item counts.
        self._chances = [(place, sign, k) for place in checks for sign in _ESTIMATORS for k in ks]
        added = np.repeat([place for place, _, _ in self._chances], 2)
        self._further, self._votes = ledger.further_measures, _vote_codes(ledger, has_attempts)
        # So does a majority.
        of_majority = [] if self._votes is None else [0, 0]
        self.part_of_sum = np.concatenate([self._card.sums.part_of_sum, added, of_majority]).astype(int)

    def measures(self, totals: Floats) -> Iterator[Measure]:
        return chain(self._card.measures(totals), self._further, self._attempt_measures())

    def _attempt_measures(self) -> Iterator[Ratio]:
        if self._votes is not None:
            yield Ratio(_MAJORITY, len(self.part_of_sum) - 2, len(self.part_of_sum) - 1, "mean")
        for index, (place, sign, k) in enumerate(self._chances):
            part, start = self.parts[place], self._features.shape[1] + 2 * index
            metric = Metric(
                name_of(f"pass{sign}{k}", part.metric.part),
                _MEANINGS[sign].format(k),
                direction=part.metric.direction,
                part=part.metric.part,
                is_direction_assumed=part.metric.is_direction_assumed,
                is_guessed=part.metric.is_guessed,
            )
            yield Ratio(metric, part.item_score, part.counted) if k == 1 else Ratio(metric, start, start + 1, "mean")

    def items(self, run: Run, added: Sparse | None = None) -> Items:
        """`added` is for asking what if the records added that much more."""
        features, outcomes = self._features if added is None else self._features + added, run.records
        if len(run) < features.shape[0]:
            # A small slice shouldn't pay for every record of the file.
            used, outcomes = np.unique(outcomes, return_inverse=True)
            features = features[used]
        if not self.has_attempts:
            return Items(features, outcomes, run.counts, run.cluster, run.stratum, False, None, run.weights)
        assert run.ids is not None
        _, first, item_of_row = np.unique(run.ids, return_index=True, return_inverse=True)
        sums = _summed(features, outcomes, run.counts, item_of_row, len(first))
        made = np.column_stack([dense_column(sums, part.counted) for part in self.parts])
        means = sums.copy()
        means.data /= per_entry(np.maximum(made, 1), means, self.part_of_sum)
        if self._chances:
            means = side_by_side(means, self._chance_features(sums, made))
        if self._votes is not None:
            right, counts = dense_column(features, self.parts[0].item_score)[outcomes], run.counts
            credit = attempts.majority(item_of_row, self._votes[run.records], right, counts, len(first))
            means = side_by_side(means, matrix_of_columns(credit * (made[:, 0] > 0), made[:, 0] > 0))
        distinct, outcomes = distinct_rows(means)
        cluster, stratum = (None if groups is None else groups[first] for groups in (run.cluster, run.stratum))
        return Items(
            distinct, outcomes, None, cluster, stratum, True, first, None if run.weights is None else run.weights[first]
        )

    def _chance_features(self, sums: Sparse, made: Floats) -> Sparse:
        columns = []
        for place, sign, k in self._chances:
            tries = made[:, place]
            # Leaving out just the items with too few attempts would change which items the number is about.
            counts = (tries > 0) & (tries[tries > 0] >= k).all()
            values = (
                _ESTIMATORS[sign](dense_column(sums, self.parts[place].item_score), tries, k) if counts.any() else 0
            )
            columns += [values * counts, counts]
        return matrix_of_columns(*columns)


def _vote_codes(ledger: Ledger, has_attempts: bool) -> Ints | None:
    """For each record, a number that equal answers share; -1 for one that doesn't vote. None without --vote."""
    if ledger.card.votes is None:
        return None
    if not has_attempts:
        raise InputError("--vote needs several attempts at each item", "Give --repeats.")
    book, is_kept = Codebook(), ledger.is_scored.tolist()
    return np.array(
        [book[vote] if vote is not None and kept else -1 for vote, kept in zip(ledger.card.votes, is_kept, strict=True)]
    )


def attempts_made(run: Run, features: Sparse, part: Part) -> Floats:
    """How many attempts count, for each item that has any."""
    assert run.ids is not None
    counts = dense_column(features, part.counted)[run.records] * (1 if run.counts is None else run.counts)
    made = np.bincount(np.unique(run.ids, return_inverse=True)[1], counts).astype(float)
    return made[made > 0]
