"""The sums and metrics of labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evalstats.base.arrays import Floats, Ints
from evalstats.base.wording import listed, quoted
from evalstats.kinds.classify import Classify
from evalstats.kinds.classify.labels import MACRO_F1, cell_of, confusion_of, label_notes, rates_of_labels
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.matching.labels import Labeller
from evalstats.model.metric import Metric, baseline_of
from evalstats.model.roles import Columns, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED, is_not_found
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.metrics.confusion import (
    ITEMS,
    NO_LABEL,
    RIGHT,
    LabelFormula,
    LabelSums,
    f1_of_jaccard,
    kappa,
    macro_f1,
    mcc,
    weighted_f1,
)

_ACCURACY = Metric("accuracy", "The share of items whose label is right.")
_MICRO = Metric("f1_micro", "F1 over all items pooled; it is accuracy when every answer is a label.")
FORMULAS: dict[Metric, LabelFormula] = {
    Metric("precision_macro", "The mean of the labels' precision."): lambda totals: totals.precision / totals.labels,
    Metric("recall_macro", "The mean of the labels' recall."): lambda totals: totals.recall / totals.labels,
    MACRO_F1: macro_f1,
    _MICRO: lambda totals: 2 * totals.right / (totals.gold + totals.predicted),
    Metric("f1_weighted", "The labels' F1, weighted by their gold items."): weighted_f1,
    Metric("mcc", "Matthews' correlation of answers with gold; guessing gets 0.", "number", (-1.0, 1.0)): mcc,
    Metric("kappa", "Cohen's kappa: accuracy beyond what guessing would get.", "number", (-1.0, 1.0)): kappa,
}
_LABEL_PRECISION = "Of the answers that give this label, the share that are right."
_LABEL_RECALL = "Of the items that have this label, the share that were found."

# Gold's spelling and the answer's key.
Record = tuple[str | None, str | None]


class LabelScorer(Scorer[Classify]):
    def __init__(self, options: Classify) -> None:
        super().__init__(options)
        self.labeller = labeller = Labeller(options.exact)
        self.given = labeller.given(None if options.labels is None else [*map(options.reader.renamed, options.labels)])

    def roles(self, columns: Columns) -> list[Role]:
        return self.kind.gold_and_pred()

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return self._record

    def _record(self, gold: Any, pred: Any) -> Record:
        spelling = self.labeller.gold(gold)
        if spelling is None:
            return None, None
        self.labeller.check_given(spelling, self.given)
        return spelling, self.labeller.answer(pred)

    def gold_key(self, cell: Any) -> str | None:
        return self.labeller.gold_key(cell)

    def score(self, counted: Records) -> Scorecard:
        labeller, records = self.labeller, counted.values
        found, notes = labeller.label_set((gold, count) for (gold, _), count in counted if gold is not None)
        labels = {key: found.get(key, given) for key, given in self.given.items()} or found
        index = labeller.index(labels, takes_bare_letters=self.kind.find == "choice")
        gold = np.array([NO_LABEL if gold is None else index[labeller.key(gold)] for gold, _ in records])
        places = (labeller.place_of(answer, index.get) for _, answer in records)
        predicted = np.array([NO_LABEL if place is None else place for place in places])
        scored = LabelCard(list(labels.values()), gold, predicted, [answer for _, answer in records])
        scored.notes = notes
        scored.settings = labeller.settings | ({"labels": scored.names} if self.given else {})
        if self.kind.vote:
            scored.settings["vote"] = True
            # An answer that is no label of gold's is still an answer.
            strays = (None if answer is None or is_not_found(answer) else f"stray {answer}" for _, answer in records)
            scored.votes = [
                stray if place == NO_LABEL else str(place) for place, stray in zip(predicted, strays, strict=True)
            ]
        return scored


class LabelCard(Scorecard):
    """`gold` and `predicted` hold each record's places among the names, and `answers` its answer as it was read."""

    headline = (_ACCURACY.name,)
    first_metrics = tuple(metric.name for metric in (_ACCURACY, *FORMULAS))

    def __init__(self, names: list[str], gold: Ints, predicted: Ints, answers: Sequence[str | None]) -> None:
        super().__init__()
        self.names, self.labels_in_matrix, self.gold, self.predicted = names, names, gold, predicted
        self._labels = LabelSums(len(names))
        self.sums.add_several(self._labels.features(gold, predicted))
        conditions = [gold == NO_LABEL, np.array([answer is None for answer in answers]), predicted == NO_LABEL]
        status = np.select(conditions, [UNASKED, MISSING, UNMATCHED], ANSWERED)
        some = listed([*map(quoted, names[:4])], 4, len(names))
        unmatched_means = f"no label fits, of {some} (--extract and --map can help)"
        self.parts = [Part(Ratio(_ACCURACY, RIGHT, ITEMS, "exact"), status, unmatched_means, answers.__getitem__)]

    def labels_of(self, record: int) -> tuple[str, str | None] | None:
        return cell_of(self.names, self.gold[record], self.predicted[record])

    def _commonest(self, totals: Floats) -> int:
        gold = self._labels.gold_totals(totals)
        return min(np.flatnonzero(gold == gold.max()).tolist(), key=self.names.__getitem__)

    def measures(self, totals: Floats) -> Iterator[Measure]:
        sums = self._labels
        yield self.parts[0].mean
        family = sums.family(FORMULAS, sums.occurring(totals), sums.has_long_tail(totals))
        if sums.predicted_totals(totals).sum() < totals[ITEMS] * (1 - 1e-12):
            yield family
        else:
            # When every answer is a label, micro F1 is accuracy, and takes its interval.
            yield family.only([index for index, metric in enumerate(FORMULAS) if metric is not _MICRO])
            yield Ratio(_MICRO, RIGHT, ITEMS, "exact")
        commonest, gold_labels = sums.gold(self._commonest(totals)), np.count_nonzero(sums.gold_totals(totals))
        yield Ratio(baseline_of("accuracy"), commonest, ITEMS, "exact")
        yield Ratio(
            baseline_of("f1_macro"), commonest, ITEMS, "exact", lambda share: f1_of_jaccard(share) / gold_labels
        )
        yield from rates_of_labels(self.names, _LABEL_PRECISION, _LABEL_RECALL, n_counts_items=True)

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        confusion = confusion_of(self.names, self.gold, self.predicted, rows, settings)
        details = {"baseline_label": self.names[self._commonest(rows.sample.totals)]}
        return Description(label_notes(self.names, rows.totals), details, confusion)


SCORER = LabelScorer
