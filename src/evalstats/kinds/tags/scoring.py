"""The sums and metrics of tags."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evalstats.base.arrays import Floats, Sparse
from evalstats.base.wording import clipped, counted, listed, quoted
from evalstats.kinds.classify.labels import MACRO_F1, label_notes, rates_of_labels
from evalstats.kinds.contract.kind import GOLD, PRED, Description
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.kinds.tags import Tags
from evalstats.kinds.tags.rows import LabelCounts, Record, Row, RowReader
from evalstats.model.inspection import Inspection
from evalstats.model.metric import Metric
from evalstats.model.notes import Code
from evalstats.model.roles import Columns, Role
from evalstats.model.statuses import ANSWERED, UNASKED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import matrix_from, matrix_of_columns, side_by_side
from evalstats.stats.metrics.confusion import ITEMS, RIGHT, LabelSums, f1_of_jaccard, macro_f1, weighted_f1

_F1 = Metric("f1_micro", "The harmonic mean of precision and recall, over all tags pooled.", n_counts_items=False)
_PRECISION = Metric("precision_micro", "Of all the tags given, the share that are right.", n_counts_items=False)
_RECALL = Metric("recall_micro", "Of all gold's tags, the share that were found.", n_counts_items=False)
_AVERAGES = {MACRO_F1: macro_f1, Metric("f1_weighted", "The labels' F1, weighted by their gold tags."): weighted_f1}
_ITEM_F1 = Metric("f1_item", "The mean of the items' own F1, which is 1 where both sides are empty.")
_EXACT = Metric("exact_match", "The share of items that have gold's tags and no others.")
_HAMMING = Metric("hamming_loss", "The share of the labels that are wrong for an item, on average.", direction=-1)
_LABEL_PRECISION = "Of the tags given with this label, the share that are right."
_LABEL_RECALL = "Of gold's tags with this label, the share that were found."
_MOST_INVENTED = 100


class TagScorer(Scorer[Tags]):
    def __init__(self, options: Tags) -> None:
        super().__init__(options)
        self._reader = RowReader(options)

    def roles(self, columns: Columns) -> list[Role]:
        return self.kind.gold_and_pred()

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return self._reader.record

    def gold_key(self, cell: Any) -> str | None:
        row = self._reader.row(cell, None)
        return None if row.status == UNASKED else repr(sorted(map(repr, row.gold)))

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        row = self._reader.row(cells[GOLD], cells[PRED])
        gold, given = ([tag.label for tag in tags.values()] for tags in (row.gold, row.answer))
        return Inspection(read=", ".join(map(str, row.answer.values())) or "no tag", labels=(gold, given))

    def score(self, every: Records) -> Scorecard:
        options, labeller, given = self.kind, self._reader.labeller, self._reader.given
        # Whether gold is BIOES is known only once all of it has been read.
        needs_ends = any(record.marks_ends for record in every.values)
        records = [record.with_ends or record for record in every.values] if needs_ends else every.values
        spellings = Counter[str]()
        for record, rows in zip(records, every.counts.tolist(), strict=True):
            for spelling, count in record.found + record.missed:
                spellings[spelling] += count * rows
        found, notes = labeller.label_set(spellings.items())
        labels = {key: found.get(key, spelling) for key, spelling in given.items()} or found
        by_key = {key: place for place, key in enumerate(labels)}
        by_spelling = {spelling: by_key[labeller.key(spelling)] for spelling in spellings}
        unmatched_means = (
            "not a BIO tag for each of gold's tokens"
            if options.bio
            else "not a list of labels or entities like gold's (a dotted path in --pred reaches inside JSON)"
        )
        row_of = partial(self._reader.row, needs_ends=needs_ends)
        scored = TagCard([*labels.values()], records, by_spelling, by_key, unmatched_means, row_of)
        settings = {"bio": options.bio, "map": dict(options.map), "labels": scored.names if given else None}
        scored.settings = labeller.settings | {name: value for name, value in settings.items() if value}
        scored.notes = notes
        return scored


def _by_label(counts: Sequence[LabelCounts], places: Mapping[str, int], labels: int) -> Sparse:
    """A row for each record and a column for each label."""
    rows = ({places[label]: count for label, count in row if label in places} for row in counts)
    return matrix_from(rows, labels)


class TagCard(Scorecard):
    """`by_spelling` gives a gold label's place among the names, and `by_key` an answer's."""

    headline = (_F1.name,)

    def __init__(
        self,
        names: list[str],
        records: Sequence[Record],
        by_spelling: Mapping[str, int],
        by_key: Mapping[str, int],
        unmatched_means: str,
        row_of: Callable[[Any, Any], Row],
    ) -> None:
        super().__init__()
        self.names, self._records, self._by_key, self._labels = names, records, by_key, LabelSums(len(names))
        self._row_of = row_of
        status = np.array([record.status for record in records])
        found = _by_label([record.found for record in records], by_spelling, len(names))
        missed = _by_label([record.missed for record in records], by_spelling, len(names))
        extra = _by_label([record.extra for record in records], by_key, len(names))
        hits, misses = found.sum(axis=1), missed.sum(axis=1)
        # Invented labels count here, though they have no column.
        extras = np.array([sum(count for _, count in record.extra) for record in records])
        invented = np.array([sum(key not in by_key for key, _ in record.extra) for record in records])
        is_exact = (status == ANSWERED) & (misses + extras == 0)

        # In the order of LabelSums.
        by_label = found, found + missed, found + extra, found + missed + extra
        self.sums.add_several(side_by_side(matrix_of_columns(status != UNASKED, is_exact), *by_label))
        self._hits, self._gold, self._given, self._either = (
            self.sums.add(hits + others) for others in (0, misses, extras, misses + extras)
        )
        self._item_f1 = self.sums.add(np.where(is_exact, 1, 2 * hits / np.maximum(2 * hits + misses + extras, 1)))
        wrong_labels = np.diff((missed + extra).indptr) + invented
        self._hamming = self.sums.add(np.minimum(wrong_labels / max(len(names), 1), 1))
        self.parts = [Part(Ratio(_EXACT, RIGHT, ITEMS), status, unmatched_means, partial_credit=self._item_f1)]

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield Ratio(_F1, self._hits, self._either, "exact", f1_of_jaccard)
        yield Ratio(_PRECISION, self._hits, self._given, "exact", zero_if_empty=True)
        yield Ratio(_RECALL, self._hits, self._gold, "exact")
        yield from self._averages(totals)
        yield Ratio(_ITEM_F1, self._item_f1, ITEMS, "mean")
        yield self.parts[0].mean
        yield Ratio(_HAMMING, self._hamming, ITEMS, "mean")
        yield from rates_of_labels(self.names, _LABEL_PRECISION, _LABEL_RECALL, n_counts_items=False)

    def _averages(self, totals: Floats) -> Sequence[Measure]:
        sums = self._labels
        if not len(labels := sums.occurring(totals)):
            # Gold has no tags either, so these come out undefined.
            return [Ratio(metric, self._hits, self._gold) for metric in _AVERAGES]
        family = sums.family(_AVERAGES, labels, sums.has_long_tail(totals))
        # One more item brings as many tags as items do.
        size, statistic = max(totals[self._gold] / totals[ITEMS], 1.0), family.statistic
        assert statistic.worst is not None and statistic.best is not None
        return [replace(family, statistic=replace(statistic, worst=statistic.worst * size, best=statistic.best * size))]

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        invented = Counter[str]()
        for record, times in zip(self._records, rows.counts.tolist(), strict=True):
            for key, count in record.extra:
                if times and key not in self._by_key:
                    invented[clipped(key)] += times * count
        commonest = sorted(invented, key=lambda label: (-invented[label], label))[:_MOST_INVENTED]
        notes = label_notes(self.names, rows.totals, are_tags=True)
        if invented:
            message = (
                f"Counted as wrong: {counted(invented.total(), 'tag')} with a label that gold never has "
                f"({listed([*map(quoted, commonest)], 3, len(invented))}). --map FROM=TO renames one."
            )
            notes.insert(0, Code.INVENTED_LABELS.note(message))
        details = {"labels": self.names, "invented_labels": {label: invented[label] for label in commonest}}
        return Description(notes, details)

    def explain(self, cells: Mapping[Role, Any]) -> dict[str, Any]:
        row = self._row_of(cells[GOLD], cells[PRED])
        return {"missing": [*map(str, row.missed)], "extra": [*map(str, row.extra)]}


SCORER = TagScorer
