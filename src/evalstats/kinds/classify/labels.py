"""Each label's own rates, and the confusion matrix, which classify, tags and judge share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evalstats.base.arrays import Floats, Ints
from evalstats.base.wording import listed, quoted
from evalstats.kinds.contract.scorer import SystemRows
from evalstats.model.metric import Metric
from evalstats.model.notes import Code, Note
from evalstats.model.results import LARGEST_MATRIX, THIN_LABEL, Confusion, ConfusionCell, ConfusionMatrixResult
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.intervals.estimate import estimate_share
from evalstats.stats.metrics.confusion import NO_LABEL, LabelSums, f1_of_jaccard

MACRO_F1 = Metric("f1_macro", "The mean of the labels' F1, so that a rare label weighs as much as a common one.")


def rates_of_labels(names: Sequence[str], precision: str, recall: str, n_counts_items: bool) -> Iterator[Ratio]:
    """`precision` and `recall` say what those mean. The sums are those of `LabelSums`."""
    sums = LabelSums(len(names))
    rates = (
        ("precision", precision, sums.predicted, None),
        ("recall", recall, sums.gold, None),
        ("f1", "The harmonic mean of this label's precision and recall.", sums.either, f1_of_jaccard),
    )
    for index, name in enumerate(names):
        for stem, meaning, out_of, transform in rates:
            metric = Metric(f"{stem}[{name}]", meaning, is_detail=True, n_counts_items=n_counts_items)
            yield Ratio(metric, sums.right(index), out_of(index), "exact", transform, zero_if_empty=True)


def label_notes(names: Sequence[str], totals: Floats, are_tags: bool = False) -> list[Note]:
    sums, notes = LabelSums(len(names)), []
    gold = sums.gold_totals(totals).tolist()
    if thin := [quoted(name) for name, count in zip(names, gold, strict=True) if 0 < count < THIN_LABEL]:
        message = f"Thin labels have under {THIN_LABEL} gold {'tags' if are_tags else 'items'}"
        remedy = "Add items that have them." if are_tags else "About 40 items each would give ±15 points."
        notes.append(Code.THIN_LABELS.note(f"{message}, so their own scores say little: {listed(thin)}. {remedy}"))
    if sums.has_long_tail(totals):
        units, sounder = ("gold tags", "f1_micro") if are_tags else ("items", "accuracy")
        message = (
            f"Many labels have under 5 {units}, so the macro averages depend on the size of the set. Their intervals "
            "are for what other sets of this size would score, and a larger set would score differently."
        )
        notes.append(Code.LONG_TAIL.note(f"{message} Trust {sounder} more."))
    return notes


def matrix_with_limits(
    labels: Sequence[Any], gold: Ints, predicted: Ints, rows: Ints, settings: Settings, inflation: float = 1.0
) -> ConfusionMatrixResult:
    """Each cell is a share of all items. `inflation` is how many rows are worth one independent item."""
    size = len(labels)
    counts = np.zeros((size, size + 1), dtype=np.int64)
    np.add.at(counts, (gold, predicted), rows)
    total, matrix = int(counts.sum()), counts[:, :size]
    values, position = np.unique(matrix, return_inverse=True)
    shares = [estimate_share(value / inflation, total / inflation, settings) for value in values.tolist()]
    lower, upper = (
        (total * np.array(limits, dtype=float))[position].reshape(size, size)
        for limits in ([share.ci_lower for share in shares], [share.ci_upper for share in shares])
    )
    lower, upper = np.minimum(lower, matrix), np.maximum(upper, matrix)
    return ConfusionMatrixResult(matrix.tolist(), lower.tolist(), upper.tolist(), list(labels), counts[:, -1].tolist())


def cell_of(labels: Sequence[str], gold: int, predicted: int) -> tuple[str, str | None] | None:
    return None if gold == NO_LABEL else (labels[gold], None if predicted == NO_LABEL else labels[predicted])


def confusion_of(labels: list[str], gold: Ints, predicted: Ints, rows: SystemRows, settings: Settings) -> Confusion:
    """`gold` and `predicted` hold each record's label indices."""
    counts = (rows.counts > 0) & (gold != NO_LABEL)
    stride = len(labels) + 1
    cell_of_record = gold * stride + predicted % stride
    lines = rows.first_lines(np.where(counts & (gold != predicted), cell_of_record, -1))
    gold, predicted, sizes = gold[counts], predicted[counts], rows.counts[counts]
    occurring, position = np.unique(cell_of_record[counts], return_inverse=True)
    columns = [*labels, None]
    cells = [
        ConfusionCell(labels[cell // stride], columns[cell % stride], int(count), lines.get(cell, ()))
        for cell, count in zip(occurring.tolist(), np.bincount(position, sizes).tolist(), strict=True)
    ]
    unmatched = np.bincount(gold, sizes * (predicted == NO_LABEL), len(labels)).astype(np.int64).tolist()
    if len(labels) > LARGEST_MATRIX:
        return Confusion(labels, unmatched, cells, None)
    grid = matrix_with_limits(labels, gold, predicted, sizes, settings, rows.rows_per_unit)
    return Confusion(labels, unmatched, cells, grid)
