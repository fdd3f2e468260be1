"""Grades that are labels or verdicts: agreement, kappa, the matrix, and how well a judge catches bad answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.cells import VERDICTS
from evalstats.base.wording import counted
from evalstats.kinds.classify.labels import cell_of, confusion_of
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Scorecard, SystemRows
from evalstats.kinds.judge.sides import Record, Sides, panel_of
from evalstats.matching.labels import Labeller
from evalstats.model.metric import Metric, baseline_of
from evalstats.model.notes import Code, Note
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.metrics import confusion
from evalstats.stats.metrics.confusion import ITEMS, NO_LABEL, RIGHT, LabelSums
from evalstats.stats.metrics.correction import CorrectedRate, Grades, WeighedAgreement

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

_BIASES = {
    "by-judge": "The graded rows were chosen by the judge's verdict, so TPR, TNR, agreement and kappa are weighted to "
    "describe all rows, which is right only for the judge that chose them. The matrix and the two raw pass rates "
    "describe the graded rows only.",
    "by-human": "The graded rows were chosen by the human's verdict, so agreement, kappa and the two raw pass rates "
    "describe those rows only, and are biased for the rest.",
}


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
        self._weighed = self._over_all_rows(np.where(is_tied, np.nan, human), counts) if sampling == "by-judge" else {}

    def _over_all_rows(self, human: Floats, counts: Bools) -> dict[str, Measure]:
        """The measures that an uneven draw would bias, with each graded row standing for its share of all rows."""
        grades = CorrectedRate.features(human, counts & (self.judge == _PASS), counts & (self.judge == _FAIL))
        columns = self.sums.add_range(grades)
        of_passes, of_fails = (_TPR, _TNR) if self._positive == _PASS else (_TNR, _TPR)
        measures = [
            WeighedAgreement(_AGREEMENT.metric, columns, ITEMS, False, agreement_of),
            WeighedAgreement(of_passes, columns, self.labels.gold(_PASS), False, passes_found, range(2)),
            WeighedAgreement(of_fails, columns, self.labels.gold(_FAIL), False, fails_found, range(2, 4)),
            WeighedAgreement(_KAPPA, columns, ITEMS, False, kappa_of),
        ]
        constant = CorrectedRate(baseline_of("agreement"), columns, ITEMS, False)
        return {measure.metric.name: measure for measure in (*measures, constant)}

    def baseline_label(self, totals: Floats) -> int:
        return _PASS

    def own_measures(self, totals: Floats) -> Iterator[Measure]:
        for measure in self._on_graded_rows(totals):
            yield self._weighed.get(measure.metrics[0].name, measure)
        if self._sampling:
            yield self._corrected

    def _on_graded_rows(self, totals: Floats) -> Iterator[Measure]:
        agreement, kappa, baseline = super().own_measures(totals)
        labels, positive, negative = self.labels, self._positive, 1 - self._positive
        yield agreement
        yield Ratio(_TPR, labels.right(positive), labels.gold(positive))
        yield Ratio(_TNR, labels.right(negative), labels.gold(negative))
        yield kappa
        yield Ratio(_HUMAN_RATE, labels.gold(_PASS), ITEMS)
        yield Ratio(_JUDGE_RATE, labels.predicted(_PASS), ITEMS)
        yield baseline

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
        if self._sampling in _BIASES:
            notes.append(Code.SAMPLING_BIAS.note(_BIASES[self._sampling]))
        if self._sampling == "by-human" and self._corrected.value(self._corrected.sample(sample)) is None:
            message = (
                "No corrected pass rate: it needs human passes, human fails, rows that only the judge graded, a judge "
                "better than chance (TPR + TNR > 1), and a judge's pass rate that its TPR and TNR can explain."
            )
            notes.append(Code.CORRECTION_UNDEFINED.note(message))
        return notes


def unchecked_verdict_notes(grades: Grades) -> list[Note]:
    notes = []
    strata = {
        "passed": (grades.pass_pass + grades.fail_pass, grades.judge_only_pass),
        "failed": (grades.pass_fail + grades.fail_fail, grades.judge_only_fail),
    }
    for did, (graded, ungraded) in strata.items():
        if ungraded and not graded:
            message = f"No human graded any of the {counted(ungraded, 'row')} that the judge {did}, so the interval"
            notes.append(Code.UNGRADED_STRATUM.note(f"{message} allows them anything and the estimate assumes half."))
    return notes


# Each takes the shares of all rows, by the human's verdict and then the judge's.
def agreement_of(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    return pass_pass + fail_fail


def passes_found(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    return pass_pass / (pass_pass + pass_fail)


def fails_found(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    return fail_fail / (fail_pass + fail_fail)


def kappa_of(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    human, judge = pass_pass + pass_fail, pass_pass + fail_pass
    return 1 - (pass_fail + fail_pass) / (human * (1 - judge) + judge * (1 - human))
