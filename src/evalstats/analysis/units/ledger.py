"""What each record counts for under the --invalid policy."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from evalstats.analysis.units.abstentions import with_abstentions
from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.base.errors import about_file
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.kinds.contract.replies import Remarked, without_remarks
from evalstats.kinds.contract.scorecard import Scorecard
from evalstats.kinds.contract.scorer import Records, Scorer
from evalstats.model.metric import Metric
from evalstats.model.results import Result
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.tally import dense_column, matrix_of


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
        weights = np.sum([run.record_weights(len(values)) for run in dataset.runs], axis=0) if options.weight else None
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
            abstains = self.marking(lambda it: it.is_abstention)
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
    def of(cls, dataset: Dataset, scorer: Scorer[Any], options: SharedOptions) -> "Ledger":
        return cls(dataset, scorer.score, options, bool(scorer.replies and scorer.replies.options.abstentions))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {part.metric.part: place for place, part in enumerate(self.parts)}

    def marking(self, is_marked: Callable[[Remarked], bool]) -> Bools:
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
        """The ends of a part's merit: its bounds, or else the values seen."""
        part = self.parts[place]
        seen = dense_column(self.features, part.merit)[dense_column(self.features, part.counted) > 0]
        ends = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        low, high = (end if math.isfinite(end) else own for end, own in zip(part.metric.extent, ends, strict=True))
        return (low, high) if part.metric.direction > 0 else (high, low)

    def own_merits(self, run: Run) -> Sparse | None:
        """What to add to `features` for the parts whose merit depends on the system."""
        rows, shape = np.arange(len(self.status)), self.features.shape
        merits = [
            matrix_of(rows, np.full(len(rows), part.merit), part.own_merit(run.record_counts(len(rows))), shape)
            for part in self.parts
            if part.own_merit
        ]
        return sum(merits[1:], merits[0]) if merits else None

    def features_for(self, run: Run) -> Sparse:
        return self.features if (own := self.own_merits(run)) is None else self.features + own

    @property
    def is_asked(self) -> Bools:
        return np.asarray((self.status != UNASKED).any(axis=1))

    def is_wrong(self, places: Iterable[int], run: Run) -> Bools:
        """Records that fall short of the best in any of these parts, or have an invalid answer in any at all."""
        wrong = self.has_invalid & (self.policy != "skip")
        features = self.features_for(run)
        for place in places:
            part, (_, best) = self.parts[place], self.worst_and_best(place)
            shortfall = part.metric.direction * (best - dense_column(features, part.merit))
            wrong |= (dense_column(self.features, part.counted) > 0) & (shortfall > 0)
        return np.asarray(wrong)
