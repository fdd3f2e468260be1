"""The scorer and the scorecard that every `RowKind` gets."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from evalstats.base.arrays import Bools, Floats, Sparse
from evalstats.base.cells import is_missing, text_of
from evalstats.base.wording import clipped
from evalstats.kinds.contract.kind import GOLD, Description, VoteOptions
from evalstats.kinds.contract.row_kind import (
    F1,
    NO_GOLD,
    ErrorRate,
    Formula,
    Mean,
    Rate,
    RowKind,
    StatisticCounts,
    statistics_in,
)
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.model.inspection import Inspection
from evalstats.model.roles import Columns, Gathering, Purpose, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED, is_not_found
from evalstats.stats.core.measures import Family, Measure, Ratio, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import matrix_from, matrix_of, matrix_of_columns, side_by_side
from evalstats.stats.intervals.estimate import error_rate_limits
from evalstats.stats.metrics.confusion import f1_of_jaccard


class Record(NamedTuple):
    """An outcome, with its statistics as pairs."""

    status: int
    pairs: tuple[tuple[Any, float], ...] | None
    seen: str
    kept: Hashable
    vote: str | None
    evidence: tuple[Hashable, ...]


class RowScorer(Scorer[RowKind]):
    def __init__(self, kind: RowKind) -> None:
        super().__init__(kind)
        # Asked for now, so that a fault in the options shows before any row is read.
        self._settings = kind.settings

    def roles(self, columns: Columns) -> list[Role]:
        return self.kind.roles(columns)

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return self._record if len(columns) > 1 else lambda pred: self._record(NO_GOLD, pred)

    def gathering(self, columns: Collection[str]) -> Gathering | None:
        return self.kind.gathering(columns)

    def _record(self, gold: Any, pred: Any) -> Record:
        is_lost = is_not_found(pred)
        status, statistics, seen, kept, vote, evidence = self.kind.outcome(gold, None if is_lost else pred)
        pairs = None if statistics is None else tuple(statistics.items())
        status = UNMATCHED if is_lost and status == MISSING else status
        seen = clipped(seen or text_of(pred)) if status == UNMATCHED else ""
        return Record(status, pairs, seen, kept, vote, evidence)

    def evidence_in(self, record: Record) -> Iterable[Hashable]:
        return (None, *record.evidence)

    def gold_key(self, cell: Any) -> str | None:
        return self.kind.gold_key(cell)

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        return self.kind.inspection_of(*_gold_and_pred(cells))

    def score(self, records: Records) -> Scorecard:
        card = _RowCard(self.kind, records)
        card.settings, card.notes = dict(self._settings), self.kind.notes
        return card


class _RowCard(Scorecard):
    def __init__(self, kind: RowKind, counted_records: Records) -> None:
        super().__init__()
        records: Sequence[Record] = counted_records.values
        self._kind, status = kind, np.array([record.status for record in records])
        invalid_is_wrong = all(record.pairs is not None for record in records)
        self._counts: Bools = status != UNASKED if invalid_is_wrong else status == ANSWERED
        self._places, self._statistics = _statistics_of(kind, records)
        if isinstance(kind, VoteOptions) and kind.vote:
            self.votes = [record.vote for record in records]
        rows = dict(zip(self._places, ((self._statistics != 0).T @ counted_records.counts).tolist(), strict=False))
        declared = kind.metrics_of(StatisticCounts(rows, cache(counted_records.most_rows_of_an_item)))
        used = dict.fromkeys(name for metric in declared for name in statistics_in(metric))
        counted = self._statistics[:, [self._places.get(name, len(self._places)) for name in used]]
        self._items = self.sums.add(self._counts)
        self._counted = counted.multiply(self._counts[:, None]).tocsr()
        self._columns = dict(zip(used, self.sums.add_several(self._counted).tolist(), strict=True))
        self._measures = [
            self._ratio(metric) if isinstance(metric, Mean) else self._family(metric) for metric in declared
        ]
        self.headline = [declared[0].name]
        mean = self._mean_item_score(declared[0], self._measures[0])
        part = Part(
            mean, status, kind.unmatched_means, lambda record: records[record].seen, invalid_is_wrong=invalid_is_wrong
        )
        self.parts = [replace(part, lists_worst_first=not mean.metric.name)]

    def _ratio(self, mean: Mean) -> Ratio:
        total, *size = (self._columns[name] for name in statistics_in(mean))
        metric = replace(mean.metric, n_counts_items=mean.per is None)
        rule: Literal["wilson", "mean"] = "wilson" if isinstance(mean, Rate) else "mean"
        transform = f1_of_jaccard if isinstance(mean, F1) else None
        own_limits = error_rate_limits if isinstance(mean, ErrorRate) else None
        return Ratio(metric, total, size[0] if size else self._items, rule, transform, own_limits=own_limits)

    def _family(self, formula: Formula) -> Family:
        metric, columns = formula.metric, [self._columns[name] for name in formula.of]
        if metric.bounds is None:
            statistic = Statistic(lambda sums: np.asarray(formula.function(*sums))[None], None, None)
        else:
            columns += [self._items, *self.sums.add_several(matrix_of([], [], 0.0, (len(self._counts), 2)))]
            statistic = Statistic.within(metric.bounds, formula.function, len(formula.of))
        return Family([metric], np.array(columns), statistic, self._items)

    def _mean_item_score(self, declared: Mean | Formula, measure: Ratio | Family) -> Ratio:
        """Where the metric is no mean over items, an item is as good as it would score alone."""
        if isinstance(declared, Mean) and declared.per is None:
            assert isinstance(measure, Ratio)
            return measure
        sums = self._counted[:, [self._columns[name] - self._items - 1 for name in statistics_in(declared)]].toarray().T
        with np.errstate(all="ignore"):
            function = np.divide if isinstance(declared, Mean) else getattr(declared, "alone", declared.function)
            alone = np.asarray(function(*sums), dtype=float)
        # 0/0 is no fault, and an error against empty gold is as bad as any.
        known = [*alone[np.isfinite(alone) & self._counts], *filter(math.isfinite, declared.bounds)] or [0.0]
        low, high = min(known), max(known)
        alone = np.nan_to_num(alone, nan=low if declared.lower_is_better else high, posinf=max(high, 1), neginf=low)
        return Ratio(replace(measure.metrics[0], name=""), self.sums.add(alone * self._counts), self._items, "mean")

    def measures(self, totals: Floats) -> Iterable[Measure]:
        return self._measures

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        totals = np.rint(self._statistics.T @ rows.counts).astype(np.int64).tolist()
        return self._kind.describe(Counter(dict(zip(self._places, totals, strict=False))))

    def explain(self, cells: Mapping[Role, Any]) -> dict[str, Any]:
        gold, pred = _gold_and_pred(cells)
        return {} if is_missing(gold) and GOLD in cells else self._kind.explain(gold, pred)


def _gold_and_pred(cells: Mapping[Role, Any]) -> tuple[Any, Any]:
    by_purpose = {role.purpose: cell for role, cell in cells.items()}
    pred = by_purpose[Purpose.ANSWER]
    return by_purpose.get(Purpose.GOLD, NO_GOLD), None if is_not_found(pred) else pred


def _statistics_of(kind: RowKind, records: Sequence[Record]) -> tuple[dict[Any, int], Sparse]:
    """Each statistic's column, in a matrix with a row for each record. The last is empty, for one that no row has."""
    names = dict.fromkeys(name for record in records for name, _ in record.pairs or ())
    places = {name: place for place, name in enumerate(names)}
    blocks = [
        matrix_from(({places[name]: value for name, value in record.pairs or ()} for record in records), len(places))
    ]
    if rows := [place for place, record in enumerate(records) if record.kept is not None]:
        further = kind.statistics_of_all([records[row].kept for row in rows])
        places |= {name: place for place, name in enumerate(further, len(places))}
        spread_out = matrix_of(rows, np.arange(len(rows)), 1.0, (len(records), len(rows)))
        blocks.append(spread_out @ matrix_of_columns(*further.values()))
    return places, side_by_side(*blocks, matrix_of([], [], 0.0, (len(records), 1)))


SCORER = RowScorer
