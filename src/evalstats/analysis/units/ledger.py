"""What each record counts for under the --invalid policy."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.base.errors import InputError, about_file
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.kinds.contract.replies import RecordWithRemarks, without_remarks
from evalstats.kinds.contract.scorer import Part, Records, Scorecard
from evalstats.model.metric import Metric
from evalstats.model.results import Result
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import dense_column, matrix_of
from evalstats.stats.metrics.confusion import f1_of_jaccard

_ATTEMPTED = Metric("attempted", "The share of items on which the system did not abstain.", direction=0)
_ACCURACY = Metric("attempted_accuracy", "Of the items that were attempted, the share that are right.")
_F1 = Metric(
    "attempted_f1",
    "The harmonic mean of the share that are right and attempted_accuracy; SimpleQA's F.",
    n_counts_items=False,
)


def per_entry(values: Floats | Bools, features: Sparse, part_of_sum: Ints) -> Floats:
    """For each stored entry of `features`, the value for its row and its sum's part."""
    rows = np.repeat(np.arange(features.shape[0]), np.diff(features.indptr))
    return np.asarray(values[rows, part_of_sum[features.indices]])


class Ledger:
    """Its arrays have a row for each record and a column for each part."""

    def __init__(
        self,
        dataset: Dataset,
        score: Callable[[Records], Scorecard],
        options: SharedOptions,
        counts_abstentions: bool = False,
    ) -> None:
        values, self.remarked = without_remarks(dataset.records)
        is_weighted = dataset.runs[-1].weights is not None
        weights = np.sum([run.record_weights(len(values)) for run in dataset.runs], axis=0) if is_weighted else None
        self.records = Records(
            values,
            dataset.counts,
            dataset.inputs,
            options,
            dataset.has_attempts,
            weights,
            dataset.most_rows_of_an_item,
            [run.name for run in dataset.runs] if len(dataset.runs) > 1 else (),
        )
        with about_file(dataset.runs[0].origin.name):
            self.card = card = score(self.records)
        self.parts, self.policy, self.further_measures = list(card.parts), (policy := options.invalid), list[Ratio]()
        if counts_abstentions:
            abstains = self.marking(lambda remarked: remarked.is_abstention)
            self.parts, self.further_measures = with_abstentions(self.parts, card.sums, abstains)
        self.status = np.column_stack([part.status for part in self.parts])
        self.is_invalid: Bools = (self.status == MISSING) | (self.status == UNMATCHED)
        self.has_invalid: Bools = np.asarray(self.is_invalid.any(axis=1))
        can_be_wrong = np.array([part.invalid_is_wrong for part in self.parts])
        self.counts_as_wrong: Bools = can_be_wrong & (policy != "skip")
        self.is_scored: Bools = ((self.status == ANSWERED) | (self.is_invalid & self.counts_as_wrong)).any(axis=1)
        self.features: Sparse = card.sums.features
        if policy == "skip":
            self.features = self.features.copy()
            self.features.data *= per_entry(~(self.is_invalid & can_be_wrong), self.features, card.sums.part_of_sum)
            self.features.eliminate_zeros()

    @classmethod
    def of(cls, dataset: Dataset, options: SharedOptions) -> "Ledger":
        replies = dataset.scorer.replies
        return cls(dataset, dataset.scorer.score, options, bool(replies and replies.options.abstentions))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {part.metric.part: place for place, part in enumerate(self.parts)}

    def marking(self, is_marked: Callable[[RecordWithRemarks], bool]) -> Bools:
        marks = np.zeros(len(self.records.values), dtype=bool)
        marks[[place for place, remarked in self.remarked.items() if is_marked(remarked)]] = True
        return marks

    def cause_of(self, place: int, record: int) -> str:
        """Why an answer is unmatched: none was taken out of its reply, or else what the kind says."""
        part, remarked = self.parts[place], self.remarked.get(record)
        causes = dict(remarked.causes) if remarked else {}
        of_any_part = (cause for role, cause in causes.items() if role not in self._places)
        return causes.get(part.metric.part) or next(of_any_part, part.unmatched_means)

    def in_order(self, results: dict[str, Result]) -> dict[str, Result]:
        return {name: results[name] for name in self.card.first_metrics if name in results} | results

    def part_of(self, metric: Metric) -> int:
        return self._places[metric.part]

    def deciding_parts(self, headline: Iterable[Metric]) -> list[int]:
        """Those by which a row is a mistake, is fixed or breaks. A slower answer beside a check is none of these."""
        places = sorted({self.part_of(metric) for metric in headline})
        return [place for place in places if self.parts[place].is_pass_fail] or places

    def worst_and_best(self, place: int) -> tuple[float, float]:
        """The ends of a part's score: its bounds, or else the values seen."""
        part = self.parts[place]
        seen = dense_column(self.features, part.item_score)[dense_column(self.features, part.counted) > 0]
        ends = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        low, high = (end if math.isfinite(end) else own for end, own in zip(part.metric.extent, ends, strict=True))
        return (low, high) if part.metric.direction > 0 else (high, low)

    def own_item_scores(self, run: Run) -> Sparse | None:
        """What to add to `features` for the parts whose item score depends on the system."""
        rows, shape = np.arange(len(self.status)), self.features.shape
        item_scores = [
            matrix_of(
                rows, np.full(len(rows), part.item_score), part.own_item_score(run.record_counts(len(rows))), shape
            )
            for part in self.parts
            if part.own_item_score
        ]
        return sum(item_scores[1:], item_scores[0]) if item_scores else None

    def features_for(self, run: Run) -> Sparse:
        return self.features if (own := self.own_item_scores(run)) is None else self.features + own

    @property
    def is_asked(self) -> Bools:
        return np.asarray((self.status != UNASKED).any(axis=1))

    def is_wrong(self, places: Iterable[int], run: Run) -> Bools:
        """Records that fall short of the best in any of these parts, or have an invalid answer in any at all."""
        wrong = self.has_invalid & (self.policy != "skip")
        features = self.features_for(run)
        for place in places:
            part, (_, best) = self.parts[place], self.worst_and_best(place)
            shortfall = part.metric.direction * (best - dense_column(features, part.item_score))
            wrong |= (dense_column(self.features, part.counted) > 0) & (shortfall > 0)
        return np.asarray(wrong)


def with_abstentions(parts: list[Part], sums: Sums, abstains: Bools) -> tuple[list[Part], list[Ratio]]:
    """Adds the sums of the three metrics."""
    part = parts[0]
    if len(parts) > 1 or not part.is_pass_fail or part.metric.direction < 0:
        raise InputError("--abstain needs one score that is right or wrong", "Pick one with --score, or leave it out.")
    right, counted = (dense_column(sums.features, column) for column in (part.item_score, part.counted))
    attempted = sums.add(counted * ~abstains)
    # The F of right / items and right / attempted is 2J/(1+J) of this share, as any F1 is.
    either = sums.add(counted + counted * ~abstains - right)
    status = np.where(abstains & (part.status != UNASKED), ANSWERED, part.status)
    rates = [
        Ratio(_ATTEMPTED, attempted, part.counted),
        Ratio(_ACCURACY, part.item_score, attempted),
        Ratio(_F1, part.item_score, either, "wilson", f1_of_jaccard),
    ]
    return [replace(part, status=status)], rates
