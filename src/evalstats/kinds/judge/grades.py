"""Grades that are labels or verdicts: agreement, kappa, the matrix, and how well a judge catches bad answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import VERDICTS
from evalstats.base.wording import counted
from evalstats.kinds.classify.labels import cell_of, confusion_of
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Scorecard, SystemRows
from evalstats.kinds.judge.corrections import unchecked_verdict_notes
from evalstats.kinds.judge.sides import Record, Sides, panel_of
from evalstats.matching.labels import Labeller
from evalstats.model.metric import Metric, baseline_of
from evalstats.model.notes import Code, Note
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.metrics import confusion
from evalstats.stats.metrics.confusion import ITEMS, NO_LABEL, RIGHT, LabelSums
from evalstats.stats.metrics.correction import CorrectedRate, Grades

_AGREEMENT = Ratio(Metric("agreement", "The share of items that the judge grades as the human does."), RIGHT, ITEMS)
_KAPPA = Metric("kappa", "Cohen's kappa: agreement beyond what chance would give.", "number", (-1.0, 1.0))
_PASS, _FAIL = 0, 1
_TPR = Metric("tpr", "Of the items that the human put in the positive class, the share that the judge did too.")
_TNR = Metric("tnr", "Of the items that the human put in the negative class, the share that the judge did too.")
_HUMAN_RATE = Metric(
    "human_pass_rate", "The share of graded items that the human passes.", direction=0, is_reference=True
)
_CORRECTED = Metric(
    "corrected_pass_rate", "The share of all rows that the human would pass.", direction=0, is_reference=True
)
_JUDGE_RATE = Metric("judge_pass_rate", "The share of graded items that the judge passes.", direction=0)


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


class VerdictCard(GradeCard):
    read_as = "verdict"

    def __init__(
        self, records: Sequence[Record], labeller: Labeller, positive: str | None, sampling: str | None
    ) -> None:
        indices = {word: _PASS if passes else _FAIL for word, passes in VERDICTS.items()}
        sides = Sides(records, labeller, lambda key: indices.get(key.casefold()), corrects=bool(sampling))
        super().__init__(sides, ["pass", "fail"], "not a verdict (--extract and --map can help)")
        self._positive = indices[(positive or "pass").casefold()]
        self._sampling = sampling
        self.settings |= {"positive": self._names[self._positive], "sampling": sampling}
        # A tie is half a pass, since leaving out the disputed rows would bias the rate. No human's verdict chose one.
        is_tied = sides.is_tied & (sampling != "by-human")
        human = np.select([is_tied, self.human == _PASS, self.human == _FAIL], [0.5, 1.0, 0.0], np.nan)
        counts = sides.is_ungraded | ~np.isnan(human)
        grades = CorrectedRate.features(human, counts & (self.judge == _PASS), counts & (self.judge == _FAIL))
        columns, rows = self.sums.add_range(grades), self.sums.add(grades.sum(axis=1))
        self._corrected = CorrectedRate(_CORRECTED, columns, rows, sampling == "by-human")

    def baseline_label(self, totals: Floats) -> int:
        return _PASS

    def own_measures(self, totals: Floats) -> Iterator[Measure]:
        agreement, kappa, baseline = super().own_measures(totals)
        labels, positive, negative = self.labels, self._positive, 1 - self._positive
        yield agreement
        yield Ratio(_TPR, labels.right(positive), labels.gold(positive))
        yield Ratio(_TNR, labels.right(negative), labels.gold(negative))
        yield kappa
        yield Ratio(_HUMAN_RATE, labels.gold(_PASS), ITEMS)
        yield Ratio(_JUDGE_RATE, labels.predicted(_PASS), ITEMS)
        yield baseline
        if self._sampling:
            yield self._corrected

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        description = super().describe(rows, settings)
        notes, grades = description.notes, Grades(*rows.totals[self._corrected.columns])
        ungraded = grades.judge_only_pass + grades.judge_only_fail
        if ungraded and not self._sampling:
            message = (
                f"Only the judge graded {counted(ungraded, 'row')}. To estimate the true pass rate from them, say how "
                "the human-graded rows were chosen: --sampling random, by-human or by-judge."
            )
            notes.append(Code.SAMPLING_NOT_GIVEN.note(message))
        elif self._sampling:
            notes += self._sampling_notes(grades, rows.sample)
        return description

    def _sampling_notes(self, grades: Grades, sample: Tally) -> list[Note]:
        notes = [] if self._sampling == "by-human" else unchecked_verdict_notes(grades)
        if self._sampling != "random":
            chooser, biased = (
                ("judge's", "TPR, TNR, agreement") if self._sampling == "by-judge" else ("human's", "agreement")
            )
            message = f"The graded rows were chosen by the {chooser} verdict, so {biased}, kappa and the two raw pass"
            notes.append(
                Code.SAMPLING_BIAS.note(f"{message} rates describe those rows only, and are biased for the rest.")
            )
        if self._sampling == "by-human" and self._corrected.value(self._corrected.sample(sample)) is None:
            message = (
                "No corrected pass rate: it needs human passes, human fails, rows that only the judge graded, a judge "
                "better than chance (TPR + TNR > 1), and a judge's pass rate that its TPR and TNR can explain."
            )
            notes.append(Code.CORRECTION_UNDEFINED.note(message))
        return notes
