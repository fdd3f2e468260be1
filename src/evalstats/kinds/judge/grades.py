"""Grades that are labels: agreement, kappa and the matrix."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Floats, Ints
from evalstats.kinds.classify.matrix import cell_of, confusion_of
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorecard import Scorecard, SystemRows
from evalstats.kinds.judge.panel import panel_of
from evalstats.kinds.judge.sides import Sides
from evalstats.model.metric import Metric, baseline_of
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.metrics import confusion
from evalstats.stats.metrics.confusion import ITEMS, NO_LABEL, RIGHT, LabelSums

_AGREEMENT = Ratio(Metric("agreement", "The share of items that the judge grades as the human does."), RIGHT, ITEMS)
_KAPPA = Metric("kappa", "Cohen's kappa: agreement beyond what chance would give.", "number", (-1.0, 1.0))


class GradeCard(Scorecard):
    headline = ("agreement",)
    read_as = "label"

    def __init__(self, sides: Sides, names: list[str], unmatched_means: str) -> None:
        super().__init__()
        self._names, self.labels = names, LabelSums(len(names))
        # Any stray word or number can pass for a further label.
        is_doubtful = ~np.isin(sides.judge, sides.ratings.distinct) & (self.read_as == "label")
        self.parts = [replace(sides.part(_AGREEMENT, unmatched_means), is_doubtful=is_doubtful)]
        self.judge = self.places(sides.judge)
        self.human = np.where(sides.counts, self.places(sides.human), NO_LABEL)
        self.sums.add_several(self.labels.features(self.human, self.judge))
        self.panel, self.labels_in_matrix = panel_of(sides, self.sums), names
        self.settings = {"as": self.read_as}

    def places(self, grades: Floats) -> Ints:
        """Each grade's place among the names."""
        return np.nan_to_num(grades, nan=NO_LABEL).astype(int)

    def labels_of(self, record: int) -> tuple[str, str | None] | None:
        return cell_of(self._names, self.human[record], self.judge[record])

    def baseline_label(self, totals: Floats) -> int:
        return int(np.argmax(self.labels.gold_totals(totals)))

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield from self.own_measures(totals)
        yield from self.panel.measures(totals) if self.panel else ()

    def own_measures(self, totals: Floats) -> Iterator[Measure]:
        yield _AGREEMENT
        yield self.labels.family({_KAPPA: confusion.kappa}, np.arange(self.labels.labels))
        yield Ratio(baseline_of("agreement"), self.labels.gold(self.baseline_label(totals)), ITEMS)

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        description = self.panel.describe(rows) if self.panel else Description()
        description.details["baseline_label"] = self._names[self.baseline_label(rows.sample.totals)]
        description.confusion = confusion_of(self._names, self.human, self.judge, rows, settings)
        return description
