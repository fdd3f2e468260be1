"""Each label's own rates and the notes on them, for one label to an item and for several."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalstats.base.arrays import Bools
from evalstats.base.wording import listed, quoted
from evalstats.model.metric import Metric
from evalstats.model.notes import Code, Note
from evalstats.stats.core.measures import Ratio
from evalstats.stats.metrics.confusion import LabelSums, f1_of_jaccard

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


def listed_where(names: Sequence[str], where: Bools) -> str:
    return listed([quoted(names[index]) for index in np.flatnonzero(where).tolist()])


def long_tail_note(units: str, sounder: str) -> Note:
    return Code.LONG_TAIL.note(
        f"Many labels have under 5 {units}, so the macro averages depend on the size of the set. Their intervals are "
        f"for what other sets of this size would score, and a larger set would score differently. Trust {sounder} more."
    )
