"""Replies that are prose around the answer, and the options that take the answer out."""

import re
from collections.abc import Iterator, Sequence

from evalstats.base.cells import is_missing, key_of, text_of
from evalstats.base.numbers import number_of
from evalstats.model.report import Report
from evalstats.suggest.answers import Sides
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Options

_MOST_LABELS, _WORDS_AROUND, _NEXT_TO_NOTHING = 12, 2, 0.1


def has_prose(sample: Sample, sides: Sides) -> bool:
    """Whether many replies have more words than any gold. All rows count, since one system may be the only talker."""
    most_words = max(len(text_of(cell).split()) for cell in sides.gold_cells) + _WORDS_AROUND
    wordy = 0
    for block in sample.values(sides.answers):
        for cells in block:
            wordy += sum(isinstance(cell, str) and len(cell.split(maxsplit=most_words)) >= most_words for cell in cells)
    return 20 * wordy > sample.size


def scores_next_to_nothing(report: Report) -> bool:
    """For any one system."""
    results = (system.metrics.get(report.headline[0]) for system in report.systems)
    return any(result is not None and (result.point_estimate or 0) < _NEXT_TO_NOTHING for result in results)


def extractions(gold_sample: Sample, sides: Sides) -> Iterator[Options]:
    """The strictest first."""
    labels = _labels_in(gold_sample, sides.gold) if sides.gold and sides.has_labels else []
    either = "|".join(map(re.escape, labels))
    if labels:
        yield {"extract": rf"(?i)\[({either})\]|^({either})\W*$"}
    yield {"find": "boxed"}
    if all(number_of(cell) is not None for cell in sides.gold_cells):
        yield {"find": "number"}
    elif all(len(key_of(cell)) == 1 for cell in sides.gold_cells):
        yield {"find": "choice"}
    elif labels:
        yield {"extract": rf"(?i)\b({either})\b"}


def _labels_in(sample: Sample, gold: str) -> Sequence[str]:
    """Of all rows, which may be sorted by label. The longest come first, since one may begin with another."""
    labels: set[str] = set()
    for (cells,) in sample.values([gold]):
        labels.update(key_of(cell).lower() for cell in cells if not is_missing(cell))
        if len(labels) > _MOST_LABELS:
            return []
    return sorted(labels, key=lambda label: (-len(label), label)) if all(map(str.isprintable, labels)) else []
